package dev.tidemark.writer.file;

import dev.tidemark.Internal;
import dev.tidemark.format.type.Field;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.ValueBlock;

import java.util.Arrays;
import java.util.List;

/**
 * Rows copied out of the pages that they came in.
 */
@Internal
public final class RowBuffer
{
    private final List<Field> columns;
    // None while there are no rows, since a write may have thousands of idle buffers of 1,000 columns
    private BlockBuilder[] builders = {};
    private int rows;

    public RowBuffer(List<Field> columns)
    {
        this.columns = columns;
    }

    public void add(Page page)
    {
        open();
        for (int channel = 0; channel < builders.length; channel++) {
            builders[channel].appendBlockRange(page.getBlock(channel), 0, page.getPositionCount());
        }
        rows += page.getPositionCount();
    }

    public void add(Page page, int[] positions, int offset, int count)
    {
        open();
        for (int channel = 0; channel < builders.length; channel++) {
            Block block = page.getBlock(channel);
            if (block instanceof ValueBlock values) {
                builders[channel].appendPositions(values, positions, offset, count);
            }
            else {
                builders[channel].appendBlockRange(block.getPositions(positions, offset, count), 0, count);
            }
        }
        rows += count;
    }

    public int rows()
    {
        return rows;
    }

    public long retainedBytes()
    {
        long bytes = 0;
        for (BlockBuilder builder : builders) {
            bytes += builder.getRetainedSizeInBytes();
        }
        return bytes;
    }

    /**
     * Takes all rows out.
     */
    public Page drain()
    {
        open();
        Page page = new Page(rows, Arrays.stream(builders).map(BlockBuilder::build).toArray(Block[]::new));
        builders = new BlockBuilder[0];
        rows = 0;
        return page;
    }

    private void open()
    {
        if (builders.length == 0) {
            builders = columns.stream().map(column -> column.type().storedType().createBlockBuilder(null, 16)).toArray(BlockBuilder[]::new);
        }
    }
}
