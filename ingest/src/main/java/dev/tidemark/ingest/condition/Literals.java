package dev.tidemark.ingest.condition;

import dev.tidemark.ingest.Setting;
import dev.tidemark.ingest.value.StoredValues;
import io.trino.spi.TrinoException;
import io.trino.spi.type.CharType;
import io.trino.spi.type.DecimalParseResult;
import io.trino.spi.type.Decimals;
import io.trino.spi.type.TimeZoneKey;
import io.trino.sql.tree.BinaryLiteral;
import io.trino.sql.tree.BooleanLiteral;
import io.trino.sql.tree.DecimalLiteral;
import io.trino.sql.tree.DoubleLiteral;
import io.trino.sql.tree.GenericLiteral;
import io.trino.sql.tree.Literal;
import io.trino.sql.tree.LongLiteral;
import io.trino.sql.tree.NullLiteral;
import io.trino.sql.tree.StringLiteral;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Strings.padEnd;
import static dev.tidemark.ingest.Setting.invalid;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.Chars.trimTrailingSpaces;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.spi.type.SmallintType.SMALLINT;
import static io.trino.spi.type.TimeType.TIME_NANOS;
import static io.trino.spi.type.TimestampType.TIMESTAMP_NANOS;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_NANOS;
import static io.trino.spi.type.TinyintType.TINYINT;
import static io.trino.spi.type.VarbinaryType.VARBINARY;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.lang.Integer.parseInt;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNullElse;

/**
 * The values of SQL's literals. Trino's parser leaves the text of a date or a time as it is.
 */
final class Literals
{
    private static final String DAY = "(?<year>[-+]?\\d{4,})-(?<month>\\d\\d?)-(?<day>\\d\\d?)";
    private static final String CLOCK = "(?<hour>\\d\\d?):(?<minute>\\d\\d?)(?::(?<second>\\d\\d?)(?:\\.(?<fraction>\\d{1,9}))?)?";
    private static final Pattern TIMESTAMP = Pattern.compile(DAY + "(?: " + CLOCK + ")?(?: *(?<zone>[-+A-Za-z].*))?");

    private Literals() {}

    /**
     * Empty if the literal is of a type that conditions do not have.
     */
    static Optional<Term> of(Literal literal)
    {
        try {
            return Optional.ofNullable(switch (literal) {
                case NullLiteral _ -> Term.NULL;
                case BooleanLiteral truth -> Term.constant(BOOLEAN, truth.getValue());
                case LongLiteral number -> Term.constant(BIGINT, number.getParsedValue());
                case DoubleLiteral number -> Term.constant(DOUBLE, number.getValue());
                case DecimalLiteral number -> decimal(Decimals.parse(number.getValue()));
                case StringLiteral text -> Term.constant(VARCHAR, text.getValue());
                case BinaryLiteral bytes -> Term.constant(VARBINARY, bytes.getValue());
                case GenericLiteral typed -> typed(typed.getType().toUpperCase(ENGLISH), typed.getValue()).orElse(null);
                default -> null;
            });
        }
        catch (IllegalArgumentException | ArithmeticException | DateTimeException | TrinoException e) {
            throw invalid("%s has the literal %s, which is not valid: %s", Setting.BECOMES, literal, e.getMessage());
        }
    }

    /**
     * Empty unless the term is a constant number.
     */
    static Optional<Term> negate(Term term)
    {
        Object plain = term.value() instanceof Term.Constant constant ? constant.plain() : null;
        Object negated = switch (plain) {
            case Long number when number != Long.MIN_VALUE -> -number;
            case Float number -> -number;
            case Double number -> -number;
            case BigDecimal number -> number.negate();
            case null, default -> null;
        };
        return Optional.ofNullable(negated).map(number -> new Term(term.type(), new Term.Constant(number)));
    }

    private static Term decimal(DecimalParseResult number)
    {
        return Term.constant(number.getType(), StoredValues.plain(number.getType(), number.getObject()));
    }

    private static Optional<Term> typed(String type, String text)
    {
        return Optional.ofNullable(switch (type) {
            case "TINYINT" -> Term.constant(TINYINT, (long) Byte.parseByte(text.strip()));
            case "SMALLINT" -> Term.constant(SMALLINT, (long) Short.parseShort(text.strip()));
            case "INTEGER", "INT" -> Term.constant(INTEGER, (long) parseInt(text.strip()));
            case "BIGINT" -> Term.constant(BIGINT, Long.parseLong(text.strip()));
            case "REAL" -> Term.constant(REAL, Float.parseFloat(text));
            case "DOUBLE" -> Term.constant(DOUBLE, Double.parseDouble(text));
            case "VARCHAR" -> Term.constant(VARCHAR, text);
            case "CHAR" -> Term.constant(CharType.createCharType(text.length()), trimTrailingSpaces(utf8Slice(text)).toStringUtf8());
            case "DATE" -> Term.constant(DATE, day(match(Pattern.compile(DAY), text.strip(), "2026-03-24")));
            case "TIME" -> Term.constant(TIME_NANOS, Duration.ofNanos(clock(match(Pattern.compile(CLOCK), text, "14:00:00.000")).toNanoOfDay()));
            case "TIMESTAMP" -> timestamp(match(TIMESTAMP, text, "2026-03-24 14:00:00.000 Europe/Berlin"));
            default -> null;
        });
    }

    private static Term timestamp(Matcher parts)
    {
        LocalDateTime local = day(parts).atTime(parts.group("hour") == null ? LocalTime.MIDNIGHT : clock(parts));
        if (parts.group("zone") == null) {
            return Term.constant(TIMESTAMP_NANOS, local);
        }
        checkArgument(!parts.group("zone").matches("T\\d.*"), "write a blank between the date and the time");
        ZoneId zone = TimeZoneKey.getTimeZoneKey(parts.group("zone")).getZoneId();
        checkArgument(!zone.getRules().getValidOffsets(local).isEmpty(), "the clocks of that zone skip this time");
        return Term.constant(TIMESTAMP_TZ_NANOS, local.atZone(zone).toInstant());
    }

    private static Matcher match(Pattern pattern, String text, String example)
    {
        Matcher parts = pattern.matcher(text);
        checkArgument(parts.matches(), "write it like '%s', with no more than nanoseconds", example);
        return parts;
    }

    private static LocalDate day(Matcher parts)
    {
        return LocalDate.of(parseInt(parts.group("year")), parseInt(parts.group("month")), parseInt(parts.group("day")));
    }

    private static LocalTime clock(Matcher parts)
    {
        return LocalTime.of(
                parseInt(parts.group("hour")),
                parseInt(parts.group("minute")),
                parseInt(requireNonNullElse(parts.group("second"), "0")),
                parseInt(padEnd(requireNonNullElse(parts.group("fraction"), ""), 9, '0')));
    }
}
