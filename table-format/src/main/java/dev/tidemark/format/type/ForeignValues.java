package dev.tidemark.format.type;

import com.google.common.base.Utf8;
import com.google.common.math.LongMath;
import dev.tidemark.Internal;
import dev.tidemark.format.type.DataType.Atomic;
import io.airlift.slice.Slice;
import io.trino.spi.type.Chars;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Optional;
import java.util.function.UnaryOperator;

import static com.google.common.base.Preconditions.checkArgument;
import static io.airlift.slice.SliceUtf8.countCodePoints;
import static io.airlift.slice.SliceUtf8.isAscii;
import static io.airlift.slice.Slices.utf8Slice;
import static java.lang.Math.toIntExact;
import static java.time.ZoneOffset.UTC;
import static java.util.Objects.requireNonNull;

/**
 * Turns values that another program wrote into those of a column. Types that differ are compared value by value, since a file often declares
 * more than it holds: all its text is unbounded, and all its integers have 64 bits. A value that would change is an {@link IllegalArgumentException}.
 */
@Internal
public final class ForeignValues
{
    private static final int NANOSECOND_DIGITS = 9;

    private ForeignValues() {}

    /**
     * Between stored types; empty if the column cannot take values of this kind.
     *
     * @param clockZone in which an instant becomes a wall clock. The reverse would be a guess.
     */
    public static Optional<BlockConverter> converter(Atomic from, Atomic to, ZoneId clockZone)
    {
        if (from.kind() == to.kind() && from.scale() == to.scale() && from.storedType().equals(to.storedType()) && from.size() <= to.size()) {
            return Optional.of(BlockConverter.IDENTITY);
        }
        return Optional.ofNullable(conversion(from, to, clockZone)).map(function -> BlockConverter.values(from.storedType(), to.storedType(), function::apply));
    }

    /**
     * The native value of text as Hive spells it in a partition.
     */
    public static Object parse(String text, Atomic to)
    {
        try {
            return switch (to.kind()) {
                case BOOLEAN -> {
                    checkArgument(text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false"));
                    yield Boolean.parseBoolean(text);
                }
                case TINYINT, SMALLINT, INT, BIGINT, DECIMAL -> number(new BigDecimal(text), to);
                case FLOAT -> (long) Float.floatToRawIntBits(Float.parseFloat(text));
                case DOUBLE -> Double.parseDouble(text);
                case CHAR, VARCHAR, BINARY, VARBINARY -> bytes(utf8Slice(text), to);
                case DATE -> (long) toIntExact(LocalDate.parse(text).toEpochDay());
                case TIMESTAMP -> time(LocalDateTime.parse(text.replace(' ', 'T')).toInstant(UTC), to);
                case TIMESTAMP_LTZ -> time(ZonedDateTime.parse(text.replace(' ', 'T')).toInstant(), to);
                case TIME, VARIANT -> throw new IllegalArgumentException("There is no such spelling");
            };
        }
        catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
            throw new IllegalArgumentException("'%s' is not a value of the type %s".formatted(text, to.sqlType()), e);
        }
    }

    private static @Nullable UnaryOperator<Object> conversion(Atomic from, Atomic to, ZoneId clockZone)
    {
        boolean exact = LosslessChanges.integerDigits(to).isPresent();
        boolean floating = to.kind() == TypeKind.FLOAT || to.kind() == TypeKind.DOUBLE;
        Type stored = from.storedType();
        return switch (from.kind()) {
            case TINYINT, SMALLINT, INT, BIGINT -> exact || floating ? value -> number(BigDecimal.valueOf((long) value), to) : null;
            case DECIMAL -> exact ? value -> number(DecimalValues.of(from).decode(value), to) : null;
            case FLOAT -> floating ? value -> floating(Float.intBitsToFloat((int) (long) value), to) : null;
            case DOUBLE -> floating ? value -> floating((double) value, to) : null;
            case CHAR, VARCHAR, BINARY, VARBINARY -> isText(to) || to.kind() == TypeKind.BINARY || to.kind() == TypeKind.VARBINARY
                    ? value -> bytes((Slice) value, to)
                    : null;
            case TIMESTAMP, TIMESTAMP_LTZ -> {
                if (to.kind() == from.kind()) {
                    yield value -> time(Instants.toInstant(stored, value), to);
                }
                yield to.kind() == TypeKind.TIMESTAMP
                        ? value -> time(LocalDateTime.ofInstant(Instants.toInstant(stored, value), clockZone).toInstant(UTC), to)
                        : null;
            }
            // Every TIME is stored and shown with milliseconds
            case TIME -> to.kind() == TypeKind.TIME ? value -> value : null;
            case BOOLEAN, DATE, VARIANT -> null;
        };
    }

    private static Object number(BigDecimal value, Atomic to)
    {
        try {
            return switch (to.kind()) {
                case TINYINT -> (long) value.byteValueExact();
                case SMALLINT -> (long) value.shortValueExact();
                case INT -> (long) value.intValueExact();
                case BIGINT -> value.longValueExact();
                case DECIMAL -> {
                    // Checked before it is scaled, so that text such as 1e999999999 is never expanded
                    BigDecimal digits = value.stripTrailingZeros();
                    long integerDigits = (long) digits.precision() - digits.scale();
                    checkFits(value.signum() == 0 || (digits.scale() <= to.scale() && integerDigits <= to.size() - to.scale()), value, to);
                    yield requireNonNull(DecimalValues.of(to).encode(digits));
                }
                default -> {
                    checkFits(new BigDecimal(value.doubleValue()).compareTo(value) == 0, value, to);
                    yield floating(value.doubleValue(), to);
                }
            };
        }
        catch (ArithmeticException _) {
            throw misfit(value, to);
        }
    }

    private static Object floating(double value, Atomic to)
    {
        if (to.kind() == TypeKind.DOUBLE) {
            return value;
        }
        checkFits(Double.compare((float) value, value) == 0, value, to);
        return (long) Float.floatToRawIntBits((float) value);
    }

    private static Slice bytes(Slice value, Atomic to)
    {
        if (!isText(to)) {
            checkFits(to.kind() == TypeKind.BINARY ? value.length() == to.size() : value.length() <= to.size(), "a value of that length", to);
            return value;
        }
        checkFits(isAscii(value) || Utf8.isWellFormed(value.getBytes()), "a value that is not UTF-8", to);
        Slice text = to.kind() == TypeKind.CHAR ? Chars.trimTrailingSpaces(value) : value;
        checkFits(text.length() <= to.size() || countCodePoints(text) <= to.size(), "a text of that length", to);
        return text;
    }

    private static Object time(Instant value, Atomic to)
    {
        checkFits(value.getNano() % LongMath.pow(10, NANOSECOND_DIGITS - to.size()) == 0, value, to);
        return Instants.fromInstant(to.storedType(), value);
    }

    private static boolean isText(Atomic type)
    {
        return type.kind() == TypeKind.CHAR || type.kind() == TypeKind.VARCHAR;
    }

    private static void checkFits(boolean fits, Object value, Atomic to)
    {
        if (!fits) {
            throw misfit(value, to);
        }
    }

    private static IllegalArgumentException misfit(Object value, Atomic to)
    {
        return new IllegalArgumentException("%s does not fit the type %s".formatted(value, to.sqlType()));
    }
}
