package dev.tidemark.reader.changes;

import dev.tidemark.Api;
import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Erasures;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.Tag;
import dev.tidemark.reader.MergeCache;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.Version;
import io.trino.spi.TrinoException;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_SNAPSHOT_EXPIRED;

/**
 * The changes of a table, one commit at a time, with no commit left out. For use by one thread.
 * <p>
 * Under a consumer id the stream resumes where it was last {@linkplain #acknowledge acknowledged}, and expiry keeps what it has not read.
 * A commit's difference needs the snapshot before it, which Paimon's consumer lets go, so a second consumer, {@code <id>.base}, holds that one.
 */
@Api
public final class ChangeStream
{
    private static final String BASE_SUFFIX = ".base";
    private static final Duration COMPACTION_WAIT = Duration.ofSeconds(5);

    private final Table table;
    private final Optional<String> consumer;
    private final SplitReader reader = new SplitReader(new MergeCache(32L << 20));
    private Optional<Snapshot> last;
    private boolean owesState;
    private long next;

    /**
     * @param start applies unless the consumer already has a position
     */
    public ChangeStream(Table table, Start start, Optional<String> consumer)
    {
        this.table = table;
        this.consumer = consumer;
        Timeline timeline = new Timeline(table);
        Optional<Snapshot> latest = TableState.resolve(table, Version.LATEST).snapshot();
        long afterLatest = latest.map(Snapshot::id).orElse(0L) + 1;
        Optional<Long> resumed = consumer.flatMap(table.consumers()::nextSnapshot);
        this.next = resumed.orElseGet(() -> switch (start) {
            case Start.Latest _, Start.Full _ -> afterLatest;
            case Start.AtSnapshot(long id) -> id;
            case Start.AfterTag(String name) -> table.tags().find(name).orElseThrow(() -> timeline.noSuchTag(name)).snapshot().id() + 1;
            case Start.AfterInstant(Instant instant) -> timeline.lastIdAt(instant) + 1;
        });
        if (next != afterLatest && timeline.commit(next).isEmpty()) {
            throw timeline.noSuchSnapshot(next);
        }
        if (resumed.isPresent() && wasRolledBack(consumer.orElseThrow(), timeline.commit(next - 1))) {
            throw rolledBack();
        }
        this.last = next == afterLatest ? latest : table.snapshots().find(next - 1).or(() -> timeline.tagOf(next - 1).map(Tag::snapshot));
        this.owesState = resumed.isEmpty() && start instanceof Start.Full && latest.isPresent();
        acknowledge();
    }

    /**
     * The changes of the next commit, if it has been made. A commit may have none.
     */
    public Optional<Changes> poll()
    {
        if (owesState) {
            owesState = false;
            return Optional.of(Changes.ofState(table, reader, last.orElseThrow()));
        }
        Timeline timeline = new Timeline(table);
        long latest = table.snapshots().latest().map(Snapshot::id).orElse(0L);
        boolean replaced = last.flatMap(seen -> table.snapshots().find(seen.id()).map(now -> !now.isSameCommit(seen))).orElse(false);
        if (latest < next - 1 || replaced) {
            throw rolledBack();
        }
        if (latest < next) {
            return Optional.empty();
        }
        Snapshot commit = timeline.commit(next).orElseThrow(() -> timeline.noSuchSnapshot(next));
        Changes changes = Changes.ofCommit(table, reader, last, commit);
        // On its own, such an overwrite would show its old rows going and not yet its new ones
        if (commit.commitKind() == CommitKind.OVERWRITE && changes.awaitsCompaction()) {
            Optional<Snapshot> following = table.snapshots().find(next + 1);
            if (following.isEmpty() && Duration.between(commit.time(), Instant.now()).abs().compareTo(COMPACTION_WAIT) < 0) {
                return Optional.empty();
            }
            if (following.isPresent() && following.get().commitKind() == CommitKind.COMPACT) {
                changes = changes.through(following.get());
            }
        }
        last = Optional.of(changes.snapshot());
        next = changes.snapshot().id() + 1;
        return Optional.of(changes);
    }

    // A consumer's position is only an id. The commit that now holds it cannot have been read if it followed a rollback that followed the position.
    private boolean wasRolledBack(String id, Optional<Snapshot> lastRead)
    {
        List<Erasures.Erasure> erasures = table.erasures().all();
        if (erasures.isEmpty() || lastRead.isEmpty()) {
            return false;
        }
        return table.consumers().all().stream()
                .filter(position -> position.consumerId().equals(id))
                // Object stores round the time of a file down to a second
                .map(position -> position.lastModified().getNano() == 0 ? position.lastModified().plusSeconds(1) : position.lastModified())
                .anyMatch(saved -> erasures.stream().anyMatch(erasure -> erasure.until().isAfter(saved) && !lastRead.get().time().isBefore(erasure.until())));
    }

    private TrinoException rolledBack()
    {
        return new TrinoException(
                PAIMON_SNAPSHOT_EXPIRED,
                "Table %s was rolled back or replaced after snapshot %s had been read. Start again from its full state".formatted(table, next - 1));
    }

    /**
     * The commit whose changes the stream has reached; empty if that is not known or there is none.
     */
    public Optional<Snapshot> reached()
    {
        return owesState ? Optional.empty() : last;
    }

    /**
     * Whether everything up to a snapshot has been returned.
     */
    public boolean hasPassed(long snapshotId)
    {
        return !owesState && next > snapshotId;
    }

    /**
     * Records that everything returned so far has been dealt with. Under {@code consumer.expiration-time}, call it now and then while idle too.
     */
    public void acknowledge()
    {
        consumer.ifPresent(id -> {
            if (!owesState) {
                table.consumers().set(id, next);
            }
            table.consumers().set(id + BASE_SUFFIX, Math.max(next - 1, 1));
        });
    }
}
