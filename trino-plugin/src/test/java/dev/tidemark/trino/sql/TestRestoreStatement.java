package dev.tidemark.trino.sql;

import dev.tidemark.testing.Change;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.List;

import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * {@code ALTER TABLE EXECUTE restore}. {@code TestRestore} has the kinds of table, and the other writers.
 */
final class TestRestoreStatement
{
    @Test
    void testSumsAreSet()
    {
        Sql.create("restored", "k INT, v INT", "primary-key=k", "bucket=2", "merge-engine=aggregation", "fields.v.aggregate-function=sum")
                .with(Change.insert(1, 5), Change.insert(2, null), Change.insert(3, 1))
                .with(Change.insert(1, 2), Change.insert(2, 2), Change.insert(4, 4));
        String query = SQL.queryId("ALTER TABLE restored EXECUTE restore(version => '1')");
        assertThat(SQL.rows("TABLE restored")).containsExactlyInAnyOrder(row(1, 5), row(2, null), row(3, 1));
        assertThat(SQL.rows("SELECT DISTINCT _committed_by, _query_id FROM \"restored$changes\" WHERE _snapshot_id = 3")).containsExactly(row("admin", query));
        assertThat(restore("restored", "1")).isEqualTo(counts(0, 0, 0));
        assertThat(restore("restored", "2")).isEqualTo(counts(1, 2, 0));
        assertThat(Sql.WAREHOUSE.table("restored").snapshots().ids()).containsExactly(1L, 2L, 3L, 4L);
    }

    @Tag("long")
    @Test
    void testVersionsThatOnlyTheArchiveHas()
    {
        SQL.run("CREATE SCHEMA undone");
        SQL.run("CREATE TABLE undone.t (k int, v double) WITH (history_retention = '400 d')");
        SQL.run("INSERT INTO undone.t VALUES (1, 0e0), (1, 0e0), (1, 0e0), (2, null)");
        String instant = (String) SQL.value("SELECT CAST(current_timestamp AS varchar)");
        SQL.run("DELETE FROM undone.t WHERE k = 1");
        SQL.run("INSERT INTO undone.t VALUES (1, 0e0), (1, -0e0), (2, null), (2, null)");
        SQL.expire("undone.t");
        SQL.run("CALL system.tag_schema('undone', 'before', '%s')", instant);
        for (String version : List.of("1", instant, "before")) {
            assertThat(restore("undone.t", version)).isEqualTo(counts(2, 0, 3));
            assertThat(SQL.rows("TABLE undone.t")).containsExactlyInAnyOrder(row(1, 0.0), row(1, 0.0), row(1, 0.0), row(2, null));
            assertThat(restore("undone.t", "snapshot:3")).isEqualTo(counts(3, 0, 2));
            SQL.expire("undone.t");
        }
    }

    @Tag("long")
    @Test
    void testChangedDefinitions()
    {
        Sql.create("redefined", "k INT, wide INT, named INT, gone INT, need INT", "primary-key=k", "bucket=1")
                .with(Change.insert(1, 1, 1, 1, 1), Change.insert(2, 2, 2, 2, 2), Change.insert(3, 3, 3, 3, 3));
        SQL.run("ALTER TABLE redefined ALTER COLUMN wide SET DATA TYPE bigint");
        SQL.run("ALTER TABLE redefined RENAME COLUMN named TO renamed");
        SQL.run("ALTER TABLE redefined DROP COLUMN gone");
        SQL.run("ALTER TABLE redefined ADD COLUMN gone int DEFAULT 7");
        SQL.run("ALTER TABLE redefined EXECUTE rescale(bucket => 3)");
        SQL.run("UPDATE redefined SET wide = 5000000000, renamed = 9, gone = 9 WHERE k < 3");
        assertThat(restore("redefined", "1")).isEqualTo(counts(0, 2, 0));
        assertThat(SQL.rows("TABLE redefined")).containsExactlyInAnyOrder(row(1, 1, 1, 1, null), row(2, 2, 2, 2, null), row(3, 3, 3, 3, null));
        assertThat(SQL.rows("SELECT wide FROM redefined WHERE k = 2")).containsExactly(row(2));

        SQL.run("CREATE OR REPLACE TABLE redefined AS SELECT 1 k");
        SQL.fails("ALTER TABLE redefined EXECUTE restore(version => '1')").hasMessageContaining("test.redefined to snapshot 1: the table has been replaced");
    }

    @Tag("long")
    @Test
    void testFallbackBranchIsRefused()
    {
        SQL.run("CREATE TABLE two_sources WITH (partitioned_by = ARRAY['d']) AS SELECT 'a' d, 1 k");
        SQL.run("CREATE BRANCH b IN TABLE two_sources");
        SQL.run("ALTER TABLE two_sources SET PROPERTIES scan_fallback_branch = 'b'");
        SQL.fails("ALTER TABLE two_sources EXECUTE restore(version => '1')").hasMessageContaining("takes partitions from branch 'b'");
    }

    @Tag("long")
    @Test
    void testRowKindColumnIsOnlyAValue()
    {
        Sql.create("restored_kinds", "k INT, op STRING", "primary-key=k", "bucket=1", "rowkind.field=op");
        SQL.run("INSERT INTO restored_kinds VALUES (1, '+I'), (2, '+U')");
        SQL.run("INSERT INTO restored_kinds VALUES (1, '-D'), (2, '+I'), (3, '+I')");
        assertThat(restore("restored_kinds", "1")).isEqualTo(counts(1, 1, 1));
        SQL.run("ALTER TABLE restored_kinds EXECUTE optimize");
        assertThat(SQL.rows("TABLE restored_kinds")).containsExactlyInAnyOrder(row(1, "+I"), row(2, "+U"));
    }

    @Tag("long")
    @Test
    void testTimeBeforeTheFirstCommit()
    {
        SQL.run("CREATE TABLE restored_empty (k int) WITH (primary_key = ARRAY['k'])");
        String instant = (String) SQL.value("SELECT CAST(current_timestamp AS varchar)");
        SQL.run("INSERT INTO restored_empty VALUES 1, 2");
        assertThat(restore("restored_empty", "latest")).isEqualTo(counts(0, 0, 0));
        assertThat(restore("restored_empty", instant)).isEqualTo(counts(0, 0, 2));
        assertThat(SQL.rows("TABLE restored_empty")).isEmpty();
    }

    @Tag("long")
    @Test
    void testBranch()
    {
        Sql.create("restored_trunk", "k INT", "primary-key=k", "bucket=1").with(Change.insert(1));
        SQL.run("CREATE BRANCH b IN TABLE restored_trunk");
        SQL.run("INSERT INTO restored_trunk VALUES 2");
        SQL.run("INSERT INTO \"restored_trunk$branch_b\" VALUES 3");
        SQL.run("INSERT INTO \"restored_trunk$branch_b\" VALUES 4");
        assertThat(restore("\"restored_trunk$branch_b\"", "2")).isEqualTo(counts(0, 0, 1));
        assertThat(SQL.rows("TABLE \"restored_trunk$branch_b\"")).containsExactlyInAnyOrder(row(1), row(3));
        assertThat(SQL.rows("TABLE restored_trunk")).containsExactlyInAnyOrder(row(1), row(2));
    }

    @Tag("long")
    @Test
    void testRefusals()
    {
        Sql.create("unrestored", "p INT, k INT", "partition=p").with(Change.insert(1, 1)).with(Change.insert(2, 2));
        String statement = "ALTER TABLE unrestored EXECUTE restore(version => '1')";
        SQL.fails("ALTER TABLE unrestored EXECUTE restore").hasMessageContaining("The argument version is required");
        SQL.fails("ALTER TABLE unrestored EXECUTE restore(version => '9')").hasMessageContaining("Snapshot 9 of table test.unrestored");
        SQL.fails("ALTER TABLE unrestored EXECUTE restore(version => '2999-01-01 00:00:00')").hasMessageContaining("not in the past");
        SQL.fails(statement + " WHERE p = 2").hasMessageContaining("restore takes no WHERE clause");
        SQL.fails(statement + " WHERE k = 2").isNotNull();
        SQL.fails(statement + " WHERE abs(p) = 2").isNotNull();
        SQL.with("as_of", SQL.value("SELECT CAST(current_timestamp AS varchar)")).fails(statement).hasMessageContaining("pinned to the past");
        SQL.fails("ALTER TABLE locked.test.unrestored EXECUTE restore(version => '1')").hasMessageContaining("read-only");
        SQL.run("CREATE VIEW unrestored_view AS TABLE unrestored");
        SQL.fails("ALTER TABLE unrestored_view EXECUTE restore(version => '1')").hasMessageContaining("not supported for views");
        SQL.as("reader").fails(statement).hasMessageContaining("Cannot insert into");
        SQL.as("inserter").fails(statement).hasMessageContaining("Cannot delete from");
        SQL.as("non_updater").fails(statement).hasMessageContaining("Cannot update columns");
        SQL.as("blind_editor").fails(statement).hasMessageContaining("Cannot select from");
        SQL.as("filtered_editor").fails(statement).hasMessageContaining("row filter");
        SQL.as("masked_editor").fails(statement).hasMessageContaining("column masks");
        SQL.run("EXPLAIN " + statement);
        assertThat(SQL.value("SELECT count(*) FROM unrestored")).isEqualTo(2L);

        SQL.as("editor").run(statement);
        assertThat(SQL.rows("TABLE unrestored")).containsExactly(row(1, 1));
    }

    private static List<List<Object>> restore(String table, String version)
    {
        return SQL.rows("ALTER TABLE %s EXECUTE restore(version => '%s')", table, version);
    }

    private static List<List<Object>> counts(long inserted, long updated, long deleted)
    {
        return List.of(
                row("inserted_rows_count", inserted),
                row("updated_rows_count", updated),
                row("deleted_rows_count", deleted),
                row("overwritten_commits_count", 0));
    }
}
