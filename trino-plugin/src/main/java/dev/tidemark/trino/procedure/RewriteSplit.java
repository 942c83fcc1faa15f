package dev.tidemark.trino.procedure;

import com.google.common.collect.Lists;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.trino.write.Fragments;
import dev.tidemark.writer.Optimizer;
import dev.tidemark.writer.Optimizer.Task;
import dev.tidemark.writer.WriteOptions;
import io.airlift.slice.Slice;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.connector.ConnectorSplit;

import java.util.Collection;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Predicate;

import static java.util.Objects.requireNonNull;

/**
 * One bucket or partition for a worker to rewrite.
 */
@Internal
public record RewriteSplit(Task task)
        implements ConnectorSplit
{
    private static final int OVERHEAD_BYTES = 128;

    public RewriteSplit
    {
        requireNonNull(task, "task is null");
    }

    /**
     * @param bucketCount to rescale to; empty to compact
     */
    public static List<RewriteSplit> plan(Table table, Predicate<BinaryRow> partitions, OptionalInt bucketCount)
    {
        List<Task> tasks = bucketCount.isEmpty() ? Optimizer.compactions(table, partitions) : Optimizer.rescales(table, partitions, bucketCount.orElseThrow());
        return Lists.transform(tasks, RewriteSplit::new);
    }

    /**
     * Runs on a worker.
     */
    public Collection<Slice> run(Table table, AggregatedMemoryContext memory)
    {
        return Fragments.encode(Optimizer.run(table, task, WriteOptions.DEFAULT, memory));
    }

    @Override
    public long getRetainedSizeInBytes()
    {
        return OVERHEAD_BYTES + task.partition().sizeInBytes();
    }
}
