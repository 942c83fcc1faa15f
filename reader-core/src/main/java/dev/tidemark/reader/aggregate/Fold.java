package dev.tidemark.reader.aggregate;

import dev.tidemark.format.type.TypeKind;
import org.jspecify.annotations.Nullable;

import java.util.function.BinaryOperator;

/**
 * The rule of one function. It reports bad values with {@link ArithmeticException} or {@link IllegalArgumentException},
 * and {@link Accumulator} adds the column's name.
 * <p>
 * An input is a native value, and is never changed. A state is one too, or an {@link OpenState} that this fold has returned.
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
        return addBefore(state, input);
    }

    /**
     * {@link #add} with the sides swapped.
     */
    default @Nullable Object addBefore(@Nullable Object state, @Nullable Object input)
    {
        return state instanceof OpenState open ? open.addBefore(input) : add(input, state);
    }

    interface Retractable
            extends Fold
    {
        @Nullable
        Object retract(@Nullable Object state, @Nullable Object input);
    }
}
