package dev.tidemark.reader.scan;

import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.reader.keys.KeySlots;
import dev.tidemark.reader.merge.MergedBatch;
import io.trino.spi.block.Block;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link RowSource} returns: a batch whose columns are not decoded yet, and which of its rows are live.
 *
 * @param positions ascending, or null for the first {@code count}; the array is not shared
 */
record Rows(ColumnBatch batch, int @Nullable [] positions, int count)
{
    static final Rows NONE = counted(0);

    /**
     * Rows of which no column will be asked.
     */
    static Rows counted(int count)
    {
        return new Rows(column -> {
            throw new IndexOutOfBoundsException(column);
        }, null, count);
    }

    static Rows of(MergedBatch batch, int @Nullable [] liveKeys)
    {
        return new Rows(batch::column, liveKeys, liveKeys == null ? batch.keyCount() : liveKeys.length);
    }

    /**
     * Of the live rows alone, which must be at least one.
     */
    Block column(int column)
    {
        return positions == null ? batch.column(column) : batch.select(column, positions, count);
    }

    int[] positionsOrSequence()
    {
        return positions == null ? KeySlots.sequence(count) : positions;
    }
}
