package dev.tidemark.reader.merge;

import dev.tidemark.reader.keys.Bits;
import dev.tidemark.reader.keys.Blocks;
import io.trino.spi.block.Bitmap;
import io.trino.spi.block.Block;
import io.trino.spi.block.ValueBlock;
import org.jspecify.annotations.Nullable;

/**
 * The values that one segment has in a column. In most windows each segment is wholly newer than the one before, and all records are adds. A
 * fold then needs no {@link Steps}: it applies one layer after the other.
 *
 * @param valid a bit for each row that is not null, or null if all are
 */
record Layer(Window window, int segment, Block values, long @Nullable [] valid)
{
    static Layer of(Window window, int segment, int column)
    {
        Block values = window.segments().get(segment).column(column);
        return new Layer(window, segment, values, validity(values));
    }

    private static long @Nullable [] validity(Block block)
    {
        long[] entries = Blocks.validity(block.getUnderlyingValueBlock());
        if (entries == null || block instanceof ValueBlock) {
            return entries;
        }
        int[] ids = Blocks.valuePositions(block);
        long[] rows = new long[Bitmap.wordsForBits(block.getPositionCount())];
        for (int row = 0; row < block.getPositionCount(); row++) {
            rows[row >>> 6] |= ((entries[ids[row] >>> 6] >>> ids[row]) & 1) << row;
        }
        return rows;
    }

    int size()
    {
        return values.getPositionCount();
    }

    boolean hasEveryKey()
    {
        return size() == window.keyCount();
    }

    /**
     * The key of each row.
     */
    int[] slots()
    {
        return window.lineup().slots(segment);
    }

    /**
     * A bit for each key that has a row here.
     */
    long[] keys()
    {
        return window.lineup().keyBits(segment);
    }

    /**
     * A bit for each key that has a value here.
     */
    long[] validKeys()
    {
        return valid == null ? keys() : Bits.expand(valid, keys());
    }

    RowList validRows()
    {
        if (valid == null) {
            return RowList.all(size());
        }
        int[] rows = Bits.positions(valid, 0, size());
        return new RowList(rows, rows.length);
    }
}
