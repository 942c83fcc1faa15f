package dev.tidemark.writer.commit;

import dev.tidemark.format.Table;
import dev.tidemark.format.erasure.KeyErasure;
import dev.tidemark.format.io.RewriteLimit;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.io.StoreFailures;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.manifest.Manifests;
import dev.tidemark.format.schema.Schemas;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.Snapshots;
import dev.tidemark.reader.Seam;
import dev.tidemark.reader.Settling;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.archive.Step;
import io.airlift.log.Logger;
import io.trino.spi.ErrorCode;
import io.trino.spi.TrinoException;
import org.jspecify.annotations.Nullable;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_COMMIT_FAILED;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_COMMIT_UNKNOWN;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.spi.StandardErrorCode.PERMISSION_DENIED;

/**
 * Creates the snapshot file, which is the moment of commit. A snapshot counts as committed only if its id has never been used before.
 * <p>
 * Creating the file only if it is absent does not prove that. Say a writer builds snapshot 8 and stalls, while others commit 8 to 30 and expire all
 * below 21. Its file 8 can now be created, and no reader would ever see it. Expiry deletes the oldest snapshot first, so the writer looks for
 * snapshot 7 after it has created 8: if 7 is still there, the id was unused.
 * <p>
 * Each try takes its own time, as late as the commit authority can. {@link Settling} says why.
 */
final class Publisher
{
    private static final Logger log = Logger.get(Publisher.class);
    private static final int MAX_TRIES = 3;
    // A commit authority fails with these only when it has surely committed nothing
    private static final Set<ErrorCode> REFUSALS = Set.of(NOT_SUPPORTED.toErrorCode(), PERMISSION_DENIED.toErrorCode(), PAIMON_COMMIT_FAILED.toErrorCode());

    private Publisher() {}

    static boolean isUnknownOutcome(TrinoException failure)
    {
        return failure.getErrorCode().equals(PAIMON_COMMIT_UNKNOWN.toErrorCode());
    }

    /**
     * @return the snapshot with its time; empty if it is not committed and never will be. Any failure but {@code PAIMON_COMMIT_UNKNOWN} means the same.
     */
    static Optional<Snapshot> publish(TableFiles base, Snapshot snapshot, Clock clock)
    {
        Table table = base.table();
        if (!isStillThere(base)) {
            return Optional.empty();
        }
        RuntimeException failure = null;
        // An attempt whose reply is lost may yet take effect. Only taking the id, or finding it taken, settles that.
        for (int tries = 0; tries < MAX_TRIES; tries++) {
            try {
                boolean triedBefore = failure != null;
                Optional<Snapshot> created = create(base, snapshot, clock, triedBefore)
                        .or(() -> holderOf(table, snapshot, triedBefore).filter(snapshot::isSameCommit));
                Instant confirmed = clock.instant();
                if (created.isEmpty() || !extendsHistory(base, snapshot)) {
                    return Optional.empty();
                }
                warnIfLate(table, created.get(), confirmed);
                writeHint(table, snapshot);
                return created;
            }
            catch (RefusedException e) {
                throw e.refusal;
            }
            catch (RuntimeException e) {
                if (failure == null && e instanceof TrinoException known && isUnknownOutcome(known)) {
                    throw e;
                }
                failure = e;
            }
        }
        throw unknown(table, snapshot, failure);
    }

    static TrinoException unknown(Table table, Snapshot snapshot, @Nullable Throwable cause)
    {
        String message = "It is not known whether snapshot %s of table %s was committed%s. Nothing was deleted. "
                + "Look for the commit user '%s' in the table's snapshots before writing the same rows again";
        String reason = cause == null ? "" : " (" + cause.getMessage() + ")";
        return new TrinoException(PAIMON_COMMIT_UNKNOWN, message.formatted(snapshot.id(), table, reason, snapshot.commitUser()), cause);
    }

    private static Optional<Snapshot> create(TableFiles base, Snapshot snapshot, Clock clock, boolean triedBefore)
            throws RefusedException
    {
        Table table = base.table();
        try {
            // An earlier try may yet take effect, so it is too late to give up
            return table.authority().publishStamped(table, snapshot, clock, () -> triedBefore || !wasAltered(base));
        }
        catch (TrinoException e) {
            if (!triedBefore && REFUSALS.contains(e.getErrorCode())) {
                throw new RefusedException(e);
            }
            if (!triedBefore && StoreFailures.leftNoFile(e)) {
                throw new RefusedException(
                        error(PAIMON_COMMIT_FAILED, e, "Nothing was committed to table %s. %s", table, e.getRawMessage()));
            }
            throw e;
        }
    }

    // An instant has no newer schema than the commit that follows it. So a commit under the old schema would hide an ALTER from the instants between them.
    private static boolean wasAltered(TableFiles base)
    {
        Schemas schemas = base.table().schemas();
        long id = base.schema().id();
        if (!base.table().storage().exists(schemas.path(id + 1))) {
            return false;
        }
        boolean bringsSchema = schemas.awaitsCommit(id) && base.snapshot().map(Snapshot::schemaId).orElse(-1L) < id;
        return !bringsSchema && schemas.latestFor(base.snapshot()).id() > id;
    }

    // A visible snapshot cannot be given another time: readers and other writers may have it already
    private static void warnIfLate(Table table, Snapshot snapshot, Instant confirmed)
    {
        Duration delay = Duration.between(snapshot.time(), confirmed);
        if (delay.compareTo(Settling.DEFAULT_TIME) > 0) {
            String message = "Snapshot %s of table %s has the time %s, but creating it took %s ms. A query for an instant in between may have missed it. "
                    + "If the store is often this slow, raise paimon.as-of.settle-time";
            log.warn(message.formatted(snapshot.id(), table, snapshot.time(), delay.toMillis()));
        }
    }

    // A store's client may repeat a request by itself, and then be told that the file exists
    private static Optional<Snapshot> holderOf(Table table, Snapshot snapshot, boolean mayBeOurs)
    {
        Optional<Snapshot> holder = new Timeline(table).commit(snapshot.id());
        if (holder.isEmpty() && mayBeOurs) {
            throw unknown(table, snapshot, null);
        }
        return holder;
    }

    // The base snapshot may have expired, or a rollback may have deleted it. A commit on top of it would undo that rollback.
    private static boolean isStillThere(TableFiles base)
    {
        return base.snapshot()
                .map(snapshot -> base.table().snapshots().find(snapshot.id()).filter(snapshot::isSameCommit).isPresent())
                .orElseGet(() -> base.table().snapshots().latest().isEmpty());
    }

    private static boolean extendsHistory(TableFiles base, Snapshot snapshot)
    {
        Table table = base.table();
        Snapshots snapshots = table.snapshots();
        if (table.authority().ordersCommits() || (base.snapshot().isPresent() && snapshots.exists(base.snapshotId()))) {
            return true;
        }
        List<Long> ids = snapshots.ids();
        if (ids.isEmpty() || ids.getLast() == snapshot.id()) {
            return true;
        }
        List<Step> archived = archivedSteps(table, snapshot.id());
        if (archived.stream().anyMatch(step -> step.snapshot().isSameCommit(snapshot))) {
            return true;
        }
        Optional<Snapshot> next = snapshots.find(snapshot.id() + 1);
        // Only if it came after them can a snapshot have outlived its successor, or the files that an erasure has deleted
        boolean cameLate = next.isEmpty() || (KeyErasure.hasMade(next.get()) && !isKnownToBuildOn(table, next.get(), snapshot));
        if (!archived.isEmpty() || (cameLate && snapshots.exists(snapshot.id()))) {
            snapshots.delete(snapshot.id());
            return false;
        }
        if (next.isPresent() && buildsOn(table, next.get(), snapshot)) {
            return true;
        }
        throw unknown(table, snapshot, null);
    }

    // An erasure expires snapshots that are moments old, but only once the archive knows which commit has had each id
    private static List<Step> archivedSteps(Table table, long id)
    {
        return Seam.of(table)
                .filter(seam -> seam.bridge().isEmpty() && seam.nextId() > id)
                .map(seam -> seam.archive().log().stepsOf(id))
                .orElse(List.of());
    }

    private static boolean isKnownToBuildOn(Table table, Snapshot next, Snapshot snapshot)
    {
        try {
            return buildsOn(table, next, snapshot);
        }
        catch (TrinoException e) {
            if (Storage.isMissingFile(e)) {
                return false;
            }
            throw e;
        }
    }

    private static boolean buildsOn(Table table, Snapshot next, Snapshot snapshot)
    {
        Manifests manifests = table.manifests();
        return identities(manifests.liveFiles(manifests.list(next.baseManifestList()), _ -> true)).equals(identities(manifests.liveFiles(snapshot)));
    }

    // An erasure drops the embedded index from the entry of a file that it removes
    private static Set<String> identities(List<ManifestEntry> entries)
    {
        return entries.stream().map(entry -> entry.file().level() + "/" + entry.file().fileName()).collect(Collectors.toSet());
    }

    private static void writeHint(Table table, Snapshot snapshot)
    {
        // Readers look beyond the LATEST hint, so it is left stale where the store's limit on rewriting one file would delay this commit
        if (RewriteLimit.isReached(Storage.location(table.snapshots().path(snapshot.id())).sibling("LATEST").toString())) {
            return;
        }
        try {
            table.snapshots().writeLatestHint(snapshot.id());
        }
        catch (TrinoException e) {
            log.warn("Snapshot %s of table %s is committed, but readers will have to list the snapshots to find it: %s", snapshot.id(), table, e.getMessage());
        }
    }

    /**
     * The first try surely committed nothing. The same error code from a later step, or from a later try, does not mean that.
     */
    private static final class RefusedException
            extends Exception
    {
        private final TrinoException refusal;

        RefusedException(TrinoException refusal)
        {
            this.refusal = refusal;
        }
    }
}
