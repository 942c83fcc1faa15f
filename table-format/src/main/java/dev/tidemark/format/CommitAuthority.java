package dev.tidemark.format;

import dev.tidemark.Api;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;

import java.util.Optional;

/**
 * Decides which snapshot of a table is the latest and which of two racing commits wins. By default the file system does.
 */
@Api
public interface CommitAuthority
{
    CommitAuthority FILE_SYSTEM = new CommitAuthority() {};

    /**
     * The latest snapshot, or empty if the table's folder says which it is.
     */
    default Optional<Snapshot> latestSnapshot(Table table)
    {
        return Optional.empty();
    }

    /**
     * The commit point.
     *
     * @return false if a snapshot with this id exists. After an exception the outcome is unknown, unless its code is
     *         {@code NOT_SUPPORTED}, {@code PERMISSION_DENIED} or {@code PAIMON_COMMIT_FAILED}.
     */
    default boolean publish(Table table, Snapshot snapshot)
    {
        return table.snapshots().create(snapshot);
    }

    /**
     * Makes a schema the current one.
     *
     * @return false if a schema with this id exists
     */
    default boolean publish(Table table, TableSchema schema)
    {
        return table.schemas().create(schema);
    }

    /**
     * Tells a catalog that keeps a copy of the columns that the table has been replaced by this definition.
     */
    default void replaced(Table table, TableSchema schema) {}

    /**
     * Whether the catalog itself refuses a snapshot that does not follow the latest one. A file system cannot: an id that has expired is free again.
     */
    default boolean ordersCommits()
    {
        return versionKeeper().isPresent();
    }

    /**
     * The name of the catalog, if it keeps records of branches and snapshots that would be wrong once their files
     * were changed behind its back.
     */
    default Optional<String> versionKeeper()
    {
        return Optional.empty();
    }
}
