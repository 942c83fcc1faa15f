package dev.tidemark.reader.aggregate;

import org.jspecify.annotations.Nullable;

import java.util.function.BinaryOperator;

/**
 * The rule of one function. It reports bad values with {@link ArithmeticException} or {@link IllegalArgumentException},
 * and {@link ColumnAggregator} adds the column's name.
 */
interface Fold
{
    /**
     * A function that cannot retract, and whose result is the other side when one side is null.
     */
    static <T> Fold skippingNulls(Class<T> type, BinaryOperator<T> operator)
    {
        return (state, input) -> {
            if (state == null || input == null) {
                return state == null ? input : state;
            }
            return operator.apply(type.cast(state), type.cast(input));
        };
    }

    @Nullable
    Object add(@Nullable Object state, @Nullable Object input);

    default @Nullable Object addOlder(@Nullable Object state, @Nullable Object input)
    {
        return add(input, state);
    }

    interface Retractable
            extends Fold
    {
        @Nullable
        Object retract(@Nullable Object state, @Nullable Object input);
    }
}
