package dev.tidemark.writer.archive;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.Seam;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.archive.ArchiveState;
import dev.tidemark.reader.archive.Step;
import dev.tidemark.reader.plan.UnarchivedSteps;
import dev.tidemark.reader.sorted.HistoryLimits;
import dev.tidemark.writer.commit.CommitFailures;
import io.airlift.log.Logger;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.TrinoException;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_SNAPSHOT_EXPIRED;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;

/**
 * Brings a table's archive up to date. Any number may run at once, in any processes, and each may be killed at any moment.
 * <p>
 * It neither moves the consumer that holds expiry back nor deletes a committed file; {@code HistoryUpkeep} does both.
 */
@Internal
public record Archiver(Table table, Clock clock)
{
    private static final Logger log = Logger.get(Archiver.class);

    private static final int MAX_SETBACKS = 100;

    /**
     * Archives the commits that the table has now.
     *
     * @param afterBatch runs after each commit of the archive
     * @return the number of steps that this call has archived
     */
    public long catchUp(AggregatedMemoryContext memory, Runnable afterBatch)
    {
        long goal = table.snapshots().latest().map(Snapshot::id).orElse(0L);
        long archived = 0;
        for (int setbacks = 0; setbacks < MAX_SETBACKS; ) {
            Optional<Seam> seam = Seam.of(table);
            if (setbacks > 0 && seam.filter(found -> found.bridge().isEmpty() && found.nextId() > goal + 1).isPresent()) {
                return archived;
            }
            Optional<Long> earliest = table.snapshots().earliest().map(Snapshot::id);
            try {
                Optional<ArchiveBatch> planned = plan(seam);
                Optional<ArchiveBatch> batch = planned;
                ArchiveChanges changes = write(batch, memory);
                while (changes.unreadable().isPresent()) {
                    batch = batch.orElseThrow().fallback();
                    if (batch.filter(next -> next.steps().getLast().isGap()).isPresent()) {
                        log.warn("The history of table %s gets a gap, since one of its states cannot be read: %s", table, changes.unreadable().orElseThrow());
                    }
                    changes = write(batch, memory);
                }
                if (batch.isEmpty()) {
                    return archived;
                }
                if (!commit(batch.get(), changes)) {
                    setbacks++;
                    continue;
                }
                archived += batch.get().size();
                afterBatch.run();
                if (batch.equals(planned) && batch.get().size() < HistoryLimits.current().batchSteps()) {
                    return archived;
                }
            }
            catch (TrinoException e) {
                // Snapshots expire under an archiver if another has taken them, or if nothing held them yet. If an erasure has
                // expired the version that it may just have committed, the next plan finds out.
                if (!Storage.isMissingFile(e) && !e.getErrorCode().equals(PAIMON_SNAPSHOT_EXPIRED.toErrorCode()) && !CommitFailures.mayBeCommitted(e)) {
                    throw e;
                }
                if (Archive.isCurrent(table, seam.map(Seam::archive)) && table.snapshots().earliest().map(Snapshot::id).equals(earliest)) {
                    throw e;
                }
                setbacks++;
            }
        }
        throw overtaken();
    }

    /**
     * The next steps to archive, for a caller that runs the {@link ArchiveBatch#tasks} elsewhere. Empty if there are none.
     */
    public Optional<ArchiveBatch> plan()
    {
        return plan(Seam.of(table));
    }

    /**
     * @param changes of all the batch's tasks. Their files are deleted unless they are committed.
     * @return false if another archiver came first, or a state was unreadable. {@link #catchUp} deals with both.
     */
    public boolean commit(ArchiveBatch batch, ArchiveChanges changes)
    {
        if (changes.unreadable().isPresent()) {
            changes.discard(table);
            return false;
        }
        return new ArchiveCommits(table, clock).add(batch, changes);
    }

    /**
     * Archives all commits, and notes that those after the target are about to be rolled back.
     */
    public void announceRollback(long targetId, Optional<Authorship> author)
    {
        for (int attempt = 0; attempt < MAX_SETBACKS; attempt++) {
            catchUp(newSimpleAggregatedMemoryContext(), () -> {});
            Archive archive = Archive.open(table).orElseThrow(this::overtaken);
            ArchiveState state = archive.state().announcing(new ArchiveState.PendingRollback(targetId, clock.millis(), author));
            if (new ArchiveCommits(table, clock).restate(archive, state)) {
                return;
            }
        }
        throw overtaken();
    }

    /**
     * Archives all commits, and notes that the last has held until now. Otherwise the gap after a recording would start at the last batch.
     */
    public void finish()
    {
        long now = clock.millis();
        catchUp(newSimpleAggregatedMemoryContext(), () -> {});
        Optional<Seam> seam = Seam.of(table);
        long latest = table.snapshots().latest().map(Snapshot::id).orElse(0L);
        // If this loses a race, the winner has noted a later time
        seam.filter(found -> found.bridge().isEmpty() && found.nextId() > latest && found.archive().state().knownUntil() < now)
                .map(Seam::archive)
                .ifPresent(archive -> new ArchiveCommits(table, clock).restate(archive, archive.state().with(List.of(), now, Set.of())));
    }

    /**
     * Whether a step has outlived its snapshot, and the retention by a twentieth of it. Trimming rewrites files, so it waits that long.
     */
    public boolean isTrimDue(Archive archive, Duration retention)
    {
        return stepAgo(archive, retention.plus(retention.dividedBy(20))) > archive.state().first();
    }

    /**
     * Drops what no instant within the retention needs, if that is due.
     *
     * @return whether it did
     */
    public boolean trim(Duration retention)
    {
        for (int attempt = 0; attempt < MAX_SETBACKS; attempt++) {
            Optional<Archive> archive = Archive.open(table);
            try {
                if (archive.isEmpty() || !isTrimDue(archive.get(), retention)) {
                    return false;
                }
                if (new ArchiveCommits(table, clock).trim(archive.get(), stepAgo(archive.get(), retention))) {
                    return true;
                }
            }
            catch (TrinoException e) {
                if (!Storage.isMissingFile(e) || Archive.isCurrent(table, archive)) {
                    throw e;
                }
            }
        }
        throw overtaken();
    }

    private long stepAgo(Archive archive, Duration age)
    {
        Instant now = clock.instant();
        boolean beforeAllTime = age.compareTo(Duration.between(Instant.EPOCH, now)) > 0;
        long step = beforeAllTime ? 0 : archive.log().stepAt(now.minus(age)).map(Step::number).orElse(0L);
        if (step <= archive.state().first()) {
            return step;
        }
        // What the table's own files still answer has to stay in its history tables too
        Instant ownStart = table.changelogs().earliest().or(table.snapshots()::earliest).map(Snapshot::time).orElse(now);
        return Math.min(step, archive.log().stepAt(ownStart).map(Step::number).orElse(0L));
    }

    private Optional<ArchiveBatch> plan(Optional<Seam> seam)
    {
        int limit = HistoryLimits.current().batchSteps();
        Instant now = clock.instant();
        Optional<Snapshot> latest = table.snapshots().latest();
        ReadSupport.check(table, table.schemas().latestFor(latest));
        return latest
                .map(end -> seam.isPresent()
                        ? UnarchivedSteps.after(seam.get(), limit, now)
                        : UnarchivedSteps.upTo(table, end, table.erasures().all(), limit, now))
                .filter(listed -> !listed.steps().isEmpty())
                .map(listed -> new ArchiveBatch(table, seam.map(Seam::archive), listed.base(), listed.steps(), listed.knownUntil(), listed.erasures()));
    }

    private ArchiveChanges write(Optional<ArchiveBatch> batch, AggregatedMemoryContext memory)
    {
        List<ArchiveChanges> done = new ArrayList<>();
        try {
            for (ArchiveTask task : batch.map(ArchiveBatch::tasks).orElse(List.of())) {
                ArchiveChanges changes = task.run(table, clock, memory);
                if (changes.unreadable().isPresent()) {
                    return changes;
                }
                done.add(changes);
            }
            ArchiveChanges all = ArchiveChanges.join(done);
            done.clear();
            return all;
        }
        catch (TrinoException e) {
            return ArchiveChanges.ofUnreadable(e);
        }
        finally {
            ArchiveChanges.join(done).discard(table);
        }
    }

    private TrinoException overtaken()
    {
        return error(TRANSACTION_CONFLICT, "Cannot archive the history of table %s: other archivers or expiries keep coming first. Try again", table);
    }
}
