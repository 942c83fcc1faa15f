package dev.tidemark.writer.erase;

import dev.tidemark.format.Table;
import dev.tidemark.format.io.ConcurrentReads;
import dev.tidemark.format.io.WriterIds;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.Snapshots;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.ErasingCommits;

import java.time.Clock;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;

/**
 * Ends the snapshots and changelog records from before an erasure, whatever the table's options would keep.
 */
final class OldVersions
{
    private OldVersions() {}

    /**
     * Makes sure that the last commit of each streaming writer is still known afterwards.
     */
    static void keepWriters(Table table, Clock clock, Snapshot firstKept)
    {
        Map<String, Snapshot> lastOfUser = new LinkedHashMap<>();
        ConcurrentReads.map(before(table.snapshots(), firstKept).stream(), table.snapshots()::find)
                .flatMap(Optional::stream)
                // Tidemark's loads name an author, and keep their positions in files of their own
                .filter(commit -> commit.commitIdentifier() != CommitRequest.BATCH && Authorship.in(commit.properties()).isEmpty())
                .forEachOrdered(commit -> lastOfUser.put(commit.commitUser(), commit));
        lastOfUser.values().forEach(last -> new ErasingCommits(table, clock).repeatUser(last, firstKept.id()));
    }

    /**
     * Paimon takes a snapshot's id if its file is absent. A commit that began before the last snapshot to delete, and ends after the deletion,
     * would be lost without an error. So if another engine writes the table, this waits until that snapshot is older than a commit takes.
     */
    static void awaitOtherEngines(Table table, Clock clock, Snapshot firstKept, Duration commitTime)
    {
        Snapshots snapshots = table.snapshots();
        Duration age = snapshots.find(firstKept.id() - 1).map(last -> Duration.between(last.time(), clock.instant())).orElse(commitTime);
        if (age.compareTo(commitTime) < 0 && before(snapshots, firstKept).reversed().stream()
                .flatMap(id -> snapshots.find(id).stream())
                .anyMatch(commit -> !WriterIds.isIn(commit.deltaManifestList().fileName()))) {
            new Patience(age.isNegative() ? commitTime : commitTime.minus(age)).waitOut();
        }
    }

    /**
     * Deletes their own files, oldest first, and leaves what they refer to as orphans.
     */
    static void deleteBefore(Table table, Snapshot firstKept)
    {
        Snapshots snapshots = table.snapshots();
        long latestId = snapshots.latest().map(Snapshot::id).orElse(0L);
        if (latestId < firstKept.id() || snapshots.find(firstKept.id()).filter(holder -> !holder.isSameCommit(firstKept)).isPresent()) {
            throw error(TRANSACTION_CONFLICT, "Table %s was rolled back meanwhile", table);
        }
        deleteRecordsBefore(table, firstKept);
        before(snapshots, firstKept).forEach(snapshots::delete);
        snapshots.earliest().ifPresent(earliest -> snapshots.writeEarliestHint(earliest.id()));
        // Another expiry may just have turned one of the snapshots into a record
        deleteRecordsBefore(table, firstKept);
    }

    static boolean areGone(Table table, Snapshot firstKept)
    {
        return before(table.snapshots(), firstKept).isEmpty() && before(table.changelogs(), firstKept).isEmpty();
    }

    private static void deleteRecordsBefore(Table table, Snapshot firstKept)
    {
        Snapshots records = table.changelogs();
        List<Long> ids = records.ids();
        if (!ids.isEmpty() && ids.getLast() < firstKept.id()) {
            // Paimon believes this hint even if its record is gone
            records.writeLatestHint(-1);
        }
        ids.stream().filter(id -> id < firstKept.id()).forEach(records::delete);
    }

    private static List<Long> before(Snapshots versions, Snapshot firstKept)
    {
        return versions.ids().stream().filter(id -> id < firstKept.id()).toList();
    }
}
