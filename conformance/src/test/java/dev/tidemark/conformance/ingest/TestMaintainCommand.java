package dev.tidemark.conformance.ingest;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.deployment.Processes;
import dev.tidemark.format.Table;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.writer.TableRows;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import static dev.tidemark.conformance.ingest.Commands.eventually;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * {@code bin/tidemark maintain} on tables that Paimon's library writes.
 */
@Tag("long")
final class TestMaintainCommand
{
    private static final String[] KEYED = {"primary-key=id", "bucket=1", "write-only=true"};
    private static final String[] RECORDED_AND_BRIEF = {"tidemark.history.retention=1 d", "snapshot.num-retained.min=1", "snapshot.num-retained.max=1"};

    private Path folder;
    private PaimonWarehouse warehouse;

    @BeforeEach
    void createWarehouse(@TempDir Path directory)
            throws IOException
    {
        folder = directory;
        warehouse = new PaimonWarehouse(Files.createDirectory(directory.resolve("lake")));
    }

    @Test
    void testWriteOnlyTablesGetTheirRowsAndChangelog()
    {
        List<PaimonTable> tables = List.of(
                create("lookup", KEYED, "changelog-producer=lookup"),
                create("fully", KEYED, "changelog-producer=full-compaction"),
                create("vectors", KEYED, "changelog-producer=lookup", "deletion-vectors.enabled=true"));
        for (int value = 1; value <= 2; value++) {
            for (PaimonTable table : tables) {
                table.commit(insert(1, value));
            }
            once().succeeded();
        }
        once().succeeded();
        for (PaimonTable table : tables) {
            table.assertRows(List.of(row(1, 2)));
            assertThat(table.latestSnapshotId()).isEqualTo(4);
            assertThat(table.suffixed("audit_log").rows("incremental-between=1,4", "incremental-between-scan-mode=changelog"))
                    .containsExactlyInAnyOrder(row("+I", 1, 1), row("-U", 1, 1), row("+U", 1, 2));
        }
    }

    @Test
    void testOnceArchivesCompactsTagsAndExpires()
            throws IOException
    {
        PaimonTable events = create("events", RECORDED_AND_BRIEF, "write-only=true", "tag.automatic-creation=process-time");
        PaimonTable other = create("other", RECORDED_AND_BRIEF, "write-only=true");
        for (int id = 1; id <= 5; id++) {
            events.commit(insert(id, id));
        }
        other.commit(insert(1, 1));
        Table table = events.tidemark();

        assertThat(once("--tables", "test\\.ev.*", "--archive-only").succeeded().log()).contains("test.events: 5 commits archived");
        assertThat(table.snapshots().ids()).hasSize(5);
        assertThat(table.tags().names()).isEmpty();
        assertThat(table.consumers().nextSnapshot(Archive.CONSUMER)).contains(5L);
        assertThat(Archive.open(other.tidemark())).isEmpty();

        Files.writeString(create("bad", KEYED).location().resolve("schema/schema-1"), "damaged");
        Path catalog = Files.writeString(folder.resolve("paimon.properties"), "connector.name=paimon\nwarehouse=file://" + warehouse.root());
        Commands.run(List.of("maintain", "--catalog", catalog.toString(), "--once", "--interval", "1ms"))
                .failedWith("Cannot maintain table test.bad", "1 buckets compacted", "5 snapshots expired");
        assertThat(table.snapshots().ids()).containsExactly(6L);
        assertThat(table.tags().names()).hasSize(1);
        assertThat(new TableRows(table).rows(new Version.AtSnapshot(2))).containsExactlyInAnyOrder(row(1, 1), row(2, 2));
        assertThat(Archive.open(other.tidemark())).isPresent();
    }

    @Test
    void testBadFlags()
    {
        Commands.run(List.of("maintain", "--once")).failedWith("Give either --warehouse DIR or --catalog FILE");
        Commands.run(List.of("maintain", "--warehouse", folder.resolve("absent").toString())).failedWith("must be a folder that exists");
        Commands.run(arguments("--interval", "10")).failedWith("--interval must be a whole number and a unit");
        Commands.run(arguments("--interval", "0s")).failedWith("--interval must be longer than 0");
        once("--threads", "0").failedWith("--threads must be at least 1");
        once("--metrics", "no port").failedWith("--metrics must be HOST:PORT");
        assertThat(once("--tables", "(").log()).contains("Invalid value for option '--tables'");
        assertThat(once("--tables", "none").succeeded().log()).contains("No table matches --tables 'none'");
        assertThat(Commands.run(List.of("maintain", "--help")).succeeded().out()).contains("--archive-only");
    }

    @Test
    void testTwoProcessesAtOnce()
            throws Exception
    {
        PaimonTable orders = create("orders", KEYED, RECORDED_AND_BRIEF).setOptions("num-sorted-run.compaction-trigger=2");
        Table table = orders.tidemark();
        List<Path> logs = List.of(folder.resolve("first.log"), folder.resolve("second.log"));
        List<Process> processes = new ArrayList<>();
        try {
            for (Path log : logs) {
                processes.add(Commands.start(arguments("--interval", "100ms", "--metrics", "0"), log));
                Processes.awaitLine(processes.getLast(), log, "test.orders: archiving");
            }
            Map<Instant, List<List<Object>>> states = new HashMap<>();
            for (int value = 1; value <= 20; value++) {
                orders.commit(insert(1, value));
                states.put(Instant.now(), List.of(row(1, value)));
                Thread.sleep(150);
            }
            eventually(() -> assertThat(table.snapshots().ids()).hasSize(1).allMatch(id -> id > 20));
            states.forEach((instant, rows) -> assertThat(new TableRows(table).rows(new Version.AtInstant(instant))).isEqualTo(rows));

            String address = Files.readAllLines(logs.getFirst()).stream().filter(line -> line.contains("http://")).findFirst().orElseThrow();
            try (InputStream page = URI.create(address.substring(address.indexOf("http://"))).toURL().openStream()) {
                assertThat(new String(page.readAllBytes(), UTF_8))
                        .contains("tidemark_maintain_failures_total{table=\"test.orders\"} 0.0", "tidemark_maintain_archive_lag_seconds{")
                        .doesNotContain("tidemark_ingest");
            }
            processes.forEach(Process::destroy);
            for (Process process : processes) {
                assertThat(process.waitFor(30, SECONDS)).isTrue();
            }
            assertThat(Files.readString(logs.getFirst()) + Files.readString(logs.getLast()))
                    .contains("commits archived", "buckets compacted", "snapshots expired")
                    .doesNotContain("warning: ", "error: ");
        }
        finally {
            processes.forEach(Processes::kill);
        }
    }

    private PaimonTable create(String name, String[] common, String... options)
    {
        return warehouse.create(name, "id INT, n INT", Stream.concat(Stream.of(common), Stream.of(options)).toArray(String[]::new));
    }

    private Commands.Result once(String... flags)
    {
        return Commands.run(Stream.concat(arguments("--once", "--interval", "1ms").stream(), Stream.of(flags)).toList());
    }

    private List<String> arguments(String... flags)
    {
        return Stream.concat(Stream.of("maintain", "--warehouse", warehouse.root().toString()), Stream.of(flags)).toList();
    }
}
