package dev.tidemark.trino.procedure;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.reader.TableState;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import dev.tidemark.trino.read.PaimonSplitSource.Planned;
import dev.tidemark.trino.write.StatementAttempts;
import dev.tidemark.writer.RestoreCommit;
import dev.tidemark.writer.RestorePlan;
import dev.tidemark.writer.WriteOptions;
import io.airlift.json.JsonCodec;
import io.airlift.slice.Slice;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.TrinoException;
import io.trino.spi.metrics.Metrics;

import java.time.Clock;
import java.util.Collection;
import java.util.List;
import java.util.Map;

import static com.google.common.base.Preconditions.checkState;
import static dev.tidemark.format.Errors.unsupported;
import static io.airlift.json.JsonCodec.jsonCodec;
import static io.airlift.slice.Slices.wrappedBuffer;

/**
 * The steps of {@code restore}. The coordinator plans it, the workers compare and write its buckets, and the coordinator commits them.
 */
@Internal
public record Restoring(Table table, RestorePlan plan)
{
    private static final JsonCodec<RestorePlan.Result> CODEC = jsonCodec(RestorePlan.Result.class);

    static PaimonTableHandle begin(PaimonTableHandle source, TableState target)
    {
        if (!source.allFilters().isAll()) {
            throw whereRefused(target.table());
        }
        return source.withScan(new Scan.Restoring(RestorePlan.of(target)));
    }

    public Planned splits()
    {
        return new Planned(plan.tasks(table).stream().map(RestoreSplit::new).iterator(), () -> Metrics.EMPTY, List.of(plan));
    }

    /**
     * Runs on a worker.
     */
    public Collection<Slice> run(RestoreSplit split, AggregatedMemoryContext memory)
    {
        return List.of(wrappedBuffer(CODEC.toJsonBytes(plan.run(table, split.task(), WriteOptions.DEFAULT, memory))));
    }

    /**
     * @param splits with the note of {@link #splits()}
     */
    static Map<String, Long> finish(Table table, Clock clock, StatementAttempts statement, Collection<Slice> fragments, List<Object> splits)
    {
        RestorePlan plan = splits.stream().filter(RestorePlan.class::isInstance).map(RestorePlan.class::cast).findAny().orElseThrow(() -> whereRefused(table));
        List<RestorePlan.Result> results = fragments.stream().map(fragment -> CODEC.fromJson(fragment.getBytes())).toList();
        // The results that are missing would be taken for buckets that do not differ
        long tasks = splits.stream().filter(RestoreSplit.class::isInstance).count();
        checkState(results.size() == tasks, "%s results for %s tasks", results.size(), tasks);
        RestoreCommit.Outcome outcome = statement.attemptUnlessUndone(() ->
                statement.once("restore", () -> new RestoreCommit(table, plan, results, WriteOptions.DEFAULT.withClock(clock), statement.author())).commit());

        ImmutableMap.Builder<String, Long> metrics = ImmutableMap.builder();
        outcome.counts().ifPresent(counts -> metrics
                .put("inserted_rows_count", counts.inserted())
                .put("updated_rows_count", counts.updated())
                .put("deleted_rows_count", counts.deleted()));
        return metrics.put("overwritten_commits_count", outcome.overwrittenCommits()).buildOrThrow();
    }

    private static TrinoException whereRefused(Table table)
    {
        return unsupported("restore takes no WHERE clause: all of table %s is restored. To restore some rows, MERGE from the earlier version", table);
    }
}
