package dev.tidemark.reader.aggregate;

import dev.tidemark.format.type.DecimalValues;
import dev.tidemark.format.type.TypeKind;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.RealType.REAL;
import static java.lang.Float.floatToRawIntBits;
import static java.lang.Float.intBitsToFloat;

final class Product
        implements Fold.Retractable
{
    private final Type type;

    Product(Declaration declaration)
    {
        this.type = declaration
                .requireKind(TypeKind.TINYINT, TypeKind.SMALLINT, TypeKind.INT, TypeKind.BIGINT, TypeKind.FLOAT, TypeKind.DOUBLE, TypeKind.DECIMAL)
                .storedType();
    }

    @Override
    public @Nullable Object add(@Nullable Object state, @Nullable Object input)
    {
        if (state == null || input == null) {
            return state == null ? input : state;
        }
        if (type instanceof DecimalType decimalType) {
            DecimalValues decimals = DecimalValues.of(decimalType);
            return decimals.encode(decimals.decode(state).multiply(decimals.decode(input)));
        }
        if (type.equals(DOUBLE)) {
            return (double) state * (double) input;
        }
        if (type.equals(REAL)) {
            return (long) floatToRawIntBits(toFloat(state) * toFloat(input));
        }
        return checkRange(Math.multiplyExact((long) state, (long) input));
    }

    @Override
    public @Nullable Object retract(@Nullable Object state, @Nullable Object input)
    {
        if (state == null || input == null) {
            return state;
        }
        if (type instanceof DecimalType decimalType) {
            DecimalValues decimals = DecimalValues.of(decimalType);
            return decimals.encode(decimals.decode(state).divide(decimals.decode(input)));
        }
        if (type.equals(DOUBLE)) {
            return (double) state / (double) input;
        }
        if (type.equals(REAL)) {
            return (long) floatToRawIntBits(toFloat(state) / toFloat(input));
        }
        return checkRange(Math.divideExact((long) state, (long) input));
    }

    private long checkRange(long value)
    {
        Type.Range range = type.getRange().orElseThrow();
        if (value < (long) range.getMin() || value > (long) range.getMax()) {
            throw new ArithmeticException("%s overflow: %s".formatted(type, value));
        }
        return value;
    }

    private static float toFloat(Object bits)
    {
        return intBitsToFloat(((Long) bits).intValue());
    }
}
