package dev.tidemark.reader.scan;

import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.reader.keys.Blocks;
import io.trino.spi.block.Block;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.function.ObjLongConsumer;

import static io.airlift.slice.SizeOf.instanceSize;
import static io.airlift.slice.SizeOf.sizeOf;

/**
 * A page whose columns are decoded when first asked for. If Trino's filter leaves no row, the other columns are never decoded.
 */
final class LazyPage
        extends OnDemandPage
{
    private static final int INSTANCE_SIZE = instanceSize(LazyPage.class);

    private final ColumnBatch batch;
    private int @Nullable [] positions;
    private int positionCount;
    private long sizeInBytes;

    LazyPage(ColumnBatch batch, int channelCount, int @Nullable [] positions, int positionCount)
    {
        super(channelCount);
        this.batch = batch;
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
    protected Block load(int channel)
    {
        Block block = batch.column(channel);
        sizeInBytes += block.getSizeInBytes();
        return positions == null ? block : Blocks.select(block, positions, positionCount);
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
