package dev.tidemark.writer.upkeep;

import dev.tidemark.Api;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Schemas;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.writer.option.WriterDuties;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;

/**
 * Makes the automatic tags and runs the expiries that a table's options ask for after each commit. For use by one thread; other
 * writers may run theirs meanwhile.
 */
@Api
public final class Upkeep
{
    /**
     * A replacement or a rescale writes its schema just before its snapshot. If the snapshot is still missing after this long, its writer has died.
     */
    public static final Duration ABANDONED_AFTER = Duration.ofMinutes(15);

    private final Table table;
    private final Clock clock;
    private Instant nextPartitionCheck = Instant.MIN;

    public Upkeep(Table table, Clock clock)
    {
        this.table = table;
        this.clock = clock;
    }

    /**
     * Automatic tags, then the expiry of tags, partitions, consumers, snapshots and changelog. None of it under {@code write-only}.
     */
    public void afterCommit()
    {
        TableSchema schema = table.schemas().latest();
        supersedeAbandoned(schema);
        if (!new WriterDuties(schema).maintainsTable()) {
            return;
        }
        new Tagging(table, clock).maintain();
        if (!clock.instant().isBefore(nextPartitionCheck)) {
            new PartitionExpiry(table, clock).expireByOptions(schema);
            nextPartitionCheck = clock.instant().plus(OptionKeys.PARTITION_EXPIRATION_CHECK_INTERVAL.get(schema));
        }
        new Expiry(table, clock).expire();
    }

    // Paimon takes the newest schema file, even that of a replacement or a rescale whose process died before its commit
    private void supersedeAbandoned(TableSchema inForce)
    {
        Schemas schemas = table.schemas();
        if (!table.storage().exists(schemas.path(inForce.id() + 1))) {
            return;
        }
        TableSchema newest = schemas.get(schemas.ids().getLast());
        boolean old = clock.millis() - newest.timeMillis() > ABANDONED_AFTER.toMillis();
        if (old && !schemas.isImmediate(newest.id()) && schemas.latest().id() == inForce.id()) {
            schemas.createRestored(inForce.restoredAfter(newest, clock.millis()), inForce.id());
        }
    }
}
