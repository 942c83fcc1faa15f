package dev.tidemark.writer.commit;

import dev.tidemark.format.manifest.BucketId;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Sorts out the prepared compactions that another commit has overtaken.
 */
final class StaleCompactions
{
    private StaleCompactions() {}

    /**
     * The messages whose compactions can be committed together on a snapshot.
     *
     * @param dropped told of each of the others
     */
    static List<CommitMessage> drop(TableFiles base, List<CommitMessage> messages, Consumer<CommitMessage> dropped)
    {
        base.load(messages.stream().map(message -> message.bucket().partition()).toList());
        Map<BucketId, List<CommitMessage>> accepted = new LinkedHashMap<>();
        for (CommitMessage message : messages) {
            List<CommitMessage> ofBucket = accepted.computeIfAbsent(message.bucket(), _ -> new ArrayList<>());
            ofBucket.add(message);
            if (!fitTogether(base, ofBucket) || !Conflicts.compactionHolds(base, message)) {
                ofBucket.removeLast();
                dropped.accept(message);
            }
        }
        return accepted.values().stream().flatMap(List::stream).toList();
    }

    // In a table with a key, one compaction changes the levels that the other relies on
    private static boolean fitTogether(TableFiles base, List<CommitMessage> ofBucket)
    {
        return ofBucket.size() == 1 || (!base.schema().hasPrimaryKey() && Conflicts.find(base, Delta.of(ofBucket, CommitMessage::compaction)).isEmpty());
    }
}
