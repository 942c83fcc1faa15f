package dev.tidemark.cli;

import dev.tidemark.cli.demo.Plant;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.catalog.FileSystemCatalog;
import dev.tidemark.format.io.Storage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;

import static org.assertj.core.api.Assertions.assertThat;

final class TestTableReport
{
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
                .containsPattern("Live rows +33\n")
                .containsPattern("Earliest answerable instant +2026-03-29 00:00:00 \\+01:00\n")
                .containsPattern("L5 +█+ +1 file")
                .containsPattern("◆ 2026-03-29 14:00:00 \\+02:00 .* 2026-03-29-early\n")
                .containsPattern("┆ \\d+ more snapshots");
    }
}
