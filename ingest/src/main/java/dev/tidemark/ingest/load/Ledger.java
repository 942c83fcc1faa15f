package dev.tidemark.ingest.load;

import dev.tidemark.format.Table;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.io.RewriteLimit;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.ingest.Setting;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.CommitResult;
import io.trino.spi.TrinoException;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_COMMIT_UNKNOWN;

/**
 * Keeps the position of a named load, such as its Kafka offsets, so that a restart neither skips nor repeats an event.
 * <p>
 * The position is a property of the snapshot that holds the rows, so the two commit together. Since snapshots expire, the {@link Lease} keeps a copy.
 * During a commit the copy also names the snapshot that was the latest before it.
 * Invariant: either the copy is current, or the snapshots after that one still exist. A commit from offset 100 to 250, after snapshot 7, goes:
 * <pre>
 * 1  set a consumer at snapshot 7            expiry now keeps snapshot 7 and all later ones
 * 2  save "100, commit under way after 7"    this is the note
 * 3  check the lease, commit snapshot 8      it holds the rows and "250", which a restart from here on finds
 * 4  save "250", delete the consumer         snapshot 8 may expire
 * </pre>
 * A new process takes the lease and only then reads the note, while a commit writes the note and only then checks the lease. So either the old
 * process sees that it is fenced, or the new one sees the note. The new one then commits an empty snapshot 8. If the old commit is still in flight,
 * it finds that id taken, checks the lease before it tries again, and fails.
 * <p>
 * Where the store takes only one write a second to a file, step 4 waits until the load is idle or stops. The note of the next commit
 * holds "250" too, so a busy load writes the lease and the consumer once for each commit.
 */
final class Ledger
{
    private static final String PROPERTY_PREFIX = "tidemark.ingest.";

    private final Table table;
    private final String name;
    private final Lease lease;
    private State state;
    // Whether the last commit has succeeded, while its note and its consumer are still stored
    private boolean unsettled;

    /**
     * @param snapshotId the snapshot that holds the position; 0 if there is none
     * @param underWayAfter the latest snapshot when a commit of unknown outcome began
     */
    private record State(Optional<String> position, long snapshotId, OptionalLong underWayAfter)
    {
        static final State NONE = new State(Optional.empty(), 0, OptionalLong.empty());

        static State fromJson(Map<String, ?> json)
        {
            return new State(
                    Optional.ofNullable((String) json.get("position")),
                    json.get("snapshot") instanceof Long id ? id : 0,
                    json.get("commitUnderWayAfter") instanceof Long id ? OptionalLong.of(id) : OptionalLong.empty());
        }

        Map<String, Object> toJson()
        {
            Map<String, Object> json = new LinkedHashMap<>(Map.of("snapshot", snapshotId));
            position.ifPresent(value -> json.put("position", value));
            underWayAfter.ifPresent(id -> json.put("commitUnderWayAfter", id));
            return json;
        }
    }

    Ledger(Table table, String name, Runnable commitEmptySnapshot)
    {
        this.table = table;
        this.name = name;
        this.lease = new Lease(table.storage(), directory(table), name, "table " + table);
        State saved = lease.inherited().map(State::fromJson).orElse(State.NONE);
        if (saved.underWayAfter().isPresent()) {
            commitEmptySnapshot.run();
        }
        this.state = recover(saved);
        lease.save(state.toJson());
        for (long epoch : lease.retirePredecessors()) {
            table.consumers().delete(consumer(epoch));
        }
    }

    /**
     * Whether a load of another name writes the table too.
     */
    static boolean isShared(Table table, Optional<String> name)
    {
        return table.storage().listDirectories(directory(table)).stream().anyMatch(other -> !Optional.of(FileNames.nameOf(other)).equals(name));
    }

    Optional<String> position()
    {
        return state.position();
    }

    void checkLease()
    {
        lease.check();
    }

    CommitResult commit(CommitRequest request, String position, Function<CommitRequest, CommitResult> committer)
    {
        lease.check();
        long latest = table.snapshots().latest().map(Snapshot::id).orElse(0L);
        State note = new State(state.position(), state.snapshotId(), OptionalLong.of(latest));
        // The consumer must not pass the snapshot that the stored note names
        if (unsettled) {
            lease.save(note.toJson());
            table.consumers().set(consumer(lease.epoch()), Math.max(latest, 1));
            unsettled = false;
        }
        else {
            table.consumers().set(consumer(lease.epoch()), Math.max(latest, 1));
            lease.save(note.toJson());
        }
        CommitResult result;
        try {
            result = committer.apply(request.withProperties(Map.of(PROPERTY_PREFIX + name, position)).alsoIfEmpty().onlyIf(_ -> lease.check()));
        }
        catch (Lease.FencedException e) {
            table.consumers().delete(consumer(lease.epoch()));
            throw e;
        }
        state = new State(Optional.of(position), result.snapshots().isEmpty() ? latest + 1 : result.snapshots().getFirst().id(), OptionalLong.empty());
        unsettled = true;
        if (!RewriteLimit.appliesTo(table.location())) {
            settle();
        }
        return result;
    }

    /**
     * Saves the copy of the position and lets expiry go on, if the last commit has left that undone.
     */
    void settle()
    {
        if (unsettled) {
            lease.save(state.toJson());
            unsettled = false;
            table.consumers().delete(consumer(lease.epoch()));
        }
    }

    /**
     * Deletes all that the name has left beside its snapshots, unless another process has taken it over. No commit may follow.
     */
    void delete()
    {
        unsettled = false;
        if (lease.isHeld()) {
            table.consumers().delete(consumer(lease.epoch()));
            table.storage().deleteDirectory(lease.directory());
        }
    }

    /**
     * The newest snapshot with a position outranks the copy, which also makes a rollback of the table roll the load back.
     */
    private State recover(State saved)
    {
        long latest = table.snapshots().latest().map(Snapshot::id).orElse(0L);
        long id = latest;
        for (Optional<Snapshot> snapshot = table.snapshots().find(id); snapshot.isPresent(); snapshot = table.snapshots().find(--id)) {
            String position = snapshot.get().properties().get(PROPERTY_PREFIX + name);
            if (position != null) {
                return new State(Optional.of(position), id, OptionalLong.empty());
            }
        }
        // Snapshots up to this id have expired
        if (id == 0) {
            return State.NONE;
        }
        if (saved.snapshotId() > id) {
            throw lost("the table was rolled back to before its last commit, and the commits before that have expired");
        }
        if (saved.underWayAfter().orElse(id) < id) {
            throw lost("it stopped during a commit, and the snapshots that would show the outcome have expired since its consumer was removed");
        }
        return new State(saved.position(), saved.snapshotId(), OptionalLong.empty());
    }

    private TrinoException lost(String reason)
    {
        String message = "Cannot tell where load '%s' of table %s has got to: %s. Empty the table and load it again under another %s";
        return error(PAIMON_COMMIT_UNKNOWN, message, name, table, reason, Setting.NAME);
    }

    private String consumer(long epoch)
    {
        return "tidemark-ingest-%s-%s".formatted(name, epoch);
    }

    private static String directory(Table table)
    {
        return table.branchLocation() + "/ingest";
    }
}
