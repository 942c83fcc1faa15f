package dev.tidemark.conformance.ingest;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.deployment.Processes;
import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Seeds;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static com.google.common.collect.Iterables.getOnlyElement;
import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

final class TestAlertCommands
{
    @TempDir
    Path directory;

    @Test
    void testConsumers()
            throws Exception
    {
        PaimonTable table = machines().commit(insert(1, 95, "up")).commit(delete(1, 95, "up"));
        assertThat(Commands.run("tail", table, "--from", 1, "--until-end", "--kind", "-D", "--consumer", "gone").succeeded().untimed())
                .isEqualTo("{\"kind\":\"-D\",\"snapshot\":2,\"row\":{\"id\":1,\"heat\":95,\"status\":\"up\"}}\n");
        table.commit(insert(2, 1, "up")).commit(insert(3, 1, "up"));

        assertThat(Commands.run("consumers", table).succeeded().out()).hasLineCount(2).containsPattern("test.machine +gone +3 +2 ");
        String json = Commands.run(List.of("consumers", "--warehouse", directory.toString(), "test", "--json")).succeeded().out();
        assertThat(Map.<String, Object>copyOf(Json.object(getOnlyElement(Json.list(Json.parse(json.getBytes(UTF_8)))), "a consumer")))
                .containsAllEntriesOf(Map.of("table", "test.machine", "consumer", "gone", "next_snapshot", 3L, "lag", 2L))
                .containsKeys("lag_seconds", "age_seconds");

        Commands.run("consumers", table, "--release", "other").failedWith("Its consumers are [gone]");
        Commands.run("consumers", table, "--release", "tidemark-history").failedWith("history_retention = DEFAULT");
        Commands.run("consumers", table, "--release", "gone").succeeded();
        assertThat(table.load().consumerManager().consumers()).isEmpty();
    }

    /**
     * Paimon writes the tables, and says which rows each snapshot has.
     */
    @Test
    @Tag("long")
    void testTablesOfPaimon()
    {
        Random random = Seeds.random();
        int number = 0;
        for (String options : List.of(
                "changelog-producer=none",
                "changelog-producer=input sequence.field=heat",
                "changelog-producer=input merge-engine=partial-update ignore-delete=true",
                "changelog-producer=lookup merge-engine=aggregation fields.heat.aggregate-function=sum fields.status.ignore-retract=true",
                "changelog-producer=full-compaction merge-engine=partial-update partial-update.remove-record-on-delete=true",
                "changelog-producer=lookup merge-engine=first-row ignore-delete=true",
                "deletion-vectors.enabled=true",
                "deletion-vectors.enabled=true write-only=true file.format=orc",
                "record-level.expire-time=1d record-level.time-field=heat")) {
            PaimonTable table = new PaimonWarehouse(directory)
                    .create("t" + number++, "id INT, heat INT, status STRING", ("primary-key=id bucket=2 " + options).split(" "));
            for (int step = 0; step < 12; step++) {
                List<Change> changes = Stream.generate(() -> insert(random.nextInt(9), random.nextInt(-5, 10), random.nextBoolean() ? "up" : null))
                        .limit(6)
                        .toList();
                switch (step % 6) {
                    case 2 -> table.compact(random.nextBoolean());
                    case 4 -> table.overwrite(changes.toArray(Change[]::new));
                    default -> table.commit(changes.stream().map(change -> random.nextInt(6) == 0 ? delete(change.values().toArray()) : change).toList());
                }
            }
            List<String> expected = new ArrayList<>();
            Set<Object> before = Set.of();
            for (long id = 1; id <= table.latestSnapshotId(); id++) {
                if (countsWithNextCommit(table.tidemark(), id)) {
                    continue;
                }
                List<List<Object>> matching = table.rowsAt(id).stream()
                        .filter(row -> row.get(1) instanceof Number heat && heat.intValue() > 2 && "up".equals(row.get(2)))
                        .toList();
                for (List<Object> row : matching) {
                    if (!before.contains(row.getFirst())) {
                        expected.add(id + " " + row);
                    }
                }
                before = matching.stream().map(List::getFirst).collect(toImmutableSet());
            }
            String out = Commands.run("tail", table, "--from", 1, "--until-end", "--becomes", "heat > 2 AND status = 'up'").succeeded().out();
            assertThat(out.lines().map(Topics::parse).map(line -> line.get("snapshot") + " " + Json.object(line.get("row"), "its row").values()))
                    .as(options)
                    .containsExactlyInAnyOrderElementsOf(expected);
        }
    }

    /**
     * The first example of docs/alerts.md, through a shell and on the class path of the real command.
     */
    @Test
    @Tag("long")
    void testManual()
            throws Exception
    {
        new PaimonWarehouse(directory.resolve("lake")).create("plant.machine", "id INT, heat INT, status STRING", "primary-key=id")
                .commit(insert(7, 95, "up"), insert(8, 95, "down"));
        String manual = Files.readString(Processes.ROOT.resolve("docs/alerts.md"));
        String example = Pattern.compile("(?ms)^```sh\n(.*?)^```").matcher(manual).results().findFirst().orElseThrow().group(1).strip() + " --until-end";

        assertThat(inShell(example)).doesNotContain("ANTLR").contains("\"row\":{\"id\":7,").doesNotContain("\"id\":8");
        assertThat(inShell(example.replaceAll("\".*\"", "'heat > 92 AND status = ''up'''")))
                .doesNotContain("ANTLR", "\"row\"")
                .contains("error: ", "--becomes \"heat > 92 AND status = 'up'\"");
    }

    // An overwrite whose rows stay hidden until the compaction that follows it
    private static boolean countsWithNextCommit(Table table, long id)
    {
        Snapshot commit = table.snapshots().get(id);
        return commit.commitKind() == CommitKind.OVERWRITE
                && table.schemas().latest().hidesLevelZero()
                && table.snapshots().find(id + 1).filter(next -> next.commitKind() == CommitKind.COMPACT).isPresent();
    }

    private String inShell(String command)
            throws Exception
    {
        Path log = Files.createTempFile(directory, "shell", ".log");
        String java = "'%s' --add-modules=jdk.incubator.vector -cp '%2$s/cli/*:%2$s/plugins/paimon/*' dev.tidemark.cli.Tidemark"
                .formatted(Processes.JAVA, System.getProperty("tidemark.home"));
        Process shell = Processes.start(new ProcessBuilder("sh", "-c", command.replace("bin/tidemark", java))
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile()));
        assertThat(shell.waitFor(Duration.ofMinutes(2))).isTrue();
        return Files.readString(log);
    }

    private PaimonTable machines()
    {
        return new PaimonWarehouse(directory).create("machine", "id INT, heat INT, status STRING", "primary-key=id", "bucket=1");
    }
}
