package dev.tidemark.reader.sorted;

import com.google.common.collect.Comparators;
import dev.tidemark.Internal;
import dev.tidemark.format.memory.FlatSizes;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.reader.keys.Keys;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.CoarseGrainLocalMemoryContext;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.NavigableSet;
import java.util.SortedSet;
import java.util.TreeSet;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_BAD_DATA;
import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingInt;
import static java.util.Comparator.comparingLong;

/**
 * Merges sorted sources, a chunk of consecutive keys at a time. Unlike the merge of a bucket it takes thousands of files, and several rows of a
 * key in each: a source holds its share of a budget of decoded rows, and only the largest keep their files open.
 * <p>
 * Invariant: a chunk has every row of each of its keys. It ends before the least key that some source may have more rows of.
 * <pre>
 * source A   10 20 20 40 | 40 50 ...      bound 40
 * source B   20 25 45 60 | 70 ...         chunk: 10 20 20 20 25
 * </pre>
 */
@Internal
public final class KeyChunks
        implements AutoCloseable
{
    private static final int MAX_OPEN = 12;

    private final List<Type> sortTypes;
    private final List<Buffer> all = new ArrayList<>();
    private final Deque<Buffer> waiting = new ArrayDeque<>();
    private final SortedSet<Buffer> started = new TreeSet<>(comparingInt(buffer -> buffer.index));
    private final NavigableSet<Buffer> open = new TreeSet<>(Comparator.<Buffer>comparingLong(buffer -> buffer.weight).thenComparing(buffer -> buffer.index));
    private final LocalMemoryContext memory;
    private long heldBytes;

    /**
     * @param sortTypes of the first columns, which the sources are sorted by
     */
    public KeyChunks(List<Type> sortTypes, List<? extends SortedRows> sources, long budget, AggregatedMemoryContext memory)
    {
        this.sortTypes = sortTypes;
        this.memory = new CoarseGrainLocalMemoryContext(memory.newLocalMemoryContext(KeyChunks.class.getSimpleName()));
        double total = Math.max(1, sources.stream().mapToLong(SortedRows::weight).sum());
        for (SortedRows source : sources) {
            // Shares that follow the sizes make all sources cover about the same keys
            double share = (source.weight() / total + 1.0 / sources.size()) / 2;
            all.add(new Buffer(all.size(), source, Math.clamp((long) (budget * share), 1, Heap.BATCH_BYTES)));
        }
        Comparator<Keys> byKey = (left, right) -> left.compare(0, right, 0);
        all.stream().sorted(comparing(buffer -> buffer.source.lowerBound(), Comparators.emptiesFirst(byKey))).forEach(waiting::add);
    }

    /**
     * Null at the end.
     */
    public @Nullable KeyChunk next()
    {
        return next(null);
    }

    /**
     * @param carried rows of the last chunk that are to be in this one too. They count as source -1.
     */
    public @Nullable KeyChunk next(@Nullable Page carried)
    {
        Held bound = null;
        for (Buffer buffer : started) {
            bound = lesser(bound, fill(buffer));
        }
        while (!waiting.isEmpty() && (bound == null || startsBy(waiting.getFirst(), bound))) {
            started.add(waiting.getFirst());
            bound = lesser(bound, fill(waiting.removeFirst()));
        }
        // The chunk copies and sorts its rows
        memory.setBytes(2 * heldBytes);
        List<KeyChunk.Piece> pieces = new ArrayList<>();
        if (carried != null) {
            pieces.add(new KeyChunk.Piece(-1, carried));
        }
        for (Buffer buffer : started) {
            buffer.takeBefore(bound, pieces);
        }
        started.removeIf(buffer -> buffer.exhausted && buffer.pages.isEmpty());
        return pieces.isEmpty() ? null : new KeyChunk(sortTypes, pieces, bound == null);
    }

    public void pause()
    {
        open.forEach(buffer -> buffer.source.pause());
        open.clear();
    }

    public long bytesRead()
    {
        return all.stream().mapToLong(buffer -> buffer.source.bytesRead()).sum();
    }

    @Override
    public void close()
    {
        memory.close();
        all.forEach(buffer -> buffer.source.close());
    }

    /**
     * The page that ends with the last key that the source has shown, or null if it has shown all.
     */
    private @Nullable Held fill(Buffer buffer)
    {
        if (!buffer.exhausted && (buffer.bytes < buffer.share / 2 || !buffer.hasSeveralKeys())) {
            while (!buffer.exhausted && (buffer.bytes < buffer.share || !buffer.hasSeveralKeys())) {
                buffer.read();
            }
            if (buffer.exhausted) {
                open.remove(buffer);
            }
            else if (open.add(buffer) && open.size() > MAX_OPEN) {
                open.removeFirst().source.pause();
            }
        }
        return buffer.exhausted ? null : buffer.pages.getLast();
    }

    private static @Nullable Held lesser(@Nullable Held left, @Nullable Held right)
    {
        return left == null || (right != null && right.keys().compare(right.last(), left.keys(), left.last()) < 0) ? right : left;
    }

    private static boolean startsBy(Buffer buffer, Held bound)
    {
        return buffer.source.lowerBound().map(first -> first.compare(0, bound.keys(), bound.last()) <= 0).orElse(true);
    }

    private record Held(Page page, Keys keys, long rowBytes)
    {
        int last()
        {
            return page.getPositionCount() - 1;
        }
    }

    private final class Buffer
    {
        private final int index;
        private final SortedRows source;
        private final long weight;
        private final long share;
        private final Deque<Held> pages = new ArrayDeque<>();
        // How many rows of the first page have been taken
        private int offset;
        private long bytes;
        private boolean exhausted;

        Buffer(int index, SortedRows source, long share)
        {
            this.index = index;
            this.source = source;
            this.weight = source.weight();
            this.share = share;
        }

        boolean hasSeveralKeys()
        {
            return !pages.isEmpty() && pages.getFirst().keys().compare(offset, pages.getLast().keys(), pages.getLast().last()) < 0;
        }

        void read()
        {
            Page page = source.next(share);
            exhausted = page == null;
            if (page == null || page.getPositionCount() == 0) {
                return;
            }
            int count = page.getPositionCount();
            Keys keys = Keys.of(sortTypes, page::getBlock);
            if (!keys.ascends() || (!pages.isEmpty() && pages.getLast().keys().compare(pages.getLast().last(), keys, 0) > 0)) {
                throw error(PAIMON_BAD_DATA, "File %s is not sorted by the table's key. Restore it from a backup", source.name());
            }
            Held held = new Held(page, keys, Math.ceilDiv(FlatSizes.of(page, 0, count), count));
            pages.add(held);
            count(held.rowBytes() * count);
            if (heldBytes > memory.getBytes()) {
                memory.setBytes(heldBytes);
            }
        }

        void takeBefore(@Nullable Held bound, List<KeyChunk.Piece> pieces)
        {
            while (!pages.isEmpty()) {
                Held first = pages.getFirst();
                int size = first.page().getPositionCount();
                int end = bound == null ? size : first.keys().firstAtLeast(offset, size, bound.keys(), bound.last());
                if (end > offset) {
                    pieces.add(new KeyChunk.Piece(index, first.page().getRegion(offset, end - offset)));
                    count(-first.rowBytes() * (end - offset));
                }
                offset = end == size ? 0 : end;
                if (end < size) {
                    return;
                }
                pages.removeFirst();
            }
        }

        private void count(long delta)
        {
            bytes += delta;
            heldBytes += delta;
        }
    }
}
