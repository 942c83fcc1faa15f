package dev.tidemark.format.manifest;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Api;
import dev.tidemark.format.row.BinaryRow;

import java.util.List;
import java.util.OptionalLong;

/**
 * Bounds and null counts of some columns. A null bound is unknown, and a bound of text need not be a value that occurs.
 *
 * @param nullCounts {@link #UNKNOWN} where there is none
 */
@Api
public record ColumnStats(BinaryRow minValues, BinaryRow maxValues, List<Long> nullCounts)
{
    public static final long UNKNOWN = -1;
    public static final ColumnStats EMPTY = new ColumnStats(BinaryRow.EMPTY, BinaryRow.EMPTY, List.of());

    public ColumnStats
    {
        nullCounts = ImmutableList.copyOf(nullCounts);
    }

    public OptionalLong nullCount(int column)
    {
        return column < nullCounts.size() && nullCounts.get(column) >= 0 ? OptionalLong.of(nullCounts.get(column)) : OptionalLong.empty();
    }

    long retainedBytes()
    {
        return 128L + minValues.sizeInBytes() + maxValues.sizeInBytes() + 8L * nullCounts.size();
    }
}
