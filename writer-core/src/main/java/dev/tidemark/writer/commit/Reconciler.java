package dev.tidemark.writer.commit;

import dev.tidemark.Internal;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.row.BinaryRow;

import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The steps of a commit that read and write rows, which {@link Committer} itself cannot do. The committer owns whatever files these methods
 * write, and deletes those that end up unused. The methods must not delete any file that they are given.
 */
@Internal
public interface Reconciler
{
    /**
     * Makes prepared data valid on top of a snapshot that its writer may not have seen: newer than every live record of its
     * keys, and in the bucket that the table's index has for them. Called before every attempt, with the result of the last call.
     *
     * @return the same messages where nothing needs to change
     */
    List<CommitMessage> rebase(TableFiles latest, List<CommitMessage> messages);

    /**
     * Fails if an overwrite would bring in a key that a partition which stays has too.
     */
    void checkOverwrite(TableFiles latest, List<CommitMessage> messages, Predicate<BinaryRow> overwritten);

    /**
     * Compacts level 0 of some buckets away, so that its rows become visible.
     */
    List<CommitMessage> compactLevelZero(TableFiles latest, Set<BucketId> buckets);
}
