package dev.tidemark.writer;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.writer.commit.CommitFailures;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.CommitResult;
import dev.tidemark.writer.commit.TableFiles;
import dev.tidemark.writer.option.WriterDuties;
import io.trino.spi.TrinoException;

import java.time.Clock;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_SNAPSHOT_EXPIRED;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;

/**
 * Does the compactions that the writers of a {@code write-only} table leave out. It follows their commits, and compacts the buckets that they
 * wrote by the rules that a writer obeys. Its first run looks at every bucket. For use by one thread at a time; other jobs may compact meanwhile.
 */
@Internal
public final class DedicatedCompaction
{
    // Bounds the file lists in memory, and the work that a stop has to wait for
    private static final int BUCKETS_PER_COMMIT = 32;

    private final Table table;
    private final Clock clock;
    private final Authorship author;
    private final Set<BucketId> waiting = new LinkedHashSet<>();
    private final Set<BucketId> writtenSinceFull = new LinkedHashSet<>();
    private Optional<Snapshot> seen = Optional.empty();
    private long commitsSinceFull;
    private boolean fullIsDue;

    public DedicatedCompaction(Table table, Clock clock, Authorship author)
    {
        this.table = table;
        this.clock = clock;
        this.author = author;
    }

    /**
     * A bucket whose compaction fails or loses a race is taken again by the next run.
     *
     * @return the number of buckets compacted
     */
    public int run(BooleanSupplier stopped)
    {
        Optional<Snapshot> earliest = table.snapshots().earliest();
        int compacted = 0;
        try {
            follow(TableFiles.latest(table));
            if (fullIsDue) {
                waiting.addAll(writtenSinceFull);
            }
            for (List<BucketId> buckets : Iterables.partition(List.copyOf(waiting), BUCKETS_PER_COMMIT)) {
                if (stopped.getAsBoolean()) {
                    break;
                }
                compacted += compact(TableFiles.latest(table), Set.copyOf(buckets));
            }
        }
        catch (TrinoException e) {
            // Another job compacted the same files first, and they have expired since
            boolean vanished = Storage.isMissingFile(e) || e.getErrorCode().equals(PAIMON_SNAPSHOT_EXPIRED.toErrorCode());
            if (!vanished || table.snapshots().earliest().equals(earliest)) {
                throw e;
            }
        }
        if (fullIsDue && writtenSinceFull.isEmpty()) {
            fullIsDue = false;
            commitsSinceFull = 0;
        }
        return compacted;
    }

    private void follow(TableFiles latest)
    {
        WriterDuties duties = new WriterDuties(latest.schema());
        long seenId = seen.map(Snapshot::id).orElse(0L);
        boolean rolledBack = seenId > latest.snapshotId()
                || seen.flatMap(last -> table.snapshots().find(last.id()).filter(stored -> !stored.isSameCommit(last))).isPresent();
        boolean known = seen.isPresent() && !rolledBack;
        for (long id = seenId + 1; known && id <= latest.snapshotId(); id++) {
            Optional<Snapshot> commit = table.snapshots().find(id);
            known = commit.isPresent();
            commit.filter(DedicatedCompaction::writesRows).ifPresent(written -> {
                add(table.manifests().entries(written.deltaManifestList()), duties);
                count(written, duties);
            });
        }
        if (!known) {
            add(latest.allFiles(), duties);
            countSinceCompaction(latest.snapshotId(), duties);
        }
        seen = latest.snapshot();
    }

    private void countSinceCompaction(long latestId, WriterDuties duties)
    {
        fullIsDue |= duties.fullCompactionInterval() == 1;
        for (long id = latestId; duties.fullCompactionInterval() > 0 && !fullIsDue; id--) {
            Optional<Snapshot> commit = table.snapshots().find(id).filter(found -> found.commitKind() != CommitKind.COMPACT);
            if (commit.isEmpty()) {
                return;
            }
            commit.filter(DedicatedCompaction::writesRows).ifPresent(written -> count(written, duties));
        }
    }

    // A writer goes by its identifiers, but those of a stream that is often idle have holes
    private void count(Snapshot commit, WriterDuties duties)
    {
        commitsSinceFull++;
        fullIsDue |= duties.compactsFullyAt(commit.commitIdentifier()) || duties.compactsFullyAt(commitsSinceFull);
    }

    // Postponed records wait for the Paimon job that gives them their buckets
    private void add(List<ManifestEntry> files, WriterDuties duties)
    {
        List<BucketId> buckets = files.stream().filter(file -> file.bucket() >= 0).map(ManifestEntry::bucketId).toList();
        waiting.addAll(buckets);
        if (duties.fullCompactionInterval() > 0) {
            writtenSinceFull.addAll(buckets);
        }
    }

    private int compact(TableFiles latest, Set<BucketId> buckets)
    {
        List<CommitMessage> messages = Optimizer.compact(
                latest,
                buckets,
                (compactor, state) -> fullIsDue && compactor.isFullCompactionUseful(state) ? compactor.fully(state) : compactor.afterSeveralWrites(state),
                WriteOptions.DEFAULT.withClock(clock),
                newSimpleAggregatedMemoryContext());
        Set<BucketId> lost = messages.isEmpty() ? Set.of() : commit(latest, messages).droppedCompactions();
        Set<BucketId> done = Sets.difference(buckets, lost);
        waiting.removeAll(done);
        if (fullIsDue) {
            writtenSinceFull.removeAll(done);
        }
        return messages.size() - lost.size();
    }

    private CommitResult commit(TableFiles base, List<CommitMessage> messages)
    {
        TableCommit commit = new TableCommit(table, base.schema(), clock);
        try {
            return commit.commitWithoutUpkeep(CommitRequest.of(messages).by(author));
        }
        catch (TrinoException e) {
            if (!CommitFailures.mayBeCommitted(e)) {
                commit.abort(messages);
            }
            throw e;
        }
    }

    private static boolean writesRows(Snapshot commit)
    {
        return commit.commitKind() == CommitKind.APPEND || commit.commitKind() == CommitKind.OVERWRITE;
    }
}
