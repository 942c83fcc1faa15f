package dev.tidemark.format;

import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;

import java.time.Clock;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * Commits by creating a file, and leaves the reading of the clock to the last step of that.
 */
final class FileSystemCommits
        implements CommitAuthority
{
    @Override
    public Optional<Snapshot> publishStamped(Table table, Snapshot snapshot, Clock clock, BooleanSupplier stillWanted)
    {
        return stillWanted.getAsBoolean() ? table.snapshots().createStamped(snapshot, clock) : Optional.empty();
    }

    @Override
    public Optional<TableSchema> publishStamped(Table table, TableSchema schema, Map<String, String> properties, Clock clock)
    {
        return table.schemas().createStamped(schema, properties, clock);
    }
}
