package dev.tidemark.trino.procedure;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.memory.MemoryBudget;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.sorted.HistoryLimits;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import dev.tidemark.trino.read.PaimonSplitSource.Planned;
import dev.tidemark.trino.write.StatementAttempts;
import dev.tidemark.writer.archive.ArchiveBatch;
import dev.tidemark.writer.archive.ArchiveChanges;
import dev.tidemark.writer.archive.ArchiveTask;
import dev.tidemark.writer.archive.Archiver;
import dev.tidemark.writer.upkeep.HistoryUpkeep;
import io.airlift.json.JsonCodec;
import io.airlift.slice.Slice;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.TrinoException;
import io.trino.spi.metrics.Metrics;

import java.time.Clock;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

import static com.google.common.collect.MoreCollectors.toOptional;
import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.Errors.unsupported;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_SNAPSHOT_EXPIRED;
import static io.airlift.json.JsonCodec.jsonCodec;
import static io.airlift.slice.Slices.wrappedBuffer;
import static io.trino.spi.StandardErrorCode.INVALID_ARGUMENTS;

/**
 * The steps of {@code archive_history}. The coordinator plans one batch, the workers write its buckets, and the coordinator commits them.
 * It then archives whatever is left, such as the commits made meanwhile.
 * <p>
 * A batch can be planned only when the one before it is committed, and a statement has one round of splits. So a backlog of more than two batches
 * is a single split, whose worker archives and commits them in turn.
 */
@Internal
public record Archiving(Table table, Clock clock)
{
    private static final JsonCodec<Result> CODEC = jsonCodec(Result.class);

    /**
     * What a worker has done with one split.
     *
     * @param written empty if there is nothing for the coordinator to commit
     * @param committedSteps those that the worker has committed itself
     */
    public record Result(Optional<ArchiveChanges> written, long committedSteps) {}

    private record PlannedBatch(ArchiveBatch batch, int taskCount) {}

    PaimonTableHandle begin(PaimonTableHandle source)
    {
        if (!table.isMainBranch()) {
            throw unsupported("Only the main branch of table %s has a history archive", table.name());
        }
        if (!new HistoryUpkeep(table, clock).isRecording()) {
            String advice = "First run ALTER TABLE ... SET PROPERTIES history_retention = '400 d', or however long it is to be kept";
            throw error(INVALID_ARGUMENTS, "The history of table %s is not being recorded. %s", table, advice);
        }
        if (!source.allFilters().isAll()) {
            throw unsupported("archive_history takes no WHERE clause: each commit of table %s is archived whole", table);
        }
        return source.withScan(new Scan.Archiving());
    }

    public Planned plan()
    {
        try {
            Optional<ArchiveBatch> planned = new Archiver(table, clock).plan();
            if (planned.isPresent()) {
                return splitsOf(planned.get());
            }
        }
        catch (TrinoException e) {
            throwUnlessLeftToFinish(e);
        }
        return new Planned(List.<ArchiveSplit>of().iterator(), () -> Metrics.EMPTY);
    }

    /**
     * Runs on a worker.
     */
    public Collection<Slice> run(ArchiveSplit split, AggregatedMemoryContext memory)
    {
        Result result = split.task()
                .map(task -> new Result(write(task, memory), 0))
                .orElseGet(() -> new Result(Optional.empty(), new Archiver(table, clock).catchUp(memory, () -> {})));
        return List.of(wrappedBuffer(CODEC.toJsonBytes(result)));
    }

    /**
     * @param splits with the notes of {@link #plan}
     */
    Map<String, Long> finish(StatementAttempts statement, Collection<Slice> fragments, List<Object> splits)
    {
        List<Result> results = fragments.stream().map(fragment -> CODEC.fromJson(fragment.getBytes())).toList();
        Optional<PlannedBatch> planned = splits.stream().filter(PlannedBatch.class::isInstance).map(PlannedBatch.class::cast).collect(toOptional());
        return statement.attempt(() -> {
            long steps = results.stream().mapToLong(Result::committedSteps).sum();
            // A second try would lose to the first, and delete the files that the first has committed
            if (planned.isPresent() && !statement.once("commit tried", AtomicBoolean::new).getAndSet(true)) {
                steps += commit(planned.get(), results.stream().map(Result::written).flatMap(Optional::stream).toList());
            }
            AggregatedMemoryContext memory = MemoryBudget.NODE.open(table.name());
            try {
                return ImmutableMap.of("archived_commits_count", steps + new HistoryUpkeep(table, clock).archive(memory));
            }
            finally {
                memory.close();
            }
        });
    }

    private Planned splitsOf(ArchiveBatch batch)
    {
        long laterCommits = table.snapshots().latest().map(Snapshot::id).orElse(0L) - batch.lastSnapshotId();
        if (laterCommits > HistoryLimits.current().batchSteps()) {
            return new Planned(List.of(new ArchiveSplit(Optional.empty())).iterator(), () -> Metrics.EMPTY);
        }
        List<ArchiveSplit> splits = batch.tasks().stream().map(task -> new ArchiveSplit(Optional.of(task))).toList();
        return new Planned(splits.iterator(), () -> Metrics.EMPTY, List.of(new PlannedBatch(batch, splits.size())));
    }

    private Optional<ArchiveChanges> write(ArchiveTask task, AggregatedMemoryContext memory)
    {
        try {
            return Optional.of(task.run(table, clock, memory));
        }
        catch (TrinoException e) {
            throwUnlessLeftToFinish(e);
            return Optional.empty();
        }
    }

    private long commit(PlannedBatch planned, List<ArchiveChanges> written)
    {
        ArchiveChanges changes = ArchiveChanges.join(written);
        if (written.size() != planned.taskCount()) {
            changes.discard(table);
            return 0;
        }
        try {
            return new Archiver(table, clock).commit(planned.batch(), changes) ? planned.batch().size() : 0;
        }
        catch (TrinoException e) {
            throwUnlessLeftToFinish(e);
            return 0;
        }
    }

    // Files vanish when another archiver comes first, and a state that cannot be read becomes a gap. The last step of finish deals with both,
    // and meets any other cause again.
    private static void throwUnlessLeftToFinish(TrinoException failure)
    {
        if (!Storage.isMissingFile(failure) && !failure.getErrorCode().equals(PAIMON_SNAPSHOT_EXPIRED.toErrorCode()) && !ArchiveChanges.isUnreadable(failure)) {
            throw failure;
        }
    }
}
