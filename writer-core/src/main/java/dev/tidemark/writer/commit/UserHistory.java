package dev.tidemark.writer.commit;

import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.Timeline;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.LongStream;

/**
 * Knows the highest identifier that one commit user has committed, so that a request which is given twice applies once. For a user that may have
 * committed before, it walks back from the latest snapshot to that user's last one. Later calls read only the snapshots that are new.
 */
final class UserHistory
{
    private final Table table;
    private final String user;
    private final boolean exclusive;
    private final List<Snapshot> inDoubt = new ArrayList<>();

    private OptionalLong lastIdentifier = OptionalLong.empty();
    private Optional<Snapshot> searchedUpTo = Optional.empty();

    /**
     * @param exclusive whether the name is new, so that nobody else can have committed under it
     */
    UserHistory(Table table, String user, boolean exclusive)
    {
        this.table = table;
        this.user = user;
        this.exclusive = exclusive;
    }

    String user()
    {
        return user;
    }

    boolean isExclusive()
    {
        return exclusive;
    }

    OptionalLong lastIdentifier(Optional<Snapshot> latest)
    {
        long latestId = latest.map(Snapshot::id).orElse(0L);
        for (Snapshot snapshot : List.copyOf(inDoubt)) {
            if (snapshot.id() <= latestId) {
                Snapshot holder = new Timeline(table).commit(snapshot.id()).orElseThrow(() -> Publisher.unknown(table, snapshot, null));
                if (holder.isSameCommit(snapshot)) {
                    record(snapshot);
                }
                inDoubt.remove(snapshot);
            }
        }
        if (!exclusive) {
            // A rollback may have given the ids that were searched to other commits, so the search ends at a commit and not at an id
            Optional<Snapshot> snapshot = latest;
            while (snapshot.isPresent() && searchedUpTo.filter(snapshot.get()::isSameCommit).isEmpty() && !snapshot.get().commitUser().equals(user)) {
                snapshot = table.snapshots().find(snapshot.get().id() - 1);
            }
            snapshot.filter(found -> found.commitUser().equals(user)).ifPresent(this::record);
            searchedUpTo = latest;
        }
        return lastIdentifier;
    }

    /**
     * Whether this identifier is known to be committed, without a look at the table.
     */
    boolean hasReached(long identifier)
    {
        return lastIdentifier.isPresent() && lastIdentifier.getAsLong() >= identifier;
    }

    /**
     * A snapshot of this identifier that may or may not have been committed.
     */
    Optional<Snapshot> doubtful(long identifier)
    {
        return inDoubt.stream().filter(snapshot -> snapshot.commitIdentifier() == identifier).findFirst();
    }

    /**
     * Notes a snapshot whose commit has an unknown outcome. Whichever snapshot comes to hold its id settles that.
     */
    void doubt(Snapshot snapshot)
    {
        inDoubt.add(snapshot);
    }

    void record(Snapshot snapshot)
    {
        lastIdentifier = LongStream.concat(lastIdentifier.stream(), LongStream.of(snapshot.commitIdentifier())).max();
    }
}
