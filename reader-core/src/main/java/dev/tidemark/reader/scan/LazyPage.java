package dev.tidemark.reader.scan;

import dev.tidemark.format.file.Selections;
import io.trino.spi.block.Block;

import java.util.Arrays;
import java.util.function.ObjLongConsumer;
import java.util.stream.IntStream;

import static io.airlift.slice.SizeOf.instanceSize;
import static io.airlift.slice.SizeOf.sizeOf;

/**
 * A page whose columns are decoded when first asked for. If Trino's filter leaves no row, the other columns are never decoded.
 */
final class LazyPage
        extends OnDemandPage
{
    private static final int INSTANCE_SIZE = instanceSize(LazyPage.class);

    private final Loader loader;
    private Rows rows;
    private long sizeInBytes;

    interface Loader
    {
        Block load(Rows rows, int channel);
    }

    LazyPage(Rows rows, int channelCount, Loader loader)
    {
        super(channelCount);
        this.rows = rows;
        this.loader = loader;
    }

    @Override
    public int getPositionCount()
    {
        return rows.count();
    }

    @Override
    public long getSizeInBytes()
    {
        return sizeInBytes;
    }

    @Override
    public long getRetainedSizeInBytes()
    {
        long bytes = INSTANCE_SIZE + (rows.positions() == null ? 0 : sizeOf(rows.positions()));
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
        Block block = loader.load(rows, channel);
        sizeInBytes += block.getSizeInBytes();
        return block;
    }

    @Override
    public void selectPositions(int[] selected, int offset, int size)
    {
        int[] narrowed = Arrays.copyOfRange(selected, offset, offset + size);
        // A batch gives rows only in their order, and each once
        boolean ascending = IntStream.range(1, size).allMatch(i -> narrowed[i - 1] < narrowed[i]);
        for (int channel = 0; channel < blocks.length; channel++) {
            if (blocks[channel] != null || !ascending) {
                blocks[channel] = Selections.select(getBlock(channel), narrowed, size);
            }
        }
        rows = new Rows(rows.batch(), rows.positions() == null ? narrowed : Selections.gather(rows.positions(), 0, narrowed, size), size);
    }
}
