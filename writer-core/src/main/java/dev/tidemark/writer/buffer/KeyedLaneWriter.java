package dev.tidemark.writer.buffer;

import com.google.common.collect.ImmutableList;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.FileSource;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.format.schema.ChangelogProducer;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.merge.MergedBatch;
import dev.tidemark.reader.merge.SortedMerge;
import dev.tidemark.writer.file.DataFileWriter;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.file.RecordLayout;
import dev.tidemark.writer.file.RowBuffer;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.block.LongArrayBlock;
import it.unimi.dsi.fastutil.ints.IntArrayList;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

import static java.lang.Math.clamp;
import static java.lang.Math.min;

/**
 * Sorts and merges each buffer into a level-0 run. The runs are the spills of an external sort: many of a similar size
 * are merged into one, so that no later merge has to open more than a few dozen files.
 */
final class KeyedLaneWriter
        implements LaneWriter
{
    private static final int MIN_MERGE_WIDTH = 3;
    private static final int MAX_MERGE_WIDTH = 12;
    // The page, the dictionary and the decoder that each column of each run holds in a merge
    private static final int MERGE_BYTES_PER_COLUMN = 24 * 1024;
    // The sequence number, and the codes and positions of the sort
    private static final int SORT_BYTES_PER_ROW = 40;

    private final FileStore store;
    private final BucketId bucket;
    private final TableSchema rules;
    private final int sequenceStep;
    private final int mergeWidth;
    private final RowBuffer buffer;
    private final List<Run> runs = new ArrayList<>();
    private final List<DataFile> changelog = new ArrayList<>();
    private long nextSequenceNumber;

    private record Run(int merges, List<DataFile> files) {}

    /**
     * @param sequenceStep 0 where all records can share a number, because they have different keys
     */
    KeyedLaneWriter(FileStore store, BucketId bucket, TableSchema rules, long firstSequenceNumber, int sequenceStep)
    {
        this.store = store;
        this.bucket = bucket;
        this.rules = rules;
        this.nextSequenceNumber = firstSequenceNumber;
        this.sequenceStep = sequenceStep;
        this.mergeWidth = clamp(Heap.BYTES / 16 / MERGE_BYTES_PER_COLUMN / rules.fields().size(), MIN_MERGE_WIDTH, MAX_MERGE_WIDTH);
        this.buffer = new RowBuffer(ImmutableList.<Field>builder().addAll(rules.fields()).add(Field.VALUE_KIND).build());
    }

    @Override
    public void add(Page rows, IntArrayList positions)
    {
        buffer.add(rows, positions.elements(), 0, positions.size());
    }

    @Override
    public long retainedBytes()
    {
        return buffer.rows() == 0 ? 0 : buffer.retainedBytes() + (long) buffer.rows() * SORT_BYTES_PER_ROW;
    }

    @Override
    public void flush()
    {
        if (buffer.rows() == 0) {
            return;
        }
        LocalMemoryContext memory = store.memory().newLocalMemoryContext(KeyedLaneWriter.class.getSimpleName());
        try {
            // The rows are counted here from now on, so that they are no longer counted when runs are merged
            memory.setBytes(buffer.retainedBytes() + (long) buffer.rows() * Long.BYTES);
            runs.add(new Run(0, writeRun(numbered(buffer.drain()), memory)));
        }
        finally {
            memory.close();
        }
        while (runs.size() >= mergeWidth && runs.get(runs.size() - mergeWidth).merges() == runs.getLast().merges()) {
            mergeNewest(mergeWidth);
        }
    }

    @Override
    public void finish()
    {
        flush();
        // Records with equal numbers would have no order among files
        while (runs.size() > 1 && (sequenceStep == 0 || MergeOptions.of(rules).snapshotOrdering())) {
            mergeNewest(min(runs.size(), 2 * mergeWidth));
        }
    }

    @Override
    public List<DataFile> files()
    {
        return runs.stream().flatMap(run -> run.files().stream()).toList();
    }

    @Override
    public List<DataFile> changelog()
    {
        return List.copyOf(changelog);
    }

    private Page numbered(Page buffered)
    {
        RecordLayout layout = store.layout();
        int count = buffered.getPositionCount();
        long[] numbers = new long[count];
        Arrays.setAll(numbers, row -> nextSequenceNumber + (long) row * sequenceStep);
        nextSequenceNumber += (long) count * sequenceStep;
        return layout.rows(buffered).appendColumn(new LongArrayBlock(count, Optional.empty(), numbers)).appendColumn(buffered.getBlock(layout.columnCount()));
    }

    private List<DataFile> writeRun(Page records, LocalMemoryContext memory)
    {
        RecordLayout layout = store.layout();
        MergedBatch merged = SortedMerge.ofRecords(rules, layout.fields(), records, memory::addBytes);
        if (ChangelogProducer.of(store.schema().options()) == ChangelogProducer.INPUT) {
            try (DataFileWriter writer = store.newChangelogWriter(bucket)) {
                int[] order = merged.sortedRecords();
                writer.write(records.getPositions(order, 0, order.length));
                changelog.addAll(writer.finish());
            }
        }
        try (DataFileWriter writer = store.newWriter(bucket, 0, FileSource.APPEND)) {
            writer.write(layout.results(merged, merged.liveKeys(true)));
            return writer.finish();
        }
    }

    private void mergeNewest(int count)
    {
        List<Run> newest = runs.subList(runs.size() - count, runs.size());
        List<DataFile> inputs = newest.stream().flatMap(run -> run.files().stream()).toList();
        Run merged = new Run(newest.getFirst().merges() + 1, store.mergeLevelZero(rules, bucket, inputs));
        store.delete(bucket, inputs.stream().filter(file -> !merged.files().contains(file)).toList());
        newest.clear();
        runs.add(merged);
    }
}
