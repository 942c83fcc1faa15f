package dev.tidemark.trino.procedure;

import com.google.common.collect.Lists;
import dev.tidemark.format.Table;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.writer.Optimizer;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.schema.SchemaChanges;
import io.trino.spi.connector.ConnectorSplit;

import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Predicate;

import static java.util.Objects.requireNonNull;

/**
 * One bucket or partition for a worker to rewrite.
 */
public record RewriteSplit(Optimizer.Task task)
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
        if (bucketCount.isEmpty()) {
            return Lists.transform(Optimizer.compactions(table, partitions), RewriteSplit::new);
        }
        new SchemaChanges(table, Clock.systemUTC()).alter(List.of(new SchemaChange.SetOption(TableProcedure.BUCKET, Optional.of(String.valueOf(bucketCount.orElseThrow())))));
        return Lists.transform(Optimizer.rescales(table, partitions), RewriteSplit::new);
    }

    @Override
    public long getRetainedSizeInBytes()
    {
        return OVERHEAD_BYTES + task.partition().sizeInBytes();
    }
}
