package dev.tidemark.writer.upkeep;

import dev.tidemark.Api;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.writer.commit.MetadataCommits;
import dev.tidemark.writer.option.PartitionTimes;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.INVALID_ARGUMENTS;
import static java.util.stream.Collectors.groupingBy;

/**
 * Drops the partitions that are older than a given age, all in one snapshot. A partition's age comes from its values, as in {@code day=2026-03-01},
 * or from its newest file, as {@code partition.expiration-strategy} says.
 */
@Api
public final class PartitionExpiry
{
    private final Table table;
    private final Clock clock;
    private final Optional<Authorship> author;

    public PartitionExpiry(Table table, Clock clock)
    {
        this(table, clock, Optional.empty());
    }

    @Internal
    public PartitionExpiry(Table table, Clock clock, Optional<Authorship> author)
    {
        this.table = table;
        this.clock = clock;
        this.author = author;
    }

    /**
     * Drops all that are due. Unlike the run after a commit, which does as Paimon does, it also reads DATE and TIMESTAMP values.
     *
     * @param age by default {@code partition.expiration-time}
     * @return the number of partitions dropped
     */
    public int expire(Optional<Duration> age)
    {
        TableSchema schema = table.schemas().latest();
        if (schema.partitionKeys().isEmpty()) {
            throw error(INVALID_ARGUMENTS, "Table %s has no partitions to expire", table);
        }
        Duration retention = age.or(() -> OptionKeys.PARTITION_EXPIRATION_TIME.get(schema))
                .orElseThrow(
                        () -> error(INVALID_ARGUMENTS, "Table %s has no 'partition.expiration-time'. Set it, or give a retention", table));
        return expire(schema, retention, true, Integer.MAX_VALUE);
    }

    void expireByOptions(TableSchema schema)
    {
        OptionKeys.PARTITION_EXPIRATION_TIME.get(schema)
                .filter(_ -> !schema.partitionKeys().isEmpty())
                .ifPresent(age -> expire(schema, age, false, OptionKeys.PARTITION_EXPIRATION_MAX_NUM.get(schema)));
    }

    private int expire(TableSchema schema, Duration age, boolean readsTemporalTypes, int limit)
    {
        LocalDateTime now = LocalDateTime.ofInstant(clock.instant(), ZoneId.systemDefault());
        PartitionTimes times = new PartitionTimes(schema, readsTemporalTypes);
        boolean byUpdate = OptionKeys.PARTITION_EXPIRATION_STRATEGY.get(schema.options(), Strategy.class) == Strategy.UPDATE_TIME;
        Set<BinaryRow> due = new HashSet<>();
        new MetadataCommits(table, clock, author).dropPartitions(files -> {
            due.clear();
            Map<BinaryRow, LocalDateTime> partitions = new HashMap<>();
            files.allFiles().stream().collect(groupingBy(ManifestEntry::partition))
                    .forEach((partition, entries) -> (byUpdate ? lastUpdate(entries) : times.of(partition)).ifPresent(time -> partitions.put(partition, time)));
            partitions.entrySet().stream()
                    .filter(partition -> Duration.between(partition.getValue(), now).compareTo(age) > 0)
                    .sorted(Map.Entry.comparingByValue())
                    .limit(limit)
                    .forEach(partition -> due.add(partition.getKey()));
            return due;
        });
        return due.size();
    }

    private static Optional<LocalDateTime> lastUpdate(List<ManifestEntry> files)
    {
        return files.stream()
                .map(entry -> entry.file().creationTime().orElse(Long.MAX_VALUE))
                .max(Long::compare)
                .map(millis -> LocalDateTime.ofInstant(Instant.ofEpochMilli(millis), ZoneOffset.UTC));
    }

    private enum Strategy
    {
        VALUES_TIME,
        UPDATE_TIME,
    }
}
