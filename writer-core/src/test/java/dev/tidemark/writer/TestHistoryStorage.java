package dev.tidemark.writer;

import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.Seeds;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.upkeep.Expiry;
import io.airlift.log.Logger;
import io.trino.filesystem.FileEntry;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Measures what it takes to keep every minute of a day: as snapshots, and as daily tags with a long-lived changelog.
 * It writes one history with all snapshots kept, and then expires them.
 */
@Tag("long")
final class TestHistoryStorage
{
    private static final Logger log = Logger.get(TestHistoryStorage.class);
    private static final int ORDERS = 100_000;
    private static final int UPDATES_PER_MINUTE = 200;
    private static final int MINUTES = 1440;

    private final ManualClock clock = new ManualClock();
    private final Random random = Seeds.random();

    @Test
    void testChangelogIsSmallerAndGivesTheSameRows(@TempDir Path directory)
    {
        NumberTable orders = new NumberTable(Warehouse.inFolder(directory), clock).create(
                "k,a,b,c,d,e,f,g",
                "primary-key=k",
                "bucket=1",
                "snapshot.time-retained=31 d",
                "changelog.time-retained=31 d",
                "tag.automatic-creation=process-time",
                "sink.process-time-zone=UTC");
        orders.write(records(IntStream.range(0, ORDERS)));
        measure("the first commit", orders, clock.instant());
        for (int minute = 0; minute < MINUTES; minute++) {
            clock.advance(Duration.ofMinutes(1));
            orders.write(records(random.ints(UPDATES_PER_MINUTE, 0, ORDERS)));
        }
        Instant furthestFromATag = clock.instant().minus(Duration.ofMinutes(70));
        List<String> rows = orders.rows(new Version.AtInstant(furthestFromATag));
        long asSnapshots = measure("all snapshots", orders, furthestFromATag);

        new Expiry(orders.table(), clock).expireOlderThan(Duration.ofHours(1));
        assertThat(TableState.resolve(orders.table(), new Version.AtInstant(furthestFromATag)).replay()).isPresent();
        assertThat(orders.rows(new Version.AtInstant(furthestFromATag)).equals(rows)).as("the rebuilt rows are the same").isTrue();
        assertThat(measure("tags and changelog", orders, furthestFromATag)).isLessThan(asSnapshots);
    }

    private static long measure(String name, NumberTable orders, Instant instant)
    {
        long cpu = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        assertThat(orders.rows(new Version.AtInstant(instant)).size()).isEqualTo(ORDERS);
        cpu = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - cpu;

        List<FileEntry> files = orders.storage().listFiles(orders.table().location());
        long data = files.stream().filter(file -> file.location().path().contains("/bucket-")).mapToLong(FileEntry::length).sum();
        long all = files.stream().mapToLong(FileEntry::length).sum();
        log.info(
                "%s: %.1f MB of data, %.1f MB of metadata, %s files; reading all rows took %s CPU ms",
                name,
                data / 1e6,
                (all - data) / 1e6,
                files.size(),
                cpu / 1_000_000);
        return all;
    }

    private String[] records(IntStream keys)
    {
        return keys.mapToObj(key -> key + "," + random.ints(7, 0, 1_000_000).mapToObj(String::valueOf).collect(joining(","))).toArray(String[]::new);
    }
}
