package dev.tidemark.reader.merge;

import dev.tidemark.format.file.ColumnBatch;
import io.trino.spi.block.Block;

/**
 * The consecutive rows that one file has in a window.
 *
 * @param position of the first row in its file
 * @param batchOffset of the first row in the batch
 */
record Segment(MergeInput input, int position, int size, ColumnBatch batch, int batchOffset)
{
    RunFile file()
    {
        return input.file();
    }

    Block column(int column)
    {
        Block block = batch.column(column);
        return block.getPositionCount() == size ? block : block.getRegion(batchOffset, size);
    }
}
