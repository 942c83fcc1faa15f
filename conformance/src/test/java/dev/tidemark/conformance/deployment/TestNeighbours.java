package dev.tidemark.conformance.deployment;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.ingest.Commands;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.Snapshots;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

import static dev.tidemark.conformance.sql.SharedWarehouse.PAIMON;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static java.lang.Math.max;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("interop")
@Timeout(value = 10, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
final class TestNeighbours
{
    // A consumer that keeps each snapshot until Paimon's reader has read it, and no longer
    private static final String WITNESS = "witness";

    @TempDir
    private Path folder;

    private record Committed(Instant time, List<List<Object>> rows) {}

    @Test
    void testTrinoReadsWhileFlinkStreams()
            throws Exception
    {
        try (Neighbour flink = startFlink()) {
            flink.run("CREATE TABLE streamed (id BIGINT, n BIGINT, PRIMARY KEY (id) NOT ENFORCED) WITH ('bucket' = '2')");
            flink.run("CREATE TEMPORARY TABLE counter (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '500', 'fields.n.kind' = 'sequence', "
                    + "'fields.n.start' = '1', 'fields.n.end' = '10000')");
            flink.run("INSERT INTO streamed SELECT MOD(n, 100), n FROM counter");

            // Every snapshot holds the last hundred numbers before a checkpoint
            Set<Long> seen = new HashSet<>();
            Processes.await("the stream to end", () -> {
                List<Long> numbers = SQL.rows("SELECT n FROM streamed ORDER BY n").stream().map(row -> (Long) row.getFirst()).toList();
                if (!numbers.isEmpty()) {
                    long last = numbers.getLast();
                    assertThat(numbers).isEqualTo(LongStream.rangeClosed(max(1, last - 99), last).boxed().toList());
                    seen.add(last);
                }
                return seen.contains(10_000L);
            });
            flink.run("AWAIT");
            assertThat(seen).hasSizeGreaterThan(3);
        }
    }

    @Test
    void testMaintainKeepsTheHistoryOfFlinkJobs()
            throws Exception
    {
        // Flink compacts and expires the first table. For the second, maintain does.
        Map<String, String> options = Map.of("flink_kept", "'write-only' = 'false'", "flink_left", "'write-only' = 'true', 'changelog-producer' = 'lookup'");
        Path log = folder.resolve("maintain.log");
        Process maintain = Commands.start(List.of("maintain", "--warehouse", PAIMON.root().toString(), "--tables", "flink_.*", "--interval", "1s"), log);
        Map<String, NavigableMap<Long, Committed>> commits = new HashMap<>();
        try (Neighbour flink = startFlink()) {
            flink.run("CREATE TEMPORARY TABLE counter (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '40', 'fields.n.kind' = 'sequence', "
                    + "'fields.n.start' = '1', 'fields.n.end' = '800')");
            for (Map.Entry<String, String> table : options.entrySet()) {
                String create = "CREATE TABLE %s (id BIGINT, n BIGINT, PRIMARY KEY (id) NOT ENFORCED) WITH ('bucket' = '2', %s, "
                        + "'tidemark.history.retention' = '400 d', 'snapshot.time-retained' = '3 s', 'snapshot.num-retained.min' = '1')";
                flink.run(create, table.getKey(), table.getValue());
                Processes.await("the consumer", () -> !PAIMON.table(table.getKey()).tidemark().consumers().all().isEmpty());
                PAIMON.table(table.getKey()).tidemark().consumers().set(WITNESS, 1);
                commits.put(table.getKey(), new TreeMap<>());
            }
            flink.run("EXECUTE STATEMENT SET BEGIN INSERT INTO flink_kept SELECT MOD(n, 100), n FROM counter; "
                    + "INSERT INTO flink_left SELECT MOD(n, 100), n FROM counter; END");
            Processes.await("the stream to end", () -> {
                commits.forEach((table, seen) -> readNewCommits(PAIMON.table(table), seen));
                return commits.values().stream().allMatch(seen -> !seen.isEmpty() && seen.lastEntry().getValue().rows().contains(row(0L, 800L)));
            });
            flink.run("AWAIT");
            maintain.destroy();
            assertThat(maintain.waitFor(1, TimeUnit.MINUTES)).isTrue();
        }
        finally {
            Processes.kill(maintain);
        }

        assertThat(Files.readString(log)).contains("buckets compacted").doesNotContain("warning: Cannot", "warning: Other engines");
        commits.forEach((table, seen) -> {
            long earliest = PAIMON.table(table).tidemark().snapshots().ids().getFirst();
            System.out.println("%s: %s commits, of which %s have expired".formatted(table, seen.size(), earliest - 1));
            assertThat(earliest).as("the first snapshot of %s that has not expired", table).isGreaterThan(3);
            for (Committed commit : seen.values()) {
                for (Instant instant : List.of(commit.time(), commit.time().minusMillis(1))) {
                    seen.descendingMap().values().stream().filter(other -> !other.time().isAfter(instant)).findFirst().ifPresent(inForce ->
                            assertThat(SQL.rows("SELECT * FROM %s FOR TIMESTAMP AS OF from_iso8601_timestamp('%s')", table, instant))
                                    .as("%s at %s", table, instant)
                                    .containsExactlyInAnyOrderElementsOf(inForce.rows()));
                }
            }
        });
    }

    @Test
    void testFlinkFollowsAndJoinsTableOfTidemark()
            throws Exception
    {
        SQL.run("CREATE TABLE machines (id integer, state varchar) WITH (primary_key = ARRAY['id'], bucket = '1', changelog_producer = 'lookup')");
        SQL.run("INSERT INTO machines VALUES (1, 'idle'), (2, 'idle')");
        SQL.run("UPDATE machines SET state = 'busy' WHERE id = 1");
        SQL.run("DELETE FROM machines WHERE id = 2");
        SQL.run("INSERT INTO machines VALUES (3, 'down')");

        try (Neighbour flink = startFlink()) {
            assertThat(flink.run("TAKE 6 SELECT * FROM machines /*+ OPTIONS('scan.snapshot-id' = '1') */"))
                    .containsExactly("+I[1, idle]", "+I[2, idle]", "-U[1, idle]", "+U[1, busy]", "-D[2, idle]", "+I[3, down]");

            flink.run("CREATE TEMPORARY TABLE events (id INT, seen AS PROCTIME()) WITH ('connector' = 'datagen', 'fields.id.kind' = 'sequence', "
                    + "'fields.id.start' = '1', 'fields.id.end' = '3')");
            assertThat(flink.run("TAKE 3 SELECT e.id, m.state FROM events e LEFT JOIN machines FOR SYSTEM_TIME AS OF e.seen m ON e.id = m.id"))
                    .containsExactlyInAnyOrder("+I[1, busy]", "+I[2, null]", "+I[3, down]");
        }
    }

    @Test
    void testSparkReadsAndUpdatesTableOfTidemark()
            throws Exception
    {
        SQL.run("CREATE TABLE stock (id integer, amount bigint) WITH (primary_key = ARRAY['id'], bucket = '2')");
        SQL.run("INSERT INTO stock VALUES (1, 10), (2, 20), (3, 30)");
        SQL.run("INSERT INTO stock VALUES (2, 21)");

        try (Neighbour spark = new Neighbour("Spark", folder, "file://" + PAIMON.root())) {
            assertThat(spark.run("SELECT * FROM paimon.test.stock")).containsExactlyInAnyOrder("1 10", "2 21", "3 30");
            spark.run("UPDATE paimon.test.stock SET amount = amount + 100 WHERE id < 3");
            spark.run("DELETE FROM paimon.test.stock WHERE id = 3");
            assertThat(SQL.rows("TABLE stock")).containsExactlyInAnyOrder(row(1, 110), row(2, 121));

            SQL.run("INSERT INTO stock VALUES (1, 0)");
            assertThat(spark.run("SELECT * FROM paimon.test.stock")).containsExactlyInAnyOrder("1 0", "2 121");
        }
    }

    private static void readNewCommits(PaimonTable table, NavigableMap<Long, Committed> seen)
    {
        Snapshots snapshots = table.tidemark().snapshots();
        for (long id = seen.size() + 1L; id <= snapshots.latest().map(Snapshot::id).orElse(0L); id++) {
            seen.put(id, new Committed(snapshots.get(id).time(), table.rowsAt(id)));
            table.tidemark().consumers().set(WITNESS, id + 1);
        }
    }

    private Neighbour startFlink()
            throws IOException
    {
        Neighbour flink = new Neighbour("Flink", folder);
        flink.run("CREATE CATALOG lake WITH ('type' = 'paimon', 'warehouse' = 'file://%s')", PAIMON.root());
        flink.run("USE lake.test");
        return flink;
    }
}
