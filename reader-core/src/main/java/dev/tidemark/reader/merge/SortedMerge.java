package dev.tidemark.reader.merge;

import dev.tidemark.Internal;
import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.KeySlots;
import dev.tidemark.reader.keys.KeySorter;
import dev.tidemark.reader.keys.Keys;
import dev.tidemark.reader.keys.Lineup;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.function.LongConsumer;

import static com.google.common.base.Preconditions.checkArgument;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;

/**
 * Merges files by the table's engine, in key order. Memory follows the number of runs and the batch size.
 */
@Internal
public final class SortedMerge
        implements AutoCloseable
{
    private final MergeRules rules;
    private final MergeInputs inputs;
    private final KeyWindows windows;

    /**
     * @param outputs columns of the table, {@link Field#SEQUENCE_NUMBER} or {@link Field#VALUE_KIND}
     */
    public SortedMerge(TableSchema schema, List<? extends RunFile> files, List<Field> outputs, MergeScope scope, AggregatedMemoryContext memory)
    {
        rules = MergeRules.bind(schema, outputs);
        List<List<RunFile>> runs = SortedRuns.of(files.stream().filter(scope.range()::overlaps).toList());
        inputs = new MergeInputs(files, runs.size(), rules.columns(), memory);
        List<RunCursor> cursors = runs.stream()
                .map(run -> new RunCursor(run.stream().map(file -> inputs.get(file.name())).toList(), rules.columns(), scope, memory))
                .toList();
        windows = new KeyWindows(rules.columns(), cursors, inputs);
    }

    /**
     * Sorts and merges records that are in memory, the older first.
     *
     * @param layout the columns of the page, which are also the outputs: those of the table, {@link Field#SEQUENCE_NUMBER} and {@link Field#VALUE_KIND}
     * @param memory is told of the bytes that the merge is about to allocate; the caller gives them back when it is done with the result
     */
    public static MergedBatch ofRecords(TableSchema schema, List<Field> layout, Page records, LongConsumer memory)
    {
        checkArgument(records.getPositionCount() > 0, "no records");
        MergeRules rules = MergeRules.bind(schema, layout);
        MergeColumns columns = rules.columns();
        int[] channels = columns.fields().stream().mapToInt(layout::indexOf).toArray();
        ColumnBatch batch = column -> records.getBlock(channels[column]);
        KeySlots slots = KeySorter.sort(Keys.of(columns.keyTypes(), batch::column));
        MergeInput input = new MergeInput(new GroupMerge.Origin("write buffer", 0, 0, Long.MAX_VALUE, true), columns, 0, newSimpleAggregatedMemoryContext());
        Lineup lineup = Lineup.ofSlots(new int[] {records.getPositionCount()}, slots.keyCount(), slots.slots());
        return new MergedBatch(rules, new Window(columns, List.of(new Segment(input, 0, records.getPositionCount(), batch, 0)), false, lineup, memory));
    }

    /**
     * Null at the end.
     */
    public @Nullable MergedBatch next()
    {
        Window window = windows.next();
        return window == null ? null : new MergedBatch(rules, window);
    }

    /**
     * Whether the scope's key filter has ruled out any row so far.
     */
    public boolean skippedRows()
    {
        return windows.skippedRows();
    }

    public long bytesRead()
    {
        return inputs.bytesRead();
    }

    @Override
    public void close()
    {
        windows.close();
        inputs.close();
    }
}
