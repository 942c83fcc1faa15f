package dev.tidemark.writer.commit;

import dev.tidemark.format.Table;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.IndexEntry;
import dev.tidemark.format.manifest.Manifests;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * Sorts out the prepared compactions that another commit has overtaken, and deletes what they wrote.
 */
final class StaleCompactions
{
    private StaleCompactions() {}

    /**
     * The messages whose compactions can be committed together on a snapshot.
     *
     * @param dropped told of each of the others
     */
    static List<CommitMessage> drop(TableFiles base, List<CommitMessage> messages, Consumer<BucketId> dropped)
    {
        base.load(messages.stream().map(message -> message.bucket().partition()).toList());
        Map<BucketId, List<CommitMessage>> accepted = new LinkedHashMap<>();
        for (CommitMessage message : messages) {
            List<CommitMessage> ofBucket = accepted.computeIfAbsent(message.bucket(), _ -> new ArrayList<>());
            ofBucket.add(message);
            if (!fitTogether(base, ofBucket) || !Conflicts.compactionHolds(base, message)) {
                ofBucket.removeLast();
                dropped.accept(message.bucket());
                deleteOutput(base, message);
            }
        }
        return accepted.values().stream().flatMap(List::stream).toList();
    }

    // In a table with a key, one compaction changes the levels that the other relies on
    private static boolean fitTogether(TableFiles base, List<CommitMessage> ofBucket)
    {
        return ofBucket.size() == 1 || (!base.schema().hasPrimaryKey() && Conflicts.find(base, Delta.of(ofBucket, CommitMessage::compaction)).isEmpty());
    }

    // A compaction that is given a second time is stale because it has been committed, and then its files are in use
    private static void deleteOutput(TableFiles base, CommitMessage message)
    {
        Table table = base.table();
        List<String> paths = message.compaction().writtenPaths(table.paths(base.schema()), message.bucket()).toList();
        Set<String> names = paths.stream().map(FileNames::nameOf).collect(toImmutableSet());
        boolean neverCommitted = LongStream.rangeClosed(message.baseSnapshotId() + 1, base.snapshotId()).allMatch(id -> table.snapshots().find(id)
                .filter(snapshot -> snapshot.commitKind() != CommitKind.COMPACT || fileNames(table.manifests(), snapshot).noneMatch(names::contains))
                .isPresent());
        if (neverCommitted) {
            table.storage().deleteUnused(paths);
        }
    }

    private static Stream<String> fileNames(Manifests manifests, Snapshot snapshot)
    {
        return Stream.concat(
                Stream.concat(Stream.of(snapshot.deltaManifestList()), snapshot.changelogManifestList().stream())
                        .flatMap(list -> manifests.entries(list).stream())
                        .map(entry -> entry.file().fileName()),
                manifests.indexEntries(snapshot).stream().map(IndexEntry::fileName));
    }
}
