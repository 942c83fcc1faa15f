package dev.tidemark.reader.sorted;

import dev.tidemark.Internal;
import dev.tidemark.format.memory.FlatSizes;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.reader.keys.Keys;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The rows of a file that is not sorted, read whole and then sorted. Rows with equal keys keep their order.
 */
@Internal
public final class MemoryRows
        implements SortedRows
{
    private final FileRows file;
    private final List<Type> types;
    private final int keyColumns;
    private final LocalMemoryContext memory;
    private boolean done;

    public MemoryRows(FileRows file, List<Type> types, int keyColumns, AggregatedMemoryContext memory)
    {
        this.file = file;
        this.types = types;
        this.keyColumns = keyColumns;
        this.memory = memory.newLocalMemoryContext(MemoryRows.class.getSimpleName());
    }

    /**
     * Reads keys to their end, and closes them.
     */
    public static boolean isSorted(FileRows keys, List<Type> types)
    {
        try (keys) {
            Keys previous = null;
            for (Page page = keys.next(Heap.BATCH_BYTES); page != null; page = keys.next(Heap.BATCH_BYTES)) {
                if (page.getPositionCount() > 0) {
                    Keys batch = Keys.of(types, page::getBlock);
                    if (!batch.ascends() || (previous != null && previous.compare(previous.size() - 1, batch, 0) > 0)) {
                        return false;
                    }
                    previous = batch;
                }
            }
            return true;
        }
    }

    @Override
    public String name()
    {
        return file.name();
    }

    @Override
    public long weight()
    {
        return file.weight();
    }

    @Override
    public Optional<Keys> lowerBound()
    {
        return Optional.empty();
    }

    @Override
    public @Nullable Page next(long bytes)
    {
        List<KeyChunk.Piece> pieces = new ArrayList<>();
        for (Page page = done ? null : file.next(Heap.BATCH_BYTES); page != null; page = file.next(Heap.BATCH_BYTES)) {
            pieces.add(new KeyChunk.Piece(0, page));
            memory.addBytes(2 * FlatSizes.of(page, 0, page.getPositionCount()));
        }
        done = true;
        if (pieces.isEmpty()) {
            return null;
        }
        KeyChunk all = new KeyChunk(types.subList(0, keyColumns), pieces, true);
        int[] order = IntStream.range(0, all.size()).map(all::rowAt).toArray();
        Page sorted = new Page(IntStream.range(0, types.size()).mapToObj(channel -> all.column(channel, types.get(channel))).toArray(Block[]::new))
                .copyPositions(order, 0, order.length);
        // From here on the caller counts them
        memory.setBytes(0);
        return sorted;
    }

    @Override
    public void pause() {}

    @Override
    public long bytesRead()
    {
        return file.bytesRead();
    }

    @Override
    public void close()
    {
        memory.close();
        file.close();
    }
}
