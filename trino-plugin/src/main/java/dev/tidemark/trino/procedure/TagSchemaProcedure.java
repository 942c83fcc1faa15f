package dev.tidemark.trino.procedure;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.catalog.Transactions;
import dev.tidemark.trino.config.InstantParser;
import dev.tidemark.trino.write.StatementAttempts;
import dev.tidemark.writer.upkeep.Tagging;
import io.trino.spi.TrinoException;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaNotFoundException;
import io.trino.spi.procedure.Procedure;
import io.trino.spi.procedure.Procedure.Argument;
import org.jspecify.annotations.Nullable;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.trino.procedure.PaimonExecuteHandle.missing;
import static io.trino.spi.StandardErrorCode.INVALID_PROCEDURE_ARGUMENT;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * {@code CALL system.tag_schema}: gives every table of a schema the same tag, at its state of one instant. If one table cannot be tagged, none is.
 */
@Internal
public record TagSchemaProcedure(Transactions transactions)
{
    @SuppressWarnings("NullAway")
    public Procedure procedure()
    {
        List<Argument> arguments = List.of(
                new Argument("SCHEMA_NAME", VARCHAR),
                new Argument("TAG", VARCHAR),
                new Argument("AS_OF", VARCHAR, false, null),
                new Argument("RETAIN", VARCHAR, false, null));
        return Calls.procedure("tag_schema", arguments, this, "tagSchema");
    }

    void tagSchema(
            ConnectorSession session,
            ConnectorAccessControl accessControl,
            @Nullable String schemaName,
            @Nullable String tag,
            @Nullable String asOf,
            @Nullable String retain)
    {
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
            Tables tables = transactions.outsideTransaction(session);
            tables.checkWritable(session);
            String schema = Optional.ofNullable(schemaName).orElseThrow(missing("schema_name"));
            Optional<Instant> instant = Optional.ofNullable(asOf).map(text -> InstantParser.parse("as_of", text, session.getTimeZoneKey().getZoneId()));
            if (instant.filter(session.getStart()::isBefore).isPresent()) {
                throw new TrinoException(INVALID_PROCEDURE_ARGUMENT, "as_of must be in the past, but is " + asOf);
            }
            Optional<Duration> retention = Optional.ofNullable(retain).map(TagSchemaProcedure::retention);
            String database = tables.catalog().findDatabase(schema).orElseThrow(() -> new SchemaNotFoundException(schema));
            List<Table> all = tables.catalog().tables(database).stream().filter(table -> !tables.isMaterializedView(table)).toList();
            Runnable checkAccess = () -> all.forEach(table -> TableProcedure.CREATE_TAG.checkAccess(accessControl, table));
            checkAccess.run();
            Consumer<Instant> settle = moment -> {
                tables.settling().await(moment);
                // Trino does not interrupt a procedure. But once the call is cancelled its checks of access fail, and so nothing is tagged.
                checkAccess.run();
            };
            Optional<Authorship> author = Optional.of(StatementAttempts.authorOf(session));
            Tagging.tagAll(all, Optional.ofNullable(tag).orElseThrow(missing("tag")), instant, retention, Clock.systemUTC(), settle, author);
        }
    }

    private static Duration retention(String text)
    {
        try {
            return io.airlift.units.Duration.valueOf(text).toJavaTime();
        }
        catch (IllegalArgumentException | ArithmeticException e) {
            throw error(INVALID_PROCEDURE_ARGUMENT, e, "retain must be a duration such as '90d' or '12h', but is '%s'", text);
        }
    }
}
