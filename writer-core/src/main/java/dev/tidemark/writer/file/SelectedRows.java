package dev.tidemark.writer.file;

import dev.tidemark.Internal;
import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.Keys;
import dev.tidemark.reader.merge.RunFile;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.predicate.TupleDomain;
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Some rows of a file, as if the file held no others. Pages without any of them are not decoded.
 */
@Internal
public record SelectedRows(RunFile file, RoaringBitmap rows)
        implements RunFile
{
    /**
     * The rows that neither the file's deletion vector nor the given set removes.
     */
    public static RunFile without(RunFile file, RoaringBitmap removed)
    {
        RoaringBitmap unwanted = RoaringBitmap.or(file.deletedRows(), removed);
        return unwanted.isEmpty() ? file : new SelectedRows(file, RoaringBitmap.flip(unwanted, 0L, file.rowCount()));
    }

    public static List<RunFile> of(Map<? extends RunFile, RoaringBitmap> rows)
    {
        return rows.entrySet().stream().<RunFile>map(entry -> new SelectedRows(entry.getKey(), entry.getValue())).toList();
    }

    @Override
    public String name()
    {
        return file.name();
    }

    @Override
    public int rowCount()
    {
        return rows.getCardinality();
    }

    @Override
    public int level()
    {
        return file.level();
    }

    @Override
    public long minSequenceNumber()
    {
        return file.minSequenceNumber();
    }

    @Override
    public long maxSequenceNumber()
    {
        return file.maxSequenceNumber();
    }

    @Override
    public boolean mayRetract()
    {
        return file.mayRetract();
    }

    @Override
    public Optional<Keys> keyBounds()
    {
        return file.keyBounds();
    }

    @Override
    public ColumnFile open(List<Field> columns, AggregatedMemoryContext memory)
    {
        ColumnFile whole = file.open(columns, memory);
        whole.expect(rows);
        return new Reader(whole, columns, rows, rowCount());
    }

    private record Reader(ColumnFile whole, List<Field> columns, RoaringBitmap rows, int rowCount)
            implements ColumnFile
    {
        @Override
        public RoaringBitmap candidateRows(TupleDomain<Integer> filter)
        {
            return RoaringBitmap.bitmapOfRange(0, rowCount);
        }

        @Override
        public void limitBatchBytes(long bytes)
        {
            whole.limitBatchBytes(bytes);
        }

        @Override
        public int batchRows(int position)
        {
            // Rows beyond one batch of the whole file may be wider
            int start = rows.select(position);
            return (int) rows.rangeCardinality(start, (long) start + whole.batchRows(start));
        }

        @Override
        public ColumnBatch read(int position, int count)
        {
            List<BlockBuilder> builders = columns.stream().map(column -> column.type().storedType().createBlockBuilder(null, count)).toList();
            PeekableIntIterator wanted = rows.getIntIterator();
            if (count > 0) {
                wanted.advanceIfNeeded(rows.select(position));
            }
            int[] offsets = new int[count];
            int remaining = count;
            while (remaining > 0) {
                int start = wanted.peekNext();
                int end = start + whole.batchRows(start);
                int taken = 0;
                while (taken < remaining && wanted.peekNext() < end) {
                    offsets[taken++] = wanted.next() - start;
                }
                ColumnBatch batch = whole.read(start, offsets[taken - 1] + 1);
                for (int column = 0; column < builders.size(); column++) {
                    builders.get(column).appendBlockRange(batch.column(column).getPositions(offsets, 0, taken), 0, taken);
                }
                remaining -= taken;
            }
            return builders.stream().map(BlockBuilder::build).toList()::get;
        }

        @Override
        public long bytesRead()
        {
            return whole.bytesRead();
        }

        @Override
        public void close()
        {
            whole.close();
        }
    }
}
