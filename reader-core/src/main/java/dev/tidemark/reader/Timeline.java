package dev.tidemark.reader;

import com.google.common.base.Suppliers;
import com.google.common.primitives.Longs;
import dev.tidemark.Api;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.io.ConcurrentReads;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.Erasures;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.StateCopy;
import dev.tidemark.format.snapshot.Tag;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.lineage.PastCommits;
import dev.tidemark.reader.lineage.TimeSearch;
import dev.tidemark.reader.lineage.UnfinishedRollback;
import io.trino.spi.TrinoException;

import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_VERSION_NOT_FOUND;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

/**
 * The commits of a branch that are still known: its snapshots and, before them, the records of its long-lived changelog.
 * <p>
 * The commit in force at an instant is the one with the <em>highest id</em> whose time is not later. Committers' clocks
 * need not agree, so that cannot be found by bisection; but it depends only on later commits, so expiry never changes an
 * answer. The search walks back from the latest commit, and skips those that a stored summary rules out ({@link TimeSearch}).
 * Among commits that have none, the least time of each block of ids is cached under the identity of the block's last commit,
 * which a rollback that reuses ids cannot share.
 */
@Api
public final class Timeline
{
    private static final int BLOCK = 128;
    // A summary may be just a few commits further down
    private static final int STEPS_BEFORE_BLOCKS = 8;
    private static final int MAX_LISTED_TAGS = 10;

    private final Table table;
    private final Supplier<List<Tag>> tags;

    public Timeline(Table table)
    {
        this.table = table;
        this.tags = Suppliers.memoize(() -> table.tags().allCached());
    }

    /**
     * A snapshot, or the record of it that the changelog keeps.
     */
    public Optional<Snapshot> commit(long id)
    {
        return PastCommits.of(table).find(id);
    }

    @Internal
    public Optional<Snapshot> commitOrTag(long id)
    {
        return commit(id).or(() -> tagOf(id).map(Tag::snapshot));
    }

    /**
     * The commits with ids in {@code (after, last]}, or an error if one is no longer known.
     */
    public Stream<Snapshot> commits(long after, long last)
    {
        return ConcurrentReads.map(LongStream.rangeClosed(after + 1, last).boxed(), id -> commit(id).orElseThrow(() -> noSuchSnapshot(id)));
    }

    /**
     * The commit in force at an instant. Its snapshot may have expired.
     *
     * @return empty if the instant is before the first commit of the table
     * @throws TrinoException if the commits of that time are no longer known
     */
    public Optional<Snapshot> commitAt(Instant instant)
    {
        checkNotErased(instant, table.erasures().all());
        return commitAt(instant, 1);
    }

    void checkNotErased(Instant instant, List<Erasures.Erasure> erasures)
    {
        if (erasures.stream().anyMatch(erasure -> erasure.contains(instant))) {
            throw unknownInstant(instant, "the commits of that time were rolled back");
        }
    }

    /**
     * The same among the commits from an id on, whatever a rollback has erased.
     */
    Optional<Snapshot> commitAt(Instant instant, long firstId)
    {
        Optional<Snapshot> latest = table.snapshots().latest();
        TimeSearch search = new TimeSearch(table, Instant.MIN, instant);
        // The search does not step over commits that are no longer known, though a summary may tell of them
        Supplier<Long> firstKnown = Suppliers.memoize(() -> table.changelogs().earliest().or(table.snapshots()::earliest).map(Snapshot::id).orElse(1L));
        long id = latest.map(Snapshot::id).orElse(0L);
        int singleSteps = 0;
        while (id >= firstId) {
            long current = id;
            Cancellation.check();
            Snapshot commit = (id == latest.orElseThrow().id() ? latest : search.commit(id))
                    .or(() -> tagOf(current).map(Tag::snapshot))
                    .or(() -> belowRollback(current, instant))
                    .orElseThrow(() -> unknownInstant(instant, "the snapshots of that time have expired"));
            if (!commit.time().isAfter(instant)) {
                return Optional.of(commit).filter(_ -> commit.id() >= firstId);
            }
            id = commit.id() > firstId ? search.nextBelow(commit) : commit.id() - 1;
            if (id < commit.id() - 1) {
                id = Math.clamp(firstKnown.get() - 1, id, commit.id() - 1);
                singleSteps = 0;
            }
            else if (++singleSteps > STEPS_BEFORE_BLOCKS && commit.id() % BLOCK == 0 && commit.id() - BLOCK >= firstId - 1) {
                id = leastTimeOfBlock(commit).isAfter(instant) ? commit.id() - BLOCK : id;
            }
        }
        return Optional.empty();
    }

    /**
     * The id of the commit in force at an instant; 0 before the first.
     */
    public long lastIdAt(Instant instant)
    {
        return commitAt(instant).map(Snapshot::id).orElse(0L);
    }

    /**
     * Whether the files of a commit's state are kept, by its snapshot or by a tag.
     */
    public boolean isReadable(Snapshot commit)
    {
        return table.snapshots().exists(commit.id()) || tags().stream().anyMatch(tag -> tag.snapshot().isSameCommit(commit));
    }

    public List<Tag> tags()
    {
        return tags.get();
    }

    public Optional<Tag> tagOf(long snapshotId)
    {
        return tags().stream().filter(tag -> tag.snapshot().id() == snapshotId && !StateCopy.isCopy(tag.snapshot())).findFirst();
    }

    public TrinoException noSuchSnapshot(long id)
    {
        Optional<Snapshot> earliest = table.snapshots().earliest();
        Optional<Snapshot> latest = table.snapshots().latest();
        if (earliest.isPresent() && latest.isPresent() && earliest.get().id() < id && id < latest.get().id()) {
            return Storage.missing(table.snapshots().path(id), null);
        }
        String reason = earliest.filter(first -> id > 0 && id < first.id()).isPresent() ? describeExpiry(id) : "does not exist";
        String holder = tags().stream()
                .filter(tag -> StateCopy.shownId(tag.snapshot()) == id)
                .map(tag -> " Tag '%s' still holds it.".formatted(tag.name()))
                .findFirst()
                .orElse("");
        return error(PAIMON_VERSION_NOT_FOUND, "Snapshot %s of table %s %s.%s %s %s", id, table, reason, holder, describeSnapshots(), describeTags());
    }

    public TrinoException noSuchTag(String name)
    {
        String hint = Longs.tryParse(name) == null ? "" : " (a snapshot id is written without quotes)";
        return error(PAIMON_VERSION_NOT_FOUND, "Tag '%s' of table %s does not exist%s. %s %s", name, table, hint, describeTags(), describeSnapshots());
    }

    public TrinoException beforeFirstCommit(Instant instant)
    {
        return noSnapshotYet(instant, "it is before the first commit");
    }

    TrinoException beforeCreation(Instant instant)
    {
        return noSnapshotYet(instant, "it is before the first commit, and the table is not known to have existed then");
    }

    private TrinoException noSnapshotYet(Instant instant, String reason)
    {
        return new TrinoException(PAIMON_VERSION_NOT_FOUND, "No snapshot of table %s exists for %s: %s. %s %s"
                .formatted(table, instant, reason, describeEarliest(), describeTags()));
    }

    public TrinoException unknownInstant(Instant instant, String reason)
    {
        Comparator<Tag> byTime = comparing(tag -> tag.snapshot().time());
        String nearest = Stream.of(
                        tags().stream().filter(tag -> !tag.snapshot().time().isAfter(instant)).max(byTime),
                        tags().stream().filter(tag -> tag.snapshot().time().isAfter(instant)).min(byTime))
                .flatMap(Optional::stream)
                .map(tag -> "'%s' (%s)".formatted(tag.name(), tag.snapshot().time()))
                .collect(joining(" and "));
        String kept = describeEarliest() + " " + (nearest.isEmpty() ? "It has no tags." : "The nearest tags are %s.".formatted(nearest));
        boolean inGap = Archive.open(table).flatMap(Archive::firstKnown).filter(first -> first.time().isBefore(instant)).isPresent();
        String advice = inGap && Archive.retention(table, table.schemas().latest()).isPresent()
                ? "The table's $health lists its gaps"
                : "To keep more history, set the table property history_retention, or raise it";
        return error(PAIMON_VERSION_NOT_FOUND, "No snapshot of table %s is known for %s: %s. %s %s", table, instant, reason, kept, advice);
    }

    // The target of a rollback that has deleted this id and is not finished, if all that it has deleted came after the instant
    private Optional<Snapshot> belowRollback(long id, Instant instant)
    {
        return UnfinishedRollback.all(table).stream()
                .filter(rollback -> rollback.targetId() < id && instant.isBefore(rollback.erasedFrom()))
                .map(UnfinishedRollback::targetId)
                .min(Comparator.naturalOrder())
                .flatMap(this::commit);
    }

    // A commit that is not known counts as the least possible time, so that the walk does not step over it
    private Instant leastTimeOfBlock(Snapshot last)
    {
        String key = table.branchLocation() + "#times#" + last.id() + "#" + last.deltaManifestList().fileName();
        Stream<Long> ids = LongStream.rangeClosed(last.id() - BLOCK + 1, last.id()).boxed();
        Supplier<Instant> loader = () -> Collections.min(ConcurrentReads.map(ids, id -> commit(id).map(Snapshot::time).orElse(Instant.MIN)).toList());
        return table.storage().cache().get(key, loader, _ -> 64);
    }

    private String describeExpiry(long id)
    {
        if (Archive.open(table).filter(archive -> !archive.log().stepsOf(id).isEmpty()).isPresent()) {
            return "has expired, and this needs its files. The history archive has only its rows: "
                    + "read them with FOR VERSION AS OF, table_diff or $changes, or bring them back with restore";
        }
        return Archive.retention(table, table.schemas().latest()).isPresent()
                ? "has expired, and is from before the history archive or from a gap in it"
                : "has expired (the table property history_retention would keep more)";
    }

    private String describeEarliest()
    {
        return RebuildRules.earliestInstant(table, table.schemas().latest())
                .map("The earliest instant that is kept is %s."::formatted)
                .orElse("The table has no snapshots.");
    }

    private String describeSnapshots()
    {
        return table.snapshots().earliest()
                .flatMap(first -> table.snapshots().latest().map(last -> "Snapshots %s (%s) to %s (%s) exist."
                        .formatted(first.id(), first.time(), last.id(), last.time())))
                .orElse("The table has no snapshots.") + describeArchive();
    }

    private String describeArchive()
    {
        return Archive.open(table).flatMap(Archive::firstKnown)
                .map(first -> " The history archive starts at snapshot %s (%s).".formatted(first.snapshot().id(), first.time()))
                .orElse("");
    }

    private String describeTags()
    {
        List<Tag> all = tags();
        if (all.isEmpty()) {
            return "It has no tags.";
        }
        String names = all.reversed().stream().limit(MAX_LISTED_TAGS).map(tag -> "'" + tag.name() + "'").collect(joining(", "));
        return "Its tags are %s%s.".formatted(names, all.size() > MAX_LISTED_TAGS ? " and %s older ones".formatted(all.size() - MAX_LISTED_TAGS) : "");
    }
}
