package dev.tidemark.trino.sql;

import com.google.common.collect.Iterables;
import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.writer.WrittenTable;
import io.trino.execution.Input;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.time.Instant;
import java.util.List;
import java.util.Map;

import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A query gives the same rows from the archive as it gave from the table's own files, or is refused by name.
 */
@Tag("long")
final class TestArchivedInstants
{
    private static final List<String> QUERIES = List.of(
            "SELECT * FROM %s",
            "SELECT count(*) FROM %s",
            "SELECT day, count(*), min(v), max(v), sum(k) FROM %s GROUP BY day",
            "SELECT DISTINCT day FROM %s",
            "SELECT count(*) FROM %s WHERE day = 1",
            "SELECT k FROM %s WHERE day + 1 = 3 AND k < 20",
            "SELECT * FROM %s WHERE k IN (3, 4, 5, 70)",
            // Earlier and later versions pass these filters too
            "SELECT k FROM %s WHERE v = 0",
            "SELECT k FROM %s WHERE v > 0 OR v IS NULL",
            "SELECT k, place.line FROM %s WHERE place.station = 's3'",
            "SELECT count(*) FROM (SELECT * FROM %s LIMIT 25)",
            "SELECT k, v FROM %s ORDER BY v DESC, k LIMIT 7",
            "SELECT k, v FROM %s JOIN tpch.tiny.nation ON k = nationkey WHERE regionkey = 1",
            "SELECT k, v FROM %s JOIN tpch.tiny.region ON v = regionkey WHERE name = 'AFRICA'",
            "SELECT k, \"$bucket\" FROM %s WHERE \"$bucket\" <> 1");

    @ParameterizedTest
    @CsvSource(delimiter = '|', value = {
            "keyed | primary_key = ARRAY['k', 'day'], bucket = '3'",
            "folded | primary_key = ARRAY['k', 'day'], bucket = '2', merge_engine = 'partial-update', deletion_vectors_enabled = 'true'",
            "plain | file_format = 'orc'",
    })
    void testSameAnswers(String kind, String properties)
    {
        String name = "past_" + kind;
        SQL.run("CREATE TABLE %s (k bigint, day int, v bigint, place row(line int, station varchar)) "
                + "WITH (partitioned_by = ARRAY['day'], history_retention = '1 d', %s)", name, properties);
        Table table = Sql.WAREHOUSE.table(name);
        String insert = "INSERT INTO %s SELECT k, k %% 3, 0, ROW(k, 's' || format('%%s', k %% 5)) FROM UNNEST(sequence(%s, %s)) t(k)";
        SQL.run(insert, name, 1, 60);
        Snapshot first = table.snapshots().latest().orElseThrow();
        SQL.run("ALTER TABLE %s EXECUTE archive_history", name);
        SQL.run("UPDATE %s SET v = nullif(k, 8) WHERE k %% 4 = 0", name);
        SQL.run("DELETE FROM %s WHERE k %% 5 = 0 OR day = 0", name);
        SQL.run("ANALYZE %s", name);
        Snapshot then = table.snapshots().latest().orElseThrow();
        List<List<List<Object>>> answers = QUERIES.stream().map(query -> SQL.rows(query, name)).toList();
        String diff = "SELECT * FROM TABLE(system.table_diff('test', '%s', '%s', '%s')) WHERE k < 30".formatted(name, first.id(), then.time());
        List<List<Object>> difference = SQL.rows(diff);
        assertThat(difference).isNotEmpty();

        SQL.run("UPDATE %s SET v = 1 WHERE k < 10", name);
        SQL.run(insert, name, 61, 80);
        SQL.run("ALTER TABLE %s DROP COLUMN place", name);
        SQL.run("ALTER TABLE %s EXECUTE optimize", name);
        SQL.expire(name);
        assertThat(table.snapshots().exists(then.id())).isFalse();

        Sql.createCatalog(name, "paimon.as-of=" + then.time());
        List<String> relations = List.of(
                name + " FOR VERSION AS OF " + then.id(),
                name + " FOR TIMESTAMP AS OF from_iso8601_timestamp('%s')".formatted(then.time()),
                name + ".test." + name);
        Sql pinned = SQL.with("as_of", then.time());
        for (int index = 0; index < QUERIES.size(); index++) {
            String query = QUERIES.get(index);
            assertThat(answers.get(index)).as(query).isNotEmpty();
            assertThat(pinned.rows(query, name)).as(query).containsExactlyInAnyOrderElementsOf(answers.get(index));
            assertThat(SQL.rows(query, relations.get(index % relations.size()))).as(query).containsExactlyInAnyOrderElementsOf(answers.get(index));
        }
        assertThat(SQL.rows(diff)).containsExactlyInAnyOrderElementsOf(difference);
        assertThat(pinned.rows("SELECT DISTINCT \"$path\" FROM %s", name)).allSatisfy(path -> assertThat(path.getFirst()).asString().contains("/history/"));
        assertThat((Double) pinned.rows("SHOW STATS FOR %s", name).getLast().get(4)).isBetween(16.0, 160.0);
    }

    @Test
    void testWhatNeedsTheFilesIsRefused()
    {
        WrittenTable table = Sql.create("fileless", "k INT, v INT", "primary-key=k", "bucket=1", "tidemark.history.retention=1 d")
                .with(insert(1, 1), insert(2, 1))
                .with(delete(2, 1))
                .with(insert(1, 2));
        Instant second = table.table().snapshots().get(2).time();
        Instant third = table.table().snapshots().get(3).time();
        Sql pinned = SQL.with("scan_snapshot_id", 2);
        SQL.run("ALTER TABLE fileless SET PROPERTIES snapshot_num_retained_max = '100'");
        SQL.run("ALTER TABLE fileless EXECUTE archive_history");
        // The archive has the snapshot too, and a scan prefers it
        assertThat(pinned.rows("SELECT rowkind, k FROM \"fileless$audit_log\"")).containsExactlyInAnyOrder(row("+I", 1), row("-D", 2));
        assertThat(pinned.rows("TABLE \"fileless$files\"")).hasSize(2);
        assertThat(pinned.rows("TABLE \"fileless$ro\"")).isEmpty();

        table.expire();
        for (String suffix : List.of("files", "manifests", "partitions", "buckets", "table_indexes", "statistics", "audit_log", "binlog", "ro")) {
            pinned.fails("SELECT count(*) FROM \"fileless$%s\"", suffix).as(suffix).hasMessageContaining("The history archive has its rows, but no files");
        }
        assertThat(pinned.rows("TABLE \"fileless$health\"")).hasSize(1);
        assertThat(pinned.rows("SELECT value FROM \"fileless$options\" WHERE key = 'bucket'")).containsExactly(row("1"));
        String changes = "SELECT * FROM TABLE(system.table_changes(schema_name => 'test', table_name => 'fileless', %s))";
        SQL.fails(changes, "incremental_between => '1,3'").hasMessageContaining("napshot 2");
        SQL.fails(changes, "incremental_between_timestamp => '%s,%s'".formatted(second.minusMillis(1), third)).hasMessageContaining("fileless");
        assertThat(SQL.rows(changes, "incremental_between => '1,3', incremental_between_scan_mode => 'diff'")).containsExactly(row(1, 2));
    }

    @Test
    void testQueryLogNamesTheSnapshot()
    {
        WrittenTable table = Sql.create("logged", "k INT", "tidemark.history.retention=1 d").with(insert(1)).with(insert(2));
        Instant first = table.table().snapshots().get(1).time();
        table.expire();
        assertThat(input("SELECT * FROM logged")).containsEntry("snapshotId", 2L).containsEntry("branch", "main");
        assertThat(input("SELECT * FROM logged FOR VERSION AS OF 1")).containsEntry("snapshotId", 1L).containsEntry("commitTime", first.toString());
        assertThat(input("SELECT * FROM TABLE(system.table_diff('test', 'logged', '1', '2'))"))
                .containsEntry("fromSnapshotId", 1L)
                .containsEntry("snapshotId", 2L);
    }

    private static Map<Object, Object> input(String query)
    {
        Input input = Iterables.getOnlyElement(SQL.info(query).getInputs());
        return Map.copyOf((Map<?, ?>) input.connectorInfo().orElseThrow());
    }
}
