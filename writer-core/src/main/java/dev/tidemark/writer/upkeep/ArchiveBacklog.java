package dev.tidemark.writer.upkeep;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.Snapshots;
import dev.tidemark.reader.Seam;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.writer.archive.Archiver;

import java.time.Clock;
import java.time.Instant;
import java.util.Optional;

/**
 * What waits for the archiver of a table whose history is being recorded. It reads no data.
 *
 * @param since the time of the oldest commit that is not archived
 * @param holdsExpiry whether the table's options would expire a snapshot, if the archive did not need it
 * @param needsUpkeep whether the archive has yet to be started or trimmed, or to record a gap or a rollback
 */
@Internal
public record ArchiveBacklog(Optional<Instant> since, boolean holdsExpiry, boolean needsUpkeep)
{
    public static ArchiveBacklog of(Table table, TableSchema schema, Clock clock)
    {
        Snapshots snapshots = table.snapshots();
        Optional<Snapshot> latest = snapshots.latest();
        if (latest.isEmpty()) {
            return new ArchiveBacklog(Optional.empty(), false, false);
        }
        Optional<Seam> seam = Seam.of(table);
        Optional<Snapshot> next = seam.isPresent() ? snapshots.find(seam.get().nextId()) : snapshots.earliest();
        long needed = seam.map(Seam::firstNeeded).or(() -> next.map(Snapshot::id)).orElse(1L);
        long firstKept = RetentionRules.ofSnapshots(schema.options()).firstKept(needed, latest.get().id(), needed + 1, clock.instant(), snapshots::find);
        boolean needsUpkeep = seam.isEmpty()
                || seam.get().bridge().isPresent()
                || Archive.retention(table, schema).filter(retention -> new Archiver(table, clock).isTrimDue(seam.get().archive(), retention)).isPresent();
        return new ArchiveBacklog(next.map(Snapshot::time), firstKept > needed, needsUpkeep);
    }
}
