package dev.tidemark.reader.rebuild;

import dev.tidemark.format.TableName;
import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.memory.FlatSizes;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.format.memory.MemoryBudget;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.merge.MergedBatch;
import dev.tidemark.reader.merge.RunFile;
import dev.tidemark.reader.merge.SortedMerge;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.PageBuilder;
import io.trino.spi.block.Block;
import io.trino.spi.predicate.TupleDomain;
import org.roaringbitmap.RoaringBitmap;

import java.util.List;
import java.util.stream.IntStream;

import static io.trino.spi.type.BigintType.BIGINT;

/**
 * Records in the order of their commits, merged in memory into one sorted run. Memory follows the number of distinct keys,
 * and not the number of commits.
 */
final class FoldedRecords
        implements RunFile
{
    private static final int MIN_FOLD_ROWS = 1 << 16;
    private static final long MIN_FOLD_BYTES = 4 * Heap.BATCH_BYTES;

    private final TableName table;
    private final TableSchema schema;
    private final List<Field> layout;
    private final LocalMemoryContext memory;
    private final long firstNumber;
    private final PageBuilder pending;

    private long nextNumber;
    private int foldedRows;
    private long foldedBytes;
    private long pendingBytes;
    private Page folded;

    /**
     * @param layout ends with the sequence number, which is assigned here
     * @param firstNumber above that of every record that these follow
     */
    FoldedRecords(TableName table, TableSchema schema, List<Field> layout, long firstNumber, LocalMemoryContext memory)
    {
        this.table = table;
        this.schema = schema;
        this.layout = layout;
        this.memory = memory;
        this.firstNumber = firstNumber;
        this.nextNumber = firstNumber;
        this.pending = new PageBuilder(layout.stream().map(field -> field.type().storedType()).toList());
        this.folded = pending.build();
        pending.reset();
    }

    /**
     * @param records all columns of the layout but the last
     */
    void add(Page records)
    {
        append(records);
        for (int position = 0; position < records.getPositionCount(); position++) {
            BIGINT.writeLong(pending.getBlockBuilder(layout.size() - 1), nextNumber++);
        }
        if (pending.getPositionCount() >= Math.max(MIN_FOLD_ROWS, 2L * foldedRows) || pendingBytes >= Math.max(MIN_FOLD_BYTES, 2 * foldedBytes)) {
            finish();
            append(folded);
            folded = folded.copyPositions(new int[0], 0, 0);
        }
        memory.setBytes(pending.getRetainedSizeInBytes());
    }

    /**
     * Makes the run readable.
     */
    void finish()
    {
        if (!pending.isEmpty()) {
            MergedBatch merged = SortedMerge.ofRecords(schema, layout, pending.build(), memory::addBytes);
            pending.reset();
            pendingBytes = 0;
            folded = liveRows(merged, layout.size(), true);
            foldedRows = folded.getPositionCount();
            foldedBytes = FlatSizes.of(folded, 0, foldedRows);
            memory.setBytes(folded.getRetainedSizeInBytes());
        }
    }

    static Page liveRows(MergedBatch merged, int columns, boolean keepRetractions)
    {
        Page page = new Page(merged.keyCount(), IntStream.range(0, columns).mapToObj(merged::column).toArray(Block[]::new));
        int[] live = merged.liveKeys(keepRetractions);
        return live == null ? page : page.getPositions(live, 0, live.length);
    }

    @Override
    public String name()
    {
        return "the changelog since the tag";
    }

    @Override
    public int rowCount()
    {
        return folded.getPositionCount();
    }

    @Override
    public long minSequenceNumber()
    {
        return firstNumber;
    }

    @Override
    public long maxSequenceNumber()
    {
        return nextNumber;
    }

    @Override
    public ColumnFile open(List<Field> columns, AggregatedMemoryContext readerMemory)
    {
        return new PageFile(folded.getColumns(columns.stream().mapToInt(layout::indexOf).toArray()));
    }

    private void append(Page page)
    {
        pendingBytes += FlatSizes.of(page, 0, page.getPositionCount());
        // A builder grows into an array half as large again. Trino is told only of what stays.
        AggregatedMemoryContext growth = MemoryBudget.NODE.open(table);
        try {
            growth.newLocalMemoryContext(FoldedRecords.class.getSimpleName()).setBytes(pendingBytes + pendingBytes / 2);
            pending.declarePositions(page.getPositionCount());
            for (int channel = 0; channel < page.getChannelCount(); channel++) {
                pending.getBlockBuilder(channel).appendBlockRange(page.getBlock(channel), 0, page.getPositionCount());
            }
        }
        finally {
            growth.close();
        }
    }

    private record PageFile(Page page)
            implements ColumnFile
    {
        @Override
        public int rowCount()
        {
            return page.getPositionCount();
        }

        @Override
        public RoaringBitmap candidateRows(TupleDomain<Integer> filter)
        {
            return RoaringBitmap.bitmapOfRange(0, rowCount());
        }

        @Override
        public int batchRows(int position)
        {
            int rows = Math.min(MAX_BATCH_ROWS, rowCount() - position);
            while (rows > 1 && FlatSizes.of(page, position, rows) > Heap.BATCH_BYTES) {
                rows /= 2;
            }
            return rows;
        }

        @Override
        public ColumnBatch read(int position, int count)
        {
            return column -> page.getBlock(column).getRegion(position, count);
        }

        @Override
        public long bytesRead()
        {
            return 0;
        }

        @Override
        public void close() {}
    }
}
