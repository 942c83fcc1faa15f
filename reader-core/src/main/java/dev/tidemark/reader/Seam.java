package dev.tidemark.reader;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.Erasures;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.archive.ArchiveState;
import dev.tidemark.reader.archive.Step;
import dev.tidemark.reader.lineage.Lineage;
import dev.tidemark.reader.lineage.PastCommits;
import io.trino.spi.TrinoException;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * How a table's commits follow on from the last step of its archive.
 * <ul>
 * <li>Usually the archive's last commit is still the table's, and the next has the following id.
 * <li>After a rollback by Tidemark, which first archives everything and announces itself, the rollback is the next step.
 * <li>Otherwise commits have vanished unseen: they expired while no consumer held them, or Paimon rolled back or fast-forwarded. The next step is a gap.
 * </ul>
 *
 * @param bridge the rollback or the gap; empty in the usual case
 * @param nextId the first commit of the table that comes after the archive and the bridge
 */
@Internal
public record Seam(Archive archive, Step last, Optional<Step> bridge, long nextId)
{
    /**
     * Empty if the table has no archive.
     */
    public static Optional<Seam> of(Table table)
    {
        while (true) {
            Optional<Archive> archive = Archive.open(table);
            try {
                Optional<Seam> seam = archive.map(Seam::after);
                // Commits also vanish because another archiver has moved on
                if (seam.flatMap(Seam::bridge).isEmpty() || Archive.isCurrent(table, archive)) {
                    return seam;
                }
            }
            catch (TrinoException e) {
                if (!Storage.isMissingFile(e) || Archive.isCurrent(table, archive)) {
                    throw e;
                }
            }
        }
    }

    /**
     * The oldest snapshot that archiving still needs. That is the last one archived, which is the base of the next difference.
     */
    public long firstNeeded()
    {
        long needed = Math.max(1, bridge.filter(Step::isGap).isPresent() ? Math.min(nextId, latestId()) : nextId - 1);
        return Math.min(needed, archive.state().rollback().map(ArchiveState.PendingRollback::targetId).orElse(needed));
    }

    /**
     * The spans whose commits were rolled back before the archive had them, and that it does not know of yet.
     */
    public List<Erasures.Erasure> unrecordedErasures()
    {
        return archive.state().rollback().isPresent() ? List.of() : archive.table().erasures().all().stream()
                                                                    .filter(erasure -> !archive.state().erasures().contains(erasure.from().toEpochMilli()))
                                                                    .toList();
    }

    private long latestId()
    {
        return archive.table().snapshots().latest().map(Snapshot::id).orElse(1L);
    }

    private static Seam after(Archive archive)
    {
        Table table = archive.table();
        Timeline timeline = new Timeline(table);
        Step last = archive.log().step(archive.state().last());
        long lastId = last.snapshot().id();
        Optional<Snapshot> latest = table.snapshots().latest();
        long latestId = latest.map(Snapshot::id).orElse(0L);
        Optional<Snapshot> holder = lastId == latestId ? latest : timeline.commitOrTag(lastId);
        boolean undone = lastId > latestId || holder.filter(own -> !own.isSameCommit(last.snapshot())).isPresent() || hasLostItsSchema(table, last);
        if (!undone && holder.isPresent() && (lastId == latestId || table.snapshots().exists(lastId) || timeline.commitOrTag(lastId + 1).isPresent())) {
            return new Seam(archive, last, Optional.empty(), lastId + 1);
        }
        Optional<Step> rollback = archive.state().rollback().flatMap(pending -> rollback(table, last, pending));
        if (rollback.isPresent()) {
            return new Seam(archive, last, rollback, rollback.get().snapshot().id() + 1);
        }
        long nextId = undone ? firstIdAfter(table, Math.max(archive.state().knownUntil(), last.timeMillis()), latestId) : firstNewId(table, last, latestId);
        long nextTime = timeline.commit(nextId).map(Snapshot::timeMillis).orElse(Long.MAX_VALUE);
        // If the archiver's clock was ahead of the writer's, it says nothing about how long the last step held
        long knownUntil = archive.state().knownUntil() < nextTime ? archive.state().knownUntil() : last.timeMillis();
        return new Seam(archive, last, Optional.of(last.gapFrom(Math.max(knownUntil, last.timeMillis()) + 1)), nextId);
    }

    private static Optional<Step> rollback(Table table, Step last, ArchiveState.PendingRollback pending)
    {
        Optional<Instant> end = table.erasures().all().stream()
                .map(Erasures.Erasure::until)
                .filter(until -> until.toEpochMilli() >= pending.timeMillis())
                .max(Comparator.naturalOrder());
        return end.flatMap(time -> table.snapshots().find(pending.targetId()).map(target -> new Step(
                last.number() + 1,
                Step.Event.ROLLBACK,
                time.toEpochMilli(),
                target.withProperties(pending.author().map(Authorship::toProperties).orElse(Map.of())),
                new SchemasInForce(table, new Lineage(table)).at(target, time),
                Step.Opening.ERA,
                false)));
    }

    // Paimon's fast-forward exchanges schema files too
    private static boolean hasLostItsSchema(Table table, Step step)
    {
        long id = step.schema().id();
        return step.event() != Step.Event.COMMIT
                && (!table.storage().exists(table.schemas().path(id)) || table.schemas().get(id).timeMillis() != step.schema().timeMillis());
    }

    // Paimon's fast-forward brings commits with the times that they had on their branch. Readers of the main branch saw other rows then.
    private static long firstIdAfter(Table table, long millis, long latestId)
    {
        return walkBack(table, latestId + 1, commit -> commit.timeMillis() > millis);
    }

    private static long firstNewId(Table table, Step last, long latestId)
    {
        long earliest = table.snapshots().earliest().map(Snapshot::id).orElse(1L);
        // After a rollback, the commits that were left are older than the last step
        long start = earliest > last.snapshot().id() ? earliest : latestId + 1;
        return walkBack(table, start, commit -> commit.id() > last.snapshot().id() || commit.timeMillis() > last.timeMillis());
    }

    private static long walkBack(Table table, long start, Predicate<Snapshot> isNew)
    {
        long id = start;
        while (PastCommits.of(table).find(id - 1).filter(isNew).isPresent()) {
            Cancellation.check();
            id--;
        }
        return id;
    }
}
