package dev.tidemark.reader.lineage;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Snapshot;

import java.util.Optional;

/**
 * Finds the past commits of one branch by id. Time travel, key versions and incremental reads all ask here,
 * so a new place that keeps history is one more implementation.
 */
@Internal
public interface PastCommits
{
    /**
     * Those that Paimon's own folders hold: snapshots and, before them, the records of the long-lived changelog.
     */
    static PastCommits of(Table table)
    {
        return new PastCommits()
        {
            @Override
            public Optional<Snapshot> findReadable(long id)
            {
                return table.snapshots().find(id);
            }

            @Override
            public Optional<Snapshot> find(long id)
            {
                // Expiry writes the record before it deletes the snapshot
                return findReadable(id).or(() -> table.changelogs().find(id));
            }
        };
    }

    /**
     * A commit whose whole state is kept.
     */
    Optional<Snapshot> findReadable(long id);

    /**
     * A commit that is known at all: perhaps only its time and its changes are kept.
     */
    Optional<Snapshot> find(long id);
}
