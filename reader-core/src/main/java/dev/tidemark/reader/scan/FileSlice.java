package dev.tidemark.reader.scan;

import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.Keys;
import dev.tidemark.reader.merge.RunFile;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.predicate.TupleDomain;
import org.roaringbitmap.RoaringBitmap;

import java.util.List;
import java.util.Optional;

/**
 * Some consecutive rows of a file, numbered from 0, so that a merge need not search for them.
 */
record FileSlice(RunFile file, int start, int rowCount)
        implements RunFile
{
    @Override
    public String name()
    {
        return file.name();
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
    public RoaringBitmap deletedRows()
    {
        return within(file.deletedRows());
    }

    /**
     * Those of the whole file, between which the slice lies.
     */
    @Override
    public Optional<Keys> keyBounds()
    {
        return file.keyBounds();
    }

    @Override
    public ColumnFile open(List<Field> columns, AggregatedMemoryContext memory)
    {
        ColumnFile whole = file.open(columns, memory);
        whole.expect(RoaringBitmap.bitmapOfRange(start, (long) start + rowCount));
        return new ColumnFile()
        {
            @Override
            public int rowCount()
            {
                return rowCount;
            }

            @Override
            public RoaringBitmap candidateRows(TupleDomain<Integer> filter)
            {
                return within(whole.candidateRows(filter));
            }

            @Override
            public void limitBatchBytes(long bytes)
            {
                whole.limitBatchBytes(bytes);
            }

            @Override
            public int batchRows(int position)
            {
                return Math.min(whole.batchRows(start + position), rowCount - position);
            }

            @Override
            public ColumnBatch read(int position, int count)
            {
                return whole.read(start + position, count);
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
        };
    }

    private RoaringBitmap within(RoaringBitmap rows)
    {
        return RoaringBitmap.addOffset(rows.selectRange(start, (long) start + rowCount), -start);
    }
}
