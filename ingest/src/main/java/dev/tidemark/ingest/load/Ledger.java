package dev.tidemark.ingest.load;

import dev.tidemark.format.Table;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.io.RewriteLimit;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.CommitResult;
import io.trino.spi.TrinoException;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_COMMIT_UNKNOWN;

/**
 * Where a named load has got to in a table.
 * <p>
 * The position is a property of the snapshot that holds the data, so the two commit together. Since snapshots expire, the
 * {@link Lease} keeps a copy. A commit goes: hold back expiry with a consumer, note "a commit after snapshot n is under way",
 * check the lease, commit, save the copy, drop the consumer. So either the copy is current, or the snapshots after n still exist and tell.
 * <p>
 * A successor takes the lease and only then reads the note, while a commit writes the note and only then checks the lease. So either
 * the old process sees that it is fenced, or the new one sees the note. It then commits an empty snapshot, which takes the id that
 * a commit in flight wants, and makes that commit check the lease again.
 * <p>
 * Where the store takes only one write a second to a file, the last two steps wait until the load is idle or stops. The note of the next commit
 * holds the copy too, so a busy load writes the lease and the consumer once for each commit.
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
        return new TrinoException(
                PAIMON_COMMIT_UNKNOWN,
                "Cannot tell where load '%s' of table %s has got to: %s. Empty the table and load it again under another --name"
                        .formatted(name, table, reason));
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
