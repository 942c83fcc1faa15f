package dev.tidemark.writer.erase;

import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Consumers;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.StateCopy;
import dev.tidemark.reader.archive.Archive;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.INVALID_ARGUMENTS;
import static java.util.stream.Collectors.joining;

/**
 * The tags, branches and consumers that keep the snapshots before some id.
 */
record Holders(Table table, long firstKeptId)
{
    private static final int MAX_NAMES = 20;
    private static final String TAG_ADVICE = "Note them from $tags, turn tag_automatic_creation off if it is on, and run delete_tag. "
            + "After the erasure, create_tag makes them again from the history archive, if archive_history ran before they were deleted";

    /**
     * Fails, naming them, if there are any.
     */
    void checkNone(Patience patience)
    {
        // A running load has a consumer during each of its commits, and a running reader is about to move on
        List<String> tags = tags();
        List<String> branches = branches();
        check(tags, branches, tags.isEmpty() && branches.isEmpty() ? patience.await(this::consumers) : consumers());
    }

    /**
     * Unlike a consumer, these keep their files even once their snapshot is gone.
     */
    void checkNoTagOrBranch()
    {
        check(tags(), branches(), List.of());
    }

    private void check(List<String> tags, List<String> branches, List<String> consumers)
    {
        String holders = Stream.of(
                        describe("Tags", tags, TAG_ADVICE),
                        describe("Branches", branches, "Drop them"),
                        describe("Consumers", consumers, "Let them read to the end, or delete their files in the table's folder 'consumer'"))
                .flatMap(Optional::stream)
                .collect(joining(". "));
        if (!holders.isEmpty()) {
            throw error(INVALID_ARGUMENTS, "Cannot erase from table %s while its older snapshots are held. %s", table, holders);
        }
    }

    private List<String> tags()
    {
        return table.tags().all().stream()
                .filter(tag -> tag.snapshot().id() < firstKeptId || !isKept(tag.snapshot()))
                .map(tag -> "'%s' (snapshot %s)".formatted(tag.name(), StateCopy.shownId(tag.snapshot())))
                .toList();
    }

    // A tag can have outlived a rollback, and then its id says nothing
    private boolean isKept(Snapshot snapshot)
    {
        return table.snapshots().find(snapshot.id()).filter(snapshot::isSameCommit).isPresent();
    }

    private List<String> branches()
    {
        return table.branches().names().stream().map(name -> "'" + name + "'").toList();
    }

    // The erasure's commit has no changes, so a stream that is about to read it does not need the snapshot before
    private List<String> consumers()
    {
        List<Consumers.Position> all = table.consumers().all();
        Set<String> needless = all.stream()
                .filter(consumer -> consumer.nextSnapshot() >= firstKeptId)
                .map(consumer -> Consumers.baseOf(consumer.consumerId()))
                .collect(toImmutableSet());
        return all.stream()
                .filter(consumer -> consumer.nextSnapshot() < firstKeptId)
                .filter(consumer -> !consumer.consumerId().equals(Archive.CONSUMER) && !needless.contains(consumer.consumerId()))
                .map(consumer -> "'%s' (at snapshot %s)".formatted(consumer.consumerId(), consumer.nextSnapshot()))
                .toList();
    }

    private static Optional<String> describe(String kind, List<String> names, String wayOut)
    {
        String more = names.size() > MAX_NAMES ? " and %s more".formatted(names.size() - MAX_NAMES) : "";
        String listed = names.stream().limit(MAX_NAMES).collect(joining(", "));
        return names.isEmpty() ? Optional.empty() : Optional.of("%s: %s%s. %s".formatted(kind, listed, more, wayOut));
    }
}
