package dev.tidemark.testing;

import dev.tidemark.format.row.RowKind;

import java.util.Arrays;
import java.util.List;

/**
 * A record to write, in {@link PlainValues plain values}.
 */
public record Change(RowKind kind, List<Object> values)
{
    public static Change insert(Object... values)
    {
        return new Change(RowKind.INSERT, row(values));
    }

    public static Change updateBefore(Object... values)
    {
        return new Change(RowKind.UPDATE_BEFORE, row(values));
    }

    public static Change updateAfter(Object... values)
    {
        return new Change(RowKind.UPDATE_AFTER, row(values));
    }

    public static Change delete(Object... values)
    {
        return new Change(RowKind.DELETE, row(values));
    }

    /**
     * A row, or an array, that may hold nulls. Every integer becomes a {@code Long}, as it is when read.
     */
    public static List<Object> row(Object... values)
    {
        return Arrays.stream(values)
                .map(value -> value instanceof Integer || value instanceof Short || value instanceof Byte ? (Object) ((Number) value).longValue() : value)
                .toList();
    }

    @Override
    public String toString()
    {
        return kind.symbol() + values;
    }
}
