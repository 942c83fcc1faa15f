package dev.tidemark.reader.aggregate;

import dev.tidemark.format.type.TypeKind;
import org.jspecify.annotations.Nullable;

import java.util.function.BinaryOperator;

/**
 * The rule of one function. It reports bad values with {@link ArithmeticException} or {@link IllegalArgumentException},
 * and {@link ColumnAggregator} adds the column's name.
 */
interface Fold
{
    /**
     * A function of two values of one kind. It skips nulls and cannot retract. {@code T} is the type in which Trino holds the kind:
     * {@code Long} for integers, {@code Double}, {@code Boolean}, or {@code Slice} for text and bytes.
     */
    @SuppressWarnings("unchecked")
    static <T> Fold of(Declaration column, TypeKind kind, BinaryOperator<T> operator)
    {
        column.requireKind(kind);
        return (state, input) -> {
            if (state == null || input == null) {
                return state == null ? input : state;
            }
            return operator.apply((T) state, (T) input);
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
