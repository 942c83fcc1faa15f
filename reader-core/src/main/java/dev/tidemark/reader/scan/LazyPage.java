package dev.tidemark.reader.scan;

import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.reader.keys.Blocks;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.connector.SourcePage;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.function.ObjLongConsumer;

import static io.airlift.slice.SizeOf.instanceSize;
import static io.airlift.slice.SizeOf.sizeOf;

/**
 * A page whose columns are decoded when first asked for. If Trino's filter leaves no row, the other columns are never decoded.
 */
final class LazyPage
        implements SourcePage
{
    private static final int INSTANCE_SIZE = instanceSize(LazyPage.class);

    private final ColumnBatch batch;
    private final @Nullable Block[] blocks;
    private int @Nullable [] positions;
    private int positionCount;
    private long sizeInBytes;

    LazyPage(ColumnBatch batch, int channelCount, int @Nullable [] positions, int positionCount)
    {
        this.batch = batch;
        this.blocks = new Block[channelCount];
        this.positions = positions;
        this.positionCount = positionCount;
    }

    @Override
    public int getPositionCount()
    {
        return positionCount;
    }

    @Override
    public long getSizeInBytes()
    {
        return sizeInBytes;
    }

    @Override
    public long getRetainedSizeInBytes()
    {
        long bytes = INSTANCE_SIZE + (positions == null ? 0 : sizeOf(positions));
        for (Block block : blocks) {
            bytes += block == null ? 0 : block.getRetainedSizeInBytes();
        }
        return bytes;
    }

    @Override
    public void retainedBytesForEachPart(ObjLongConsumer<Object> consumer)
    {
        consumer.accept(this, INSTANCE_SIZE);
        for (Block block : blocks) {
            if (block != null) {
                block.retainedBytesForEachPart(consumer);
            }
        }
    }

    @Override
    public int getChannelCount()
    {
        return blocks.length;
    }

    @Override
    public Block getBlock(int channel)
    {
        Block block = blocks[channel];
        if (block == null) {
            block = batch.column(channel);
            sizeInBytes += block.getSizeInBytes();
            if (positions != null) {
                block = Blocks.select(block, positions, positionCount);
            }
            blocks[channel] = block;
        }
        return block;
    }

    @Override
    public Page getPage()
    {
        Block[] loaded = new Block[blocks.length];
        Arrays.setAll(loaded, this::getBlock);
        return new Page(positionCount, loaded);
    }

    @Override
    public void selectPositions(int[] selected, int offset, int size)
    {
        int[] narrowed = Arrays.copyOfRange(selected, offset, offset + size);
        for (int channel = 0; channel < blocks.length; channel++) {
            Block block = blocks[channel];
            if (block != null) {
                blocks[channel] = Blocks.select(block, narrowed, size);
            }
        }
        if (positions != null) {
            int[] composed = new int[size];
            for (int i = 0; i < size; i++) {
                composed[i] = positions[narrowed[i]];
            }
            narrowed = composed;
        }
        positions = narrowed;
        positionCount = size;
    }
}
