package dev.tidemark.reader.merge;

import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.reader.keys.KeySpan;
import dev.tidemark.reader.keys.Keys;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.CoarseGrainLocalMemoryContext;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.block.Block;
import io.trino.spi.block.ValueBlock;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

import java.util.Iterator;
import java.util.List;

import static java.lang.Math.min;

/**
 * Walks the files of one run, holding one batch of decoded keys.
 */
final class RunCursor
{
    private final Iterator<MergeInput> inputs;
    private final MergeColumns columns;
    private final MergeScope scope;
    private final AggregatedMemoryContext memory;
    private final LocalMemoryContext batchMemory;

    private @Nullable MergeInput input;
    private RoaringBitmap wantedRows = new RoaringBitmap();
    private int nextPosition;
    private long batchBytes;
    private boolean pastRange;
    private boolean skippedRows;
    private @Nullable Pending pending;

    /**
     * The part of a batch that no window has taken yet.
     */
    record Pending(MergeInput input, int batchPosition, ColumnBatch batch, KeySpan span) {}

    RunCursor(List<MergeInput> inputs, MergeColumns columns, MergeScope scope, AggregatedMemoryContext memory)
    {
        this.inputs = inputs.iterator();
        this.columns = columns;
        this.scope = scope;
        this.memory = memory;
        this.batchMemory = new CoarseGrainLocalMemoryContext(memory.newLocalMemoryContext(RunCursor.class.getSimpleName()));
    }

    /**
     * Reads on if the last batch is used up, which ends the life of its lazy columns. Null at the end of the run.
     */
    @Nullable
    Pending pending()
    {
        while (pending == null) {
            long start = input == null || pastRange ? -1 : wantedRows.nextValue(nextPosition);
            if (input != null && start >= 0) {
                pending = read(input, (int) start);
            }
            else if (!openNextFile()) {
                return null;
            }
        }
        return pending;
    }

    /**
     * Gives up the pending keys before a row of the batch.
     */
    void consume(Pending taken, int end)
    {
        KeySpan span = taken.span();
        pending = end == span.to() ? null : new Pending(taken.input(), taken.batchPosition(), taken.batch(), new KeySpan(span.keys(), end, span.to()));
    }

    boolean skippedRows()
    {
        return skippedRows;
    }

    void close()
    {
        batchMemory.close();
    }

    private boolean openNextFile()
    {
        batchMemory.setBytes(0);
        if (input != null) {
            input.close();
            input = null;
        }
        if (pastRange || !inputs.hasNext()) {
            return false;
        }
        input = inputs.next();
        RunFile file = input.file();
        nextPosition = scope.range().startRow(columns.fields().subList(0, columns.keyTypes().size()), file, memory);
        wantedRows = RoaringBitmap.bitmapOfRange(0, file.rowCount());
        if (!scope.keyFilter().isAll()) {
            wantedRows = input.reader().candidateRows(scope.keyFilter());
            input.reader().expect(wantedRows);
            skippedRows |= wantedRows.getCardinality() < file.rowCount();
        }
        return true;
    }

    /**
     * A run holds the columns that have been decoded until windows have taken all their rows.
     */
    private ColumnBatch counted(ColumnBatch batch)
    {
        // The next batch is much like the last
        batchMemory.setBytes(batchBytes);
        batchBytes = 0;
        @Nullable Block[] blocks = new Block[columns.fields().size()];
        return column -> {
            Block block = blocks[column];
            if (block == null) {
                block = batch.column(column);
                blocks[column] = block;
                // A dictionary is the file's, and is counted there
                batchBytes += block instanceof ValueBlock ? block.getSizeInBytes() : (long) Integer.BYTES * block.getPositionCount();
                if (batchBytes > batchMemory.getBytes()) {
                    batchMemory.setBytes(batchBytes);
                }
            }
            return block;
        };
    }

    private @Nullable Pending read(MergeInput source, int start)
    {
        ColumnFile reader = source.reader();
        int count = min(scope.batchRows(), reader.batchRows(start));
        count = (int) wantedRows.previousValue(start + count - 1) + 1 - start;
        ColumnBatch batch = counted(reader.read(start, count));
        nextPosition = start + count;

        Keys keys = Keys.of(columns.keyTypes(), batch::column);
        int from = scope.range().from(keys);
        int to = scope.range().to(keys);
        pastRange = to < count;
        return from < to ? new Pending(source, start, batch, new KeySpan(keys, from, to)) : null;
    }
}
