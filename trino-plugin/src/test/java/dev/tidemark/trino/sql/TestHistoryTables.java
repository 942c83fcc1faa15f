package dev.tidemark.trino.sql;

import dev.tidemark.format.Table;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.schema.SchemaChange;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * {@code $versions} and {@code $changes}.
 */
@Tag("long")
final class TestHistoryTables
{
    private static final Instant START = Instant.parse("2020-03-01T00:00:00Z");

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void testChangesAndTheirAuthors(boolean archived)
    {
        String table = "audited_" + archived;
        String retention = archived ? ", history_retention = '1 d'" : "";
        String create = SQL.queryId("CREATE TABLE %s WITH (primary_key = ARRAY['k'], bucket = '2'%s) AS SELECT 1 k, 1 a, 1 b", table, retention);
        String insert = SQL.queryId("INSERT INTO %s VALUES (2, 1, NULL)", table);
        String update = SQL.queryId("UPDATE %s SET b = 2 WHERE k = 1", table);
        SQL.run("ALTER TABLE %s EXECUTE optimize", table);
        String delete = SQL.queryId("DELETE FROM %s WHERE k = 2", table);
        String merge = SQL.queryId("MERGE INTO %s USING (VALUES 1) s(n) ON k = n WHEN MATCHED THEN UPDATE SET a = 3, b = 3", table);
        String truncate = SQL.queryId("TRUNCATE TABLE %s", table);
        if (archived) {
            SQL.expire(table);
        }
        String changes = "SELECT _change, k, a, b, array_join(_changed_columns, ','), _committed_by, _query_id FROM \"%s$changes\"".formatted(table);
        assertThat(SQL.rows(changes + " ORDER BY _snapshot_id, _change DESC")).containsExactly(
                row("insert", 1, 1, 1, "a,b", "admin", create),
                row("insert", 2, 1, null, "a", "admin", insert),
                row("update_before", 1, 1, 1, "b", "admin", update),
                row("update_after", 1, 1, 2, "b", "admin", update),
                row("delete", 2, 1, null, "a", "admin", delete),
                row("update_before", 1, 1, 2, "a,b", "admin", merge),
                row("update_after", 1, 3, 3, "a,b", "admin", merge),
                row("delete", 1, 3, 3, "a,b", "admin", truncate));
        assertThat(SQL.rows(changes + " WHERE _snapshot_id = 3 AND b = 2")).containsExactly(row("update_after", 1, 1, 2, "b", "admin", update));
        assertThat(SQL.rows(changes + " WHERE _query_id = '%s'", delete)).hasSize(1);
        assertThat(SQL.with("scan_snapshot_id", 2).rows(changes)).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void testAlterIsAChangeWithAnAuthor(boolean archived)
    {
        String table = "regrouped_" + archived;
        String options = "primary-key=k bucket=1 merge-engine=aggregation fields.v.aggregate-function=sum tidemark.history.retention=1d";
        Sql.create(table, "k INT, v INT", options.split(" ")).with(insert(1, 1)).with(insert(1, 5));
        String alter = SQL.queryId("ALTER TABLE %s SET PROPERTIES extra_properties = MAP(ARRAY['fields.v.aggregate-function'], ARRAY['max'])", table);
        SQL.run("INSERT INTO %s VALUES (2, 0)", table);
        if (archived) {
            SQL.expire(table);
        }
        assertThat(SQL.rows("SELECT _change, v, _committed_by FROM \"%s$changes\" WHERE _query_id = '%s'", table, alter))
                .containsExactlyInAnyOrder(row("update_before", 6, "admin"), row("update_after", 5, "admin"));
    }

    @Test
    void testRollbackIsAChangeWithAnAuthor()
    {
        Sql.create("undone", "k INT, v INT", "primary-key=k", "bucket=1", "tidemark.history.retention=1 d").with(insert(1, 1)).tag("one").with(insert(1, 2));
        for (String rollback : List.of("rollback_to_snapshot(1)", "rollback_to_tag('one')")) {
            String query = SQL.queryId("ALTER TABLE undone EXECUTE %s", rollback);
            assertThat(SQL.rows("SELECT _change, v, _committed_by FROM \"undone$changes\" WHERE _query_id = '%s'", query))
                    .containsExactlyInAnyOrder(row("update_before", 2, "admin"), row("update_after", 1, "admin"));
            SQL.run("INSERT INTO undone VALUES (1, 2)");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void testChangesOfAnAppendTable(boolean archived)
    {
        String table = "appended_" + archived;
        SQL.run("CREATE TABLE %s (day int, v int) WITH (partitioned_by = ARRAY['day']%s)", table, archived ? ", history_retention = '1 d'" : "");
        assertThat(SQL.rows("TABLE \"%s$changes\"", table)).isEmpty();
        SQL.run("INSERT INTO %s VALUES (1, 1), (1, 1), (1, 2), (2, 1)", table);
        SQL.run("UPDATE %s SET v = 3 WHERE v = 2", table);
        SQL.run("INSERT INTO %s VALUES (1, 4)", table);
        SQL.run("ALTER TABLE %s EXECUTE optimize", table);
        if (archived) {
            SQL.expire(table);
        }
        assertThat(SQL.rows("SELECT _snapshot_id, _change, v FROM \"%s$changes\" WHERE day = 1", table)).containsExactlyInAnyOrder(
                row(1, "insert", 1), row(1, "insert", 1), row(1, "insert", 2), row(2, "delete", 2), row(2, "insert", 3), row(3, "insert", 4));
        SQL.fails("TABLE \"%s$versions\"", table).hasMessageContaining("$changes");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void testTimeFilters(boolean archived)
    {
        // Key 1 has the value n from n o'clock. The history is known from 2 o'clock.
        String name = "hourly_" + archived;
        Table table = Sql.WAREHOUSE.create(name, "k INT, v INT", "primary-key=k", "bucket=1", "snapshot.time-retained=36500 d");
        at(table, 1).with(insert(1, 1), insert(2, 0));
        at(table, 2).with(insert(1, 2)).expire();
        if (archived) {
            at(table, 2).alter(new SchemaChange.SetOption(OptionKeys.HISTORY_RETENTION.key(), Optional.of("36500 d")));
        }
        at(table, 3).with(insert(1, 3));
        at(table, 4).with(insert(1, 4));
        if (archived) {
            SQL.expire(name);
        }
        String versions = "SELECT k, v FROM \"%s$versions\" WHERE ".formatted(name);
        String changes = "SELECT v FROM \"%s$changes\" WHERE ".formatted(name);

        assertThat(SQL.rows("SELECT * FROM \"%s$versions\"", name)).hasSize(4).allMatch(row -> row.size() == 5);
        assertThat(SQL.rows(versions + "_began_earlier")).containsExactlyInAnyOrder(row(1, 2), row(2, 0));
        assertThat(SQL.rows(versions + "v = 3")).containsExactly(row(1, 3));
        assertThat(SQL.rows(versions + "_valid_to IS NULL")).containsExactlyInAnyOrder(row(1, 4), row(2, 0));
        String heldAt = versions + "_valid_from <= %1$s AND (_valid_to > %1$s OR _valid_to IS NULL)";
        String coalesced = versions + "%1$s >= _valid_from AND %1$s < coalesce(_valid_to, current_timestamp)";
        for (String time : List.of(
                "TIMESTAMP '2020-03-01 0%s:30:00 UTC'",
                "TIMESTAMP '2020-03-01 1%s:30:00.000 +10:00'",
                "TIMESTAMP '2020-03-01 0%s:30:00'",
                "CAST(TIMESTAMP '2020-03-01 0%s:30:00.000001 UTC' AS timestamp(3) with time zone)",
                "from_iso8601_timestamp('2020-03-01T0%s:30Z')")) {
            for (String query : List.of(heldAt, coalesced)) {
                assertThat(SQL.rows(query, time.formatted(3))).containsExactlyInAnyOrder(row(1, 3), row(2, 0));
                SQL.fails(query, time.formatted(1)).hasMessageContaining("starts at 2020-03-01T02:00:00Z");
            }
            assertThat(SQL.rows(changes + "_commit_time > " + time.formatted(3))).containsExactlyInAnyOrder(row(3), row(4));
            SQL.fails(changes + "_commit_time BETWEEN %s AND %s", time.formatted(0), time.formatted(1)).hasMessageContaining("starts at 2020-03-01T02:00:00Z");
        }
        SQL.fails(changes + "_snapshot_id = 1").hasMessageContaining("up to snapshot 1, but that starts at snapshot 2");
        assertThat(SQL.rows(changes + "_snapshot_id = 9")).isEmpty();
        // Trino casts the column to the finer type, and then shows a system table nothing of the filter
        assertThat(SQL.rows(heldAt, "TIMESTAMP '2020-03-01 03:59:59.999999 UTC'")).containsExactlyInAnyOrder(row(1, 3), row(2, 0));
        SQL.fails(versions + "_valid_to < DATE '2020-03-01'").hasMessageContaining("history_retention");

        Sql.createCatalog(name, "paimon.as-of=2020-03-01T03:30Z");
        assertThat(SQL.rows("SELECT v FROM %1$s.test.\"%1$s$changes\"", name)).containsExactlyInAnyOrder(row(2), row(3));
        assertThat(SQL.with("as_of", "2020-03-01T03:30Z").rows(versions + "_valid_to IS NULL")).containsExactlyInAnyOrder(row(1, 3), row(2, 0));
    }

    @Test
    void testAddedColumnsGiveWayToThoseOfTheTable()
    {
        Sql.create("clashing", "k INT, _change INT, __change INT, _SNAPSHOT_ID INT, _began_earlier INT", "primary-key=k", "bucket=1")
                .with(insert(1, 7, 8, 9, 10));
        assertThat(SQL.rows("SELECT ___change, _change, __snapshot_id, _snapshot_id FROM \"clashing$changes\" WHERE _snapshot_id = 9"))
                .containsExactly(row("insert", 7, 1, 9));
        assertThat(SQL.rows("SELECT __snapshot_id, _began_earlier, __began_earlier FROM \"clashing$versions\"")).containsExactly(row(1, 10, false));
        SQL.run("DELETE FROM clashing WHERE k = 1");
        assertThat(SQL.rows("SELECT ___change, _change FROM TABLE(system.table_diff('test', 'clashing', '1', '2'))")).containsExactly(row("delete", 7));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void testTableThatIsWrittenAtItsRetentionLimit(boolean archived)
    {
        String name = "churning_" + archived;
        WrittenTable table = Sql.create(name, "k INT, v BIGINT", "primary-key=k", "bucket=1", "snapshot.num-retained.min=1", "snapshot.num-retained.max=10");
        if (archived) {
            SQL.run("ALTER TABLE %s SET PROPERTIES history_retention = '1 d'", name);
        }
        SQL.run("INSERT INTO %s VALUES (1, 0)", name);
        AtomicBoolean stop = new AtomicBoolean();
        AtomicLong written = new AtomicLong();
        CompletableFuture<?> writer = CompletableFuture.runAsync(() -> {
            TableCommit commit = new TableCommit(table.table(), table.schema(), Clock.systemUTC());
            while (!stop.get()) {
                commit.commit(CommitRequest.of(table.prepare(List.of(insert(1, written.incrementAndGet())))));
            }
        });
        try {
            for (int query = 0; (query < 15 || written.get() < 40) && !writer.isDone(); query++) {
                // The values have no hole and no repeat, and with an archive they start at the first
                String versions = "SELECT count(*) = max(v) - min(v) + 1, count_if(_valid_to IS NULL), min(v) = 0 OR %s FROM \"%s$versions\"";
                assertThat(SQL.rows(versions, !archived, name)).containsExactly(row(true, 1, true));
                assertThat(SQL.value("SELECT coalesce(count(*) = max(v) - min(v) + 1, true) FROM \"%s$changes\" WHERE _change = 'update_after'", name))
                        .isEqualTo(true);
                if (archived) {
                    SQL.run("ALTER TABLE %s EXECUTE archive_history", name);
                }
            }
        }
        finally {
            stop.set(true);
            writer.join();
        }
    }

    private static WrittenTable at(Table table, int hour)
    {
        return new WrittenTable(table, WriteOptions.DEFAULT.withClock(Clock.fixed(START.plus(Duration.ofHours(hour)), ZoneOffset.UTC)));
    }
}
