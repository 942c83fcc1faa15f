package dev.tidemark.writer.upkeep;

import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;

/**
 * What a table's options ask of every writer after it commits. For use by one thread, beside any number of others.
 */
public final class Upkeep
{
    private final Table table;
    private final Clock clock;
    private Instant nextPartitionCheck = Instant.MIN;

    public Upkeep(Table table, Clock clock)
    {
        this.table = table;
        this.clock = clock;
    }

    /**
     * Automatic tags, then the expiry of tags, partitions, consumers, snapshots and changelog. Nothing under {@code write-only}.
     */
    public void afterCommit()
    {
        TableSchema schema = table.schemas().latest();
        if (schema.options().getBoolean("write-only", false)) {
            return;
        }
        new Tagging(table, clock).maintain();
        if (!clock.instant().isBefore(nextPartitionCheck)) {
            new PartitionExpiry(table, clock).expireByOptions(schema);
            nextPartitionCheck = clock.instant().plus(schema.options().getDuration("partition.expiration-check-interval", Duration.ofHours(1)));
        }
        new Expiry(table, clock).expire();
    }
}
