package dev.tidemark.writer.file;

import dev.tidemark.format.type.Field;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.ValueBlock;

import java.util.List;

/**
 * Rows copied out of the pages that they came in.
 */
public final class RowBuffer
{
    private final BlockBuilder[] builders;
    private int rows;

    public RowBuffer(List<Field> columns)
    {
        this.builders = columns.stream().map(column -> column.type().storedType().createBlockBuilder(null, 16)).toArray(BlockBuilder[]::new);
    }

    public void add(Page page)
    {
        for (int channel = 0; channel < builders.length; channel++) {
            builders[channel].appendBlockRange(page.getBlock(channel), 0, page.getPositionCount());
        }
        rows += page.getPositionCount();
    }

    public void add(Page page, int[] positions, int offset, int count)
    {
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
        Block[] blocks = new Block[builders.length];
        for (int channel = 0; channel < builders.length; channel++) {
            blocks[channel] = builders[channel].build();
            builders[channel] = builders[channel].newBlockBuilderLike(16, null);
        }
        Page page = new Page(rows, blocks);
        rows = 0;
        return page;
    }
}
