package dev.tidemark.reader.sorted;

import dev.tidemark.Internal;
import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.file.Selections;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.Blocks;
import dev.tidemark.reader.keys.KeyMatcher;
import dev.tidemark.reader.keys.KeySlots;
import dev.tidemark.reader.keys.Keys;
import dev.tidemark.reader.merge.RunFile;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.predicate.TupleDomain;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Chosen rows of one file, fully decoded. It remembers its position, so the file need not stay open between pages.
 */
@Internal
public final class FileRows
        implements SortedRows
{
    private final RunFile file;
    private final List<Field> columns;
    private final AggregatedMemoryContext memory;
    private final List<Test> tests = new ArrayList<>();
    private TupleDomain<Integer> filter = TupleDomain.all();
    private Optional<Keys> lowerBound = Optional.empty();
    private RoaringBitmap rows;
    private boolean narrowed;
    private @Nullable ColumnFile reader;
    private int nextPosition;
    private long bytesRead;

    public interface Test
    {
        /**
         * Keeps, of the first {@code count} positions, those that pass, and returns how many they are.
         */
        int apply(ColumnBatch batch, int[] positions, int count);
    }

    public FileRows(RunFile file, List<Field> columns, AggregatedMemoryContext memory)
    {
        this.file = file;
        this.columns = columns;
        this.memory = memory;
        this.rows = RoaringBitmap.bitmapOfRange(0, file.rowCount());
    }

    public FileRows only(RoaringBitmap positions)
    {
        rows = RoaringBitmap.and(rows, positions);
        return this;
    }

    /**
     * Leaves out pages of the file whose statistics fail a filter. Other rows that fail it stay.
     *
     * @param domains by column number
     */
    public FileRows skipping(TupleDomain<Integer> domains)
    {
        filter = filter.intersect(domains);
        return this;
    }

    /**
     * The columns must start with the key.
     */
    public FileRows matching(KeyMatcher keys)
    {
        return keys.domains().isAll() ? this : skipping(keys.domains()).where(keys::apply);
    }

    public FileRows where(Test test)
    {
        tests.add(test);
        return this;
    }

    public FileRows startingAt(Optional<Keys> bound)
    {
        lowerBound = bound;
        return this;
    }

    @Override
    public String name()
    {
        return file.name();
    }

    @Override
    public long weight()
    {
        return file.rowCount();
    }

    @Override
    public Optional<Keys> lowerBound()
    {
        return lowerBound;
    }

    @Override
    public @Nullable Page next(long bytes)
    {
        Cancellation.check();
        ColumnFile source = rows.nextValue(nextPosition) < 0 || filter.isNone() ? null : open();
        int start = (int) rows.nextValue(nextPosition);
        if (source == null || start < 0) {
            close();
            return null;
        }
        source.limitBatchBytes(bytes);
        nextPosition = (int) rows.previousValue(start + source.batchRows(start) - 1) + 1;
        int size = nextPosition - start;
        ColumnBatch batch = source.read(start, size);
        int[] positions = KeySlots.sequence(size);
        int count = rows.contains(start, nextPosition) ? size : select(start, positions);
        for (Test test : tests) {
            count = count == 0 ? 0 : test.apply(batch, positions, count);
        }
        Block[] blocks = new Block[columns.size()];
        for (int column = 0; column < blocks.length; column++) {
            if (count == 0) {
                blocks[column] = RunLengthEncodedBlock.create(columns.get(column).type().storedType(), null, 0);
            }
            else {
                blocks[column] = count == size ? batch.column(column) : copy(batch.column(column), positions, count);
            }
        }
        return new Page(count, blocks);
    }

    /**
     * Visits all pages, and closes the file.
     */
    public void forEach(Consumer<Page> action)
    {
        try (FileRows _ = this) {
            for (Page page = next(Heap.BATCH_BYTES); page != null; page = next(Heap.BATCH_BYTES)) {
                action.accept(page);
            }
        }
    }

    // A dictionary block would keep the file's whole dictionary, or take time to drop it
    private static Block copy(Block block, int[] positions, int count)
    {
        return block instanceof DictionaryBlock ? Blocks.flat(Selections.select(block, positions, count)) : block.copyPositions(positions, 0, count);
    }

    private int select(int start, int[] positions)
    {
        PeekableIntIterator wanted = rows.getIntIterator();
        wanted.advanceIfNeeded(start);
        int count = 0;
        while (wanted.hasNext() && wanted.peekNext() < nextPosition) {
            positions[count++] = wanted.next() - start;
        }
        return count;
    }

    private ColumnFile open()
    {
        if (reader == null) {
            reader = file.open(columns, memory);
            if (!narrowed && !filter.isAll()) {
                rows = RoaringBitmap.and(rows, reader.candidateRows(filter));
            }
            narrowed = true;
            reader.expect(rows);
        }
        return reader;
    }

    @Override
    public void pause()
    {
        close();
    }

    @Override
    public long bytesRead()
    {
        return bytesRead + (reader == null ? 0 : reader.bytesRead());
    }

    @Override
    public void close()
    {
        bytesRead = bytesRead();
        try (ColumnFile _ = reader) {
            reader = null;
        }
    }
}
