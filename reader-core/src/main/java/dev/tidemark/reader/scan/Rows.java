package dev.tidemark.reader.scan;

import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.reader.keys.KeySlots;
import dev.tidemark.reader.merge.MergedBatch;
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

    int[] positionsOrSequence()
    {
        return positions == null ? KeySlots.sequence(count) : positions;
    }
}
