package dev.tidemark.cli;

import dev.tidemark.cli.demo.Plant;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.catalog.FileSystemCatalog;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.Erasures;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.NumberTable;
import dev.tidemark.writer.upkeep.Tagging;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Optional;

import static org.assertj.core.api.Assertions.assertThat;

final class TestTableReport
{
    @Tag("long")
    @Test
    void testReportOfTheDemoPlant(@TempDir Path folder)
    {
        Catalog catalog = new FileSystemCatalog(Storage.local(), folder.toString());
        // The clocks skip an hour on this day
        ZoneId zone = ZoneId.of("Europe/Berlin");
        Plant.simulate(catalog, LocalDate.of(2026, 3, 29), zone);

        StringWriter text = new StringWriter();
        new TableReport(new PrintWriter(text), zone)
                .print(catalog.findTable(new TableName("plant", "order_state")).orElseThrow(), Instant.parse("2026-03-30T21:30:00Z"), false);
        assertThat(text.toString())
                .containsPattern("Live rows +249\n")
                .containsPattern("Earliest answerable instant +2026-03-22 21:40:00 \\+01:00\n")
                .containsPattern("Gaps in the history +none\n")
                .containsPattern("Not archived yet +0 commits\n")
                .containsPattern("L5 +█+ +1 file")
                .containsPattern("◇ 2026-03-29 14:00:00 \\+02:00 .* 2026-03-29-early\n")
                .containsPattern("┆ \\d+ expired snapshots")
                .containsOnlyOnce("● 2026-");
    }

    @Test
    void testLongTimeline()
    {
        ManualClock clock = new ManualClock();
        NumberTable orders = new NumberTable(Warehouse.inMemory(), clock).create("k", "write-only=true");
        for (int commit = 1; commit <= 25; commit++) {
            orders.write(String.valueOf(commit));
        }
        orders.tag("audit");
        StringWriter text = new StringWriter();
        new TableReport(new PrintWriter(text), ZoneOffset.UTC).print(orders.table(), clock.instant(), false);

        assertThat(text.toString())
                .containsPattern("● .* 1 +APPEND\n +┆ 4 more snapshots\n +● .* 6 +APPEND\n")
                .containsPattern("◆ .* 25 +APPEND +audit\n");
    }

    @Test
    void testReportOfAnArchive()
    {
        ManualClock clock = new ManualClock();
        NumberTable orders = new NumberTable(Warehouse.inMemory(), clock)
                .create("k", "tidemark.history.retention=400d", "snapshot.num-retained.min=1", "snapshot.num-retained.max=1");
        orders.write("1");
        clock.advance(Duration.ofHours(1));
        orders.write("2");
        new Tagging(orders.table(), clock).create("audit", Optional.of(1L), Optional.empty());
        orders.table().erasures().add(new Erasures.Erasure(clock.instant().plusSeconds(1), clock.instant().plusSeconds(2)));
        StringWriter text = new StringWriter();
        new TableReport(new PrintWriter(text), ZoneOffset.UTC).print(orders.table(), clock.instant().plusSeconds(3), false);

        assertThat(text.toString())
                .containsPattern("Earliest answerable instant +2026-03-01 00:00:00 ")
                .containsPattern("Gaps in the history +1\n +2026-03-01 01:00:01 \\+00:00 to 2026-03-01 01:00:02 ")
                .containsPattern("Not archived yet +0 commits\n")
                .containsPattern("History archive +[\\d.]+kB in 2 files\n")
                .containsPattern("◇ 2026-03-01 00:00:00 \\+00:00 +1 +ARCHIVED +audit\n");
    }
}
