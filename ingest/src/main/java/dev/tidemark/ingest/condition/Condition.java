package dev.tidemark.ingest.condition;

import dev.tidemark.Internal;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.sql.tree.Expression;
import org.joda.time.DateTimeZone;

import java.time.ZoneId;
import java.time.ZoneOffset;

import static dev.tidemark.ingest.Setting.invalid;
import static io.trino.spi.StandardErrorCode.INVALID_ARGUMENTS;
import static io.trino.spi.StandardErrorCode.TYPE_MISMATCH;

/**
 * A condition as the user wrote it, before it is bound to the columns of a table.
 */
@Internal
public final class Condition
{
    private final String text;
    private final Expression expression;
    private final DateTimeZone zone;

    public interface RowTest
    {
        /**
         * Whether the condition is true. Unknown is not.
         */
        boolean matches(Page page, int position);
    }

    /**
     * @param zone that of a session: a date or a timestamp is in it when it is compared with an instant
     */
    public Condition(String text, ZoneId zone)
    {
        this.text = text;
        this.expression = ConditionParser.parse(text);
        this.zone = jodaZone(zone);
    }

    /**
     * Rows are tested in the types of their own time, as a query of that time would. If the condition only suits a type that a column got later,
     * they are converted as a query of today would.
     */
    public RowTest bind(Columns columns)
    {
        try {
            return compile(columns, false);
        }
        catch (TrinoException e) {
            if (e.getErrorCode().equals(TYPE_MISMATCH.toErrorCode()) && columns.isPast()) {
                return compile(columns, true);
            }
            throw Quoting.adviceOn(text, expression, columns)
                    .filter(_ -> e.getErrorCode().equals(INVALID_ARGUMENTS.toErrorCode()))
                    .map(advice -> invalid("%s. %s", e.getMessage(), advice))
                    .orElse(e);
        }
    }

    private RowTest compile(Columns columns, boolean inNamedTypes)
    {
        Term.Value truth = new TermCompiler(columns, inNamedTypes, zone).truth(expression);
        return (page, position) -> Boolean.TRUE.equals(truth.of(page, position));
    }

    private static DateTimeZone jodaZone(ZoneId zone)
    {
        try {
            return zone.normalized() instanceof ZoneOffset fixed
                    ? DateTimeZone.forOffsetMillis(fixed.getTotalSeconds() * 1000)
                    : DateTimeZone.forID(zone.getId());
        }
        catch (IllegalArgumentException _) {
            throw invalid("Trino has no time zone '%s'. Give a name such as Europe/Berlin, or an offset", zone);
        }
    }

    @Override
    public String toString()
    {
        return text;
    }
}
