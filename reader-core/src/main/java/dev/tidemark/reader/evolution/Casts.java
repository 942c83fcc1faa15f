package dev.tidemark.reader.evolution;

import dev.tidemark.Api;
import dev.tidemark.format.type.BlockConverter;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.DecimalValues;
import dev.tidemark.format.type.TypeKind;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.spi.type.Decimals;
import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Function;

import static dev.tidemark.format.type.BlockConverter.IDENTITY;
import static io.airlift.slice.SliceUtf8.countCodePoints;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.type.Chars.padSpaces;
import static io.trino.spi.type.Varchars.truncateToLength;
import static java.lang.Float.floatToRawIntBits;
import static java.lang.Float.intBitsToFloat;

/**
 * Paimon's casts, which apply to old files after a column changed its type. They are not SQL's: integers wrap, and a
 * decimal that does not fit becomes null.
 */
@Api
public final class Casts
{
    private Casts() {}

    /**
     * A cast of a non-null native value of a stored type. It throws a {@code RuntimeException} for text that does not parse.
     */
    @FunctionalInterface
    public interface Cast
    {
        @Nullable
        Object apply(Object value);
    }

    static Optional<BlockConverter> converter(DataType from, Atomic to)
    {
        if (from instanceof Atomic source && needsNoCast(source, to)) {
            return Optional.of(IDENTITY);
        }
        if (from instanceof Atomic source && isInteger(source) && isInteger(to)) {
            return Optional.of(BlockConverter.longs(source.storedType(), to.storedType(), value -> wrap(value, to)));
        }
        return find(from, to).map(cast -> BlockConverter.values(from.storedType(), to.storedType(), cast::apply));
    }

    public static Optional<Cast> find(DataType from, Atomic to)
    {
        if (!(from instanceof Atomic source)) {
            return isText(to) ? TextCasts.printer(from).map(printer -> value -> utf8Slice(printer.apply(value))) : Optional.empty();
        }
        if (needsNoCast(source, to)) {
            return Optional.of(value -> value);
        }
        return Optional.ofNullable(switch (source.kind()) {
            case BOOLEAN -> fromBoolean(to);
            case TINYINT, SMALLINT, INT, BIGINT, FLOAT, DOUBLE, DECIMAL -> fromNumber(source, to);
            case CHAR, VARCHAR -> fromText(to);
            case BINARY, VARBINARY -> fromBytes(to);
            case DATE, TIME, TIMESTAMP, TIMESTAMP_LTZ -> isText(to) ? toText(source, to) : TimeCasts.fromTime(source, to);
            case VARIANT -> null;
        });
    }

    private static boolean needsNoCast(Atomic from, Atomic to)
    {
        if (from.withNullable(true).equals(to.withNullable(true))) {
            return true;
        }
        if (!from.storedType().equals(to.storedType())) {
            return false;
        }
        return switch (to.kind()) {
            case VARCHAR, VARBINARY -> to.size() == Integer.MAX_VALUE;
            case TIMESTAMP, TIMESTAMP_LTZ -> from.size() <= to.size();
            default -> to.kind() == TypeKind.TIME;
        };
    }

    private static @Nullable Cast fromBoolean(Atomic to)
    {
        if (isText(to)) {
            return value -> fit(utf8Slice(value.toString()), to);
        }
        return isNumber(to) ? value -> toNumber((boolean) value ? 1 : 0, to) : null;
    }

    private static @Nullable Cast fromNumber(Atomic from, Atomic to)
    {
        if (isText(to)) {
            return toText(from, to);
        }
        if (isNumber(to)) {
            return value -> toNumber(number(value, from), to);
        }
        if (isInteger(from) && to.kind() == TypeKind.BOOLEAN) {
            return value -> (long) value != 0;
        }
        return from.kind() == TypeKind.INT || from.kind() == TypeKind.BIGINT ? TimeCasts.fromEpochSeconds(to) : null;
    }

    private static @Nullable Cast fromText(Atomic to)
    {
        if (isText(to) || isBytes(to)) {
            return value -> fit((Slice) value, to);
        }
        return TextCasts.parser(to).<Cast>map(parser -> value -> parser.apply(((Slice) value).toStringUtf8())).orElse(null);
    }

    private static @Nullable Cast fromBytes(Atomic to)
    {
        if (isText(to)) {
            return value -> value;
        }
        return isBytes(to) ? value -> fit((Slice) value, to) : null;
    }

    private static Cast toText(Atomic from, Atomic to)
    {
        Function<Object, String> printer = TextCasts.printer(from).orElseThrow();
        return value -> fit(utf8Slice(printer.apply(value)), to);
    }

    static Number number(Object value, Atomic type)
    {
        if (type.kind() == TypeKind.DECIMAL) {
            return DecimalValues.of(type).decode(value);
        }
        if (type.kind() == TypeKind.FLOAT) {
            return intBitsToFloat((int) (long) value);
        }
        return (Number) value;
    }

    static @Nullable Object toNumber(Number number, Atomic to)
    {
        return switch (to.kind()) {
            case TINYINT -> (long) number.byteValue();
            case SMALLINT -> (long) number.shortValue();
            case INT -> (long) number.intValue();
            case BIGINT -> number.longValue();
            case FLOAT -> (long) floatToRawIntBits(number instanceof BigDecimal ? (float) toDouble(number) : number.floatValue());
            case DOUBLE -> toDouble(number);
            case DECIMAL -> toDecimal(number, to);
            default -> throw new IllegalArgumentException("Not a number: " + to.kind());
        };
    }

    private static double toDouble(Number number)
    {
        // Paimon divides the unscaled value, which can differ from the nearest double in the last place
        if (number instanceof BigDecimal decimal && decimal.precision() <= Decimals.MAX_SHORT_PRECISION && decimal.scale() <= Decimals.MAX_SHORT_PRECISION) {
            return (double) decimal.unscaledValue().longValue() / Decimals.longTenToNth(decimal.scale());
        }
        return number.doubleValue();
    }

    private static @Nullable Object toDecimal(Number number, Atomic to)
    {
        BigDecimal exact = switch (number) {
            case BigDecimal decimal -> decimal;
            case Double _, Float _ -> BigDecimal.valueOf(number.doubleValue());
            default -> BigDecimal.valueOf(number.longValue());
        };
        // Text such as 1e999999999 must not be expanded
        long integerDigits = (long) exact.precision() - exact.scale();
        if (exact.signum() != 0 && integerDigits > to.size()) {
            return null;
        }
        return DecimalValues.of(to).encode(exact.signum() == 0 || integerDigits < -to.scale() ? BigDecimal.ZERO : exact);
    }

    private static long wrap(long value, Atomic to)
    {
        return switch (to.kind()) {
            case TINYINT -> (byte) value;
            case SMALLINT -> (short) value;
            case INT -> (int) value;
            default -> value;
        };
    }

    /**
     * Cuts to the declared length, and fills CHAR with blanks and BINARY with zeros.
     */
    private static Slice fit(Slice value, Atomic to)
    {
        if (isBytes(to)) {
            return to.kind() == TypeKind.BINARY || value.length() > to.size() ? Slices.wrappedBuffer(Arrays.copyOf(value.getBytes(), to.size())) : value;
        }
        Slice cut = truncateToLength(value, to.size());
        return to.kind() == TypeKind.CHAR && countCodePoints(cut) < to.size() ? padSpaces(cut, to.size()) : cut;
    }

    private static boolean isInteger(Atomic type)
    {
        return type.kind() == TypeKind.TINYINT || type.kind() == TypeKind.SMALLINT || type.kind() == TypeKind.INT || type.kind() == TypeKind.BIGINT;
    }

    private static boolean isNumber(Atomic type)
    {
        return isInteger(type) || type.kind() == TypeKind.FLOAT || type.kind() == TypeKind.DOUBLE || type.kind() == TypeKind.DECIMAL;
    }

    private static boolean isText(Atomic type)
    {
        return type.kind() == TypeKind.CHAR || type.kind() == TypeKind.VARCHAR;
    }

    private static boolean isBytes(Atomic type)
    {
        return type.kind() == TypeKind.BINARY || type.kind() == TypeKind.VARBINARY;
    }
}
