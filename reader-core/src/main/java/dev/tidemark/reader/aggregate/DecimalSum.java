package dev.tidemark.reader.aggregate;

import com.google.common.math.LongMath;
import dev.tidemark.format.type.DecimalValues;
import io.trino.spi.type.DecimalType;
import org.jspecify.annotations.Nullable;

/**
 * Paimon checks a short decimal against 64 bits and not against its precision, so such a sum can outgrow its type.
 */
final class DecimalSum
        implements Fold.Retractable
{
    private final DecimalValues decimals;

    DecimalSum(Declaration declaration)
    {
        if (!(declaration.field().type().storedType() instanceof DecimalType type)) {
            throw declaration.invalid("a numeric type");
        }
        this.decimals = DecimalValues.of(type);
    }

    @Override
    public @Nullable Object add(@Nullable Object state, @Nullable Object input)
    {
        if (state == null || input == null) {
            return state == null ? input : state;
        }
        if (state instanceof Long left && input instanceof Long right) {
            return unlessOverflowed(left + right, LongMath.saturatedAdd(left, right));
        }
        return decimals.encode(decimals.decode(state).add(decimals.decode(input)));
    }

    @Override
    public @Nullable Object retract(@Nullable Object state, @Nullable Object input)
    {
        if (input == null) {
            return state;
        }
        if (state == null) {
            return decimals.encode(decimals.decode(input).negate());
        }
        if (state instanceof Long left && input instanceof Long right) {
            return unlessOverflowed(left - right, LongMath.saturatedSubtract(left, right));
        }
        return decimals.encode(decimals.decode(state).subtract(decimals.decode(input)));
    }

    private static @Nullable Long unlessOverflowed(long wrapped, long saturated)
    {
        return wrapped == saturated ? wrapped : null;
    }
}
