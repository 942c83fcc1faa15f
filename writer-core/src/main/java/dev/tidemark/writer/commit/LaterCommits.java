package dev.tidemark.writer.commit;

import dev.tidemark.format.Table;
import dev.tidemark.format.TablePaths;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static dev.tidemark.writer.commit.CommitFailures.whereStillThere;

/**
 * Finds out whether prepared files have been committed already, as happens when a request is given again under another commit user. For files
 * prepared on snapshot 7, with 9 the latest, it looks for their names in what 8 and 9 added. Usually there is no such snapshot to read.
 * For use by one thread.
 */
final class LaterCommits
{
    private final Table table;
    private final TablePaths paths;
    private final Set<String> names = new HashSet<>();
    private long searchedUpTo;
    private boolean complete = true;

    enum Verdict
    {
        COMMITTED,
        NOT_COMMITTED,
        /**
         * Some of the commits in between have expired.
         */
        UNKNOWN,
    }

    LaterCommits(Table table, TablePaths paths, List<CommitMessage> messages)
    {
        this.table = table;
        this.paths = paths;
        this.searchedUpTo = messages.stream().mapToLong(CommitMessage::baseSnapshotId).min().orElse(Long.MAX_VALUE);
    }

    Verdict verdict(long latestId, CommitMessage message, FileChanges part)
    {
        Set<String> wanted = part.writtenPaths(paths, message.bucket()).map(FileNames::nameOf).collect(toImmutableSet());
        if (wanted.isEmpty()) {
            return Verdict.NOT_COMMITTED;
        }
        searchUpTo(latestId);
        if (wanted.stream().anyMatch(names::contains)) {
            return Verdict.COMMITTED;
        }
        return complete ? Verdict.NOT_COMMITTED : Verdict.UNKNOWN;
    }

    private void searchUpTo(long latestId)
    {
        // Newest first, so that the search ends where expiry has got to
        long id = latestId;
        while (id > searchedUpTo && read(id)) {
            id--;
        }
        complete &= id <= searchedUpTo;
        searchedUpTo = Math.max(searchedUpTo, latestId);
    }

    private boolean read(long id)
    {
        return whereStillThere(() -> {
            Snapshot snapshot = table.snapshots().get(id);
            Stream.concat(Stream.of(snapshot.deltaManifestList()), snapshot.changelogManifestList().stream())
                    .flatMap(list -> table.manifests().entries(list).stream())
                    .forEach(entry -> names.add(entry.file().fileName()));
            // A compaction or a delete may have written nothing but an index
            if (snapshot.commitKind() != CommitKind.APPEND) {
                table.manifests().indexEntries(snapshot).forEach(index -> names.add(index.fileName()));
            }
        });
    }
}
