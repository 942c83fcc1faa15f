package dev.tidemark.trino.sql;

import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.commit.CommitRequest;
import io.trino.Session;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.MaterializedView.refreshed;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("long")
final class TestViewStatements
{
    @Test
    void testDefinition()
    {
        SQL.run("CREATE SCHEMA mv_home");
        String create =
                """
                CREATE MATERIALIZED VIEW paimon.mv_home.first
                GRACE PERIOD INTERVAL '0 1:00:00' DAY TO SECOND
                WHEN STALE FAIL
                COMMENT 'by region'
                WITH (
                   bucket = '2',
                   bucket_key = 'name',
                   file_format = 'orc',
                   partitioned_by = ARRAY['regionkey']
                ) AS
                SELECT
                  regionkey
                , name
                FROM
                  tpch.tiny.nation""";
        SQL.run(create);
        assertThat(SQL.value("SHOW CREATE MATERIALIZED VIEW mv_home.first")).isEqualTo(create);
        SQL.fails(create).hasMessageContaining("Materialized view already exists");
        SQL.run("CREATE MATERIALIZED VIEW IF NOT EXISTS mv_home.first AS SELECT 1 AS n");
        assertThat(SQL.run("REFRESH MATERIALIZED VIEW mv_home.first")).isEqualTo(25);
        assertThat(SQL.rows("SELECT DISTINCT file_format FROM mv_home.\"first$files\"")).containsExactly(row("orc"));
        assertThat(SQL.rows("TABLE mv_home.\"first$partitions\"")).hasSize(5);

        SQL.run("COMMENT ON COLUMN mv_home.first.name IS 'of the nation'");
        SQL.run("ALTER MATERIALIZED VIEW mv_home.first SET PROPERTIES file_format = 'avro'");
        SQL.run("ALTER MATERIALIZED VIEW mv_home.first RENAME TO mv_home.second");
        assertThat(SQL.rows("DESCRIBE mv_home.second")).contains(row("name", "varchar(25)", "", "of the nation"));
        assertThat(SQL.value("SELECT count(*) FROM mv_home.second")).isEqualTo(25L);
        SQL.run("REFRESH MATERIALIZED VIEW mv_home.second");
        assertThat(SQL.rows("SELECT DISTINCT file_format FROM mv_home.\"second$files\"")).containsExactly(row("avro"));

        SQL.run("CREATE OR REPLACE MATERIALIZED VIEW mv_home.second AS SELECT uuid() AS id");
        String listing = "system.metadata.materialized_views WHERE catalog_name = 'paimon' AND schema_name = 'mv_home'";
        assertThat(SQL.rows("SELECT name, freshness, last_fresh_time FROM %s", listing)).containsExactly(row("second", "STALE", null));
        assertThat(SQL.rows("SELECT column_name, data_type FROM information_schema.columns WHERE table_schema = 'mv_home'")).containsExactly(row("id", "uuid"));
        assertThat(SQL.run("REFRESH MATERIALIZED VIEW mv_home.second")).isEqualTo(1);
        SQL.fails("DROP SCHEMA mv_home").hasMessageContaining("non-empty");
        SQL.run("DROP SCHEMA mv_home CASCADE");
        assertThat(Sql.ROOT.resolve("mv_home.db")).doesNotExist();
    }

    @Test
    void testRefusals()
    {
        Sql.create("mv_table", "n INT").with(insert(1));
        SQL.run("CREATE VIEW mv_view AS SELECT 1 AS n");
        SQL.fails("CREATE OR REPLACE MATERIALIZED VIEW mv_table AS SELECT 1 AS n").hasMessageContaining("a table with that name already exists");
        SQL.fails("CREATE OR REPLACE MATERIALIZED VIEW mv_view AS SELECT 1 AS n").hasMessageContaining("already exists");
        SQL.fails("CREATE MATERIALIZED VIEW nowhere.mv AS SELECT 1 AS n").hasMessageContaining("nowhere");
        String create = "CREATE MATERIALIZED VIEW mv_refused WITH (%s) AS SELECT 1 AS n, current_timestamp AS t";
        SQL.fails(create, "primary_key = ARRAY['n']").hasMessageContaining("'primary_key' does not exist");
        SQL.fails(create, "extra_options = ARRAY['fields.n.default-value=1']").hasMessageContaining("cannot have the option");
        SQL.fails(create, "extra_options = ARRAY['data-file.prefix=../../mv_table/']").hasMessageContaining("cannot lead out of its folder");
        SQL.fails(create, "history_retention = '1 d'").hasMessageContaining("cannot have the option");
        SQL.fails("CREATE MATERIALIZED VIEW mv_refused AS SELECT JSON '1' AS j").hasMessageContaining("Cannot store column 'j'");

        MaterializedView view = refreshed("mv_unqualified", "SELECT n FROM mv_table");
        SQL.fails("ALTER MATERIALIZED VIEW mv_unqualified SET PROPERTIES history_retention = '1 d'").hasMessageContaining("cannot have the option");
        SQL.run("INSERT INTO mv_table VALUES 2");
        SQL.with("read_optimized", true).fails("REFRESH MATERIALIZED VIEW mv_unqualified").hasMessageContaining("read_optimized");
        SQL.fails("DROP MATERIALIZED VIEW locked.test.mv_unqualified").hasMessageContaining("read-only");
        SQL.run("EXPLAIN REFRESH MATERIALIZED VIEW mv_unqualified");
        SQL.run("CREATE SCHEMA mv_other");
        SQL.run("CREATE TABLE mv_other.mv_table AS SELECT 9 AS n");
        new Sql(Session.builder(SQL.session()).setSchema("mv_other").build()).fails("REFRESH MATERIALIZED VIEW test.mv_unqualified")
                .hasMessageContaining("Run USE paimon.test first");
        view.assertIs("STALE");
    }

    @Test
    void testDamagedRecordOfARefresh()
    {
        MaterializedView view = refreshed("mv_damaged", "SELECT 1 AS n");
        new WrittenTable(Sql.WAREHOUSE.table("mv_damaged")).commit(CommitRequest.truncate().withProperties(Map.of("tidemark.refresh", "{")));
        view.assertIs("STALE").refresh().assertIs("FRESH");
    }

    @Test
    void testLargeResult()
    {
        SQL.run("CREATE MATERIALIZED VIEW mv_large WITH (partitioned_by = ARRAY['part']) AS "
                + "SELECT mod(orderkey, 40) AS part, comment, with_timezone(CAST(orderdate AS timestamp), 'Asia/Tokyo') AS t FROM tpch.\"sf0.2\".orders");
        assertThat(SQL.run("REFRESH MATERIALIZED VIEW mv_large")).isEqualTo(300_000);
        assertThat(SQL.rows("SELECT sum(length(comment)), max(t) FROM mv_large"))
                .isEqualTo(SQL.rows("SELECT sum(length(comment)), max(with_timezone(CAST(orderdate AS timestamp), 'Asia/Tokyo')) FROM tpch.\"sf0.2\".orders"));
    }

    @Test
    void testTypesThatPaimonLacks()
    {
        String repeated = "TIMESTAMP '2025-10-26 %s:30:00.123456789012 UTC' AT TIME ZONE 'Europe/Warsaw'";
        refreshed(
                "mv_types",
                """
                SELECT TIME '01:02:03.123456789012' AS t, TIMESTAMP '2025-01-01 01:02:03.123456789012' AS fine, IPADDRESS '::1' AS ip, ROW(1, 'a') AS pair,
                    '' AS empty, ARRAY[UUID '12151fd2-7586-11e9-8f9e-2a86e4085a59', NULL] AS ids, CAST(NULL AS timestamp with time zone) AS absent,
                    MAP(ARRAY[TIMESTAMP '2025-07-01 12:00:00 Asia/Kolkata'], ARRAY[ROW(ARRAY[1], ARRAY[NULL, TIMESTAMP '2025-07-01 12:00 -03:00'])]) AS nested
                """).assertIs("FRESH");
        refreshed("mv_repeated_hour", "SELECT * FROM (VALUES %s, %s) AS hours (t)", repeated.formatted("00"), repeated.formatted("01"));
        assertThat(SQL.rows("SELECT to_iso8601(t) FROM mv_repeated_hour ORDER BY t"))
                .containsExactly(row("2025-10-26T02:30:00.123456789012+02:00"), row("2025-10-26T02:30:00.123456789012+01:00"));

        SQL.run("CREATE MATERIALIZED VIEW mv_by_zoned WITH (partitioned_by = ARRAY['t']) AS SELECT TIMESTAMP '2025-07-01 12:00 Asia/Tokyo' AS t, 1 AS n");
        SQL.run("CREATE MATERIALIZED VIEW mv_one_bucket WITH (bucket = '1', bucket_key = 'n') AS SELECT * FROM mv_by_zoned");
        SQL.run("CREATE MATERIALIZED VIEW mv_zoned_buckets WITH (bucket = '3', bucket_key = 't') AS SELECT * FROM mv_by_zoned");
        Stream.of("mv_by_zoned", "mv_one_bucket", "mv_zoned_buckets")
                .forEach(name -> new MaterializedView(name, "SELECT TIMESTAMP '2025-07-01 12:00 Asia/Tokyo', 1").refresh().assertIs("FRESH"));
    }

    @Test
    void testEveryPin()
    {
        WrittenTable table = Sql.create("mv_past", "k INT", "primary-key=k", "bucket=1").with(insert(1)).compact().tag("t");
        Snapshot past = table.table().snapshots().latest().orElseThrow();
        SQL.run("CREATE MATERIALIZED VIEW mv_sum GRACE PERIOD INTERVAL '1' DAY AS SELECT sum(k) AS total FROM mv_past");
        SQL.run("CREATE MATERIALIZED VIEW mv_strict WHEN STALE FAIL AS TABLE mv_past");
        SQL.run("CREATE VIEW mv_between AS TABLE mv_sum");
        SQL.run("CREATE MATERIALIZED VIEW mv_top AS TABLE mv_between");
        table.with(insert(2));
        Stream.of("mv_sum", "mv_strict", "mv_top").forEach(view -> SQL.run("REFRESH MATERIALIZED VIEW %s", view));
        assertThat(SQL.value("TABLE mv_top")).isEqualTo(3L);
        for (Sql pinned : List.of(
                SQL.with("as_of", past.time()),
                SQL.with("as_of_tag", "t"),
                SQL.with("scan_snapshot_id", past.id()),
                SQL.with("scan_timestamp_millis", past.timeMillis()),
                SQL.with("read_optimized", true))) {
            Stream.of("mv_sum", "mv_between", "mv_top").forEach(view -> assertThat(pinned.value("TABLE %s", view)).as(view).isEqualTo(1L));
            pinned.fails("TABLE mv_strict").hasMessageContaining("is stale");
            assertThat(pinned.rows("SELECT table_name FROM information_schema.columns WHERE column_name = 'total' AND table_schema = 'test'"))
                    .contains(row("mv_top"));
        }
        assertThat(SQL.value("WITH SESSION paimon.as_of_tag = 't' SELECT * FROM mv_top")).isEqualTo(1L);
        // Trino drops the clause before any connector sees it. The manual warns of that.
        assertThat(SQL.value("SELECT * FROM mv_sum FOR VERSION AS OF 't'")).isEqualTo(3L);
        assertThat(SQL.value("SELECT * FROM mv_sum FOR TIMESTAMP AS OF from_iso8601_timestamp('%s')", past.time())).isEqualTo(3L);
    }

    @Test
    void testStoredRowsAreReachedOnlyThroughTheView()
    {
        Sql.create("mv_open", "id INT, secret STRING").with(insert(1, "a"), insert(2, "b"));
        // The rules are for this name in any schema
        SQL.run("CREATE SCHEMA mv_rules");
        Sql sql = new Sql(Session.builder(SQL.session()).setSchema("mv_rules").build());
        sql.run("CREATE MATERIALIZED VIEW guarded WHEN STALE FAIL AS TABLE test.mv_open");
        sql.run("REFRESH MATERIALIZED VIEW guarded");
        sql.as("denied").fails("TABLE guarded").hasMessageContaining("Access Denied");
        assertThat(sql.as("filtered").rows("TABLE guarded")).containsExactly(row(1, "a"));
        assertThat(sql.as("masked").rows("SELECT DISTINCT secret FROM guarded")).containsExactly(row("***"));
        sql.as("masked").fails("REFRESH MATERIALIZED VIEW guarded").hasMessageContaining("Access Denied");
        for (String suffix : List.of("snapshots", "schemas", "options", "files", "manifests", "partitions", "buckets")) {
            assertThat(sql.rows("TABLE \"guarded$%s\"", suffix)).isNotEmpty();
            Stream.of("denied", "filtered", "masked")
                    .forEach(user -> sql.as(user).fails("TABLE \"guarded$%s\"", suffix).hasMessageContaining("Access Denied"));
        }
        for (String statement : List.of(
                "TABLE \"%s$ro\"",
                "TABLE \"%s$branch_main\"",
                "TABLE \"%s$branch_main$files\"",
                "TABLE \"%s$audit_log\"",
                "TABLE \"%s$changes\"",
                "TABLE \"%s$by_day\"",
                "SELECT * FROM TABLE(system.table_changes('mv_rules', '%s', 'delta', '0,1'))",
                "SELECT * FROM TABLE(system.table_diff('mv_rules', '%s', '1', '1'))",
                "INSERT INTO %s VALUES (3, 'c')",
                "INSERT INTO \"%s$branch_main\" VALUES (3, 'c')",
                "DELETE FROM %s",
                "UPDATE %s SET id = 3",
                "TRUNCATE TABLE %s",
                "ANALYZE %s",
                "ALTER TABLE %s EXECUTE optimize",
                "ALTER TABLE %s ADD COLUMN c integer",
                "ALTER TABLE %s DROP COLUMN secret",
                "ALTER TABLE %s RENAME COLUMN secret TO open",
                "ALTER TABLE %s SET PROPERTIES file_format = 'orc'",
                "ALTER TABLE %s RENAME TO mv_escaped",
                "CREATE BRANCH b IN TABLE %s",
                "CREATE OR REPLACE TABLE %s (n integer)",
                "CREATE OR REPLACE TABLE %s AS SELECT 1 AS n",
                "DROP TABLE %s")) {
            sql.fails(statement, "guarded").as(statement).hasMessageFindingMatch("(?i)materialized view");
        }
        assertThat(sql.rows("TABLE guarded")).containsExactlyInAnyOrder(row(1, "a"), row(2, "b"));
    }

    @Test
    void testDefinitionCannotBeForged()
    {
        Sql.create("mv_secrets", "n INT").with(insert(1));
        refreshed("mv_model", "SELECT n FROM mv_secrets");
        String option = "extra_properties = MAP(ARRAY['tidemark.materialized-view'], ARRAY['%s'])"
                .formatted(SQL.value("SELECT value FROM \"mv_model$options\" WHERE key = 'tidemark.materialized-view'"));
        SQL.run("CREATE TABLE mv_forged_table (LIKE mv_model INCLUDING PROPERTIES)");
        assertThat(SQL.rows("TABLE mv_forged_table")).isEmpty();
        SQL.run("CREATE MATERIALIZED VIEW mv_forged_view AS SELECT 0 AS n");
        for (String statement : List.of(
                "CREATE TABLE mv_forged (n integer) WITH (%s)",
                "CREATE TABLE mv_forged WITH (%s) AS SELECT 0 AS n",
                "CREATE OR REPLACE TABLE mv_forged_table (n integer) WITH (%s)",
                "ALTER TABLE mv_forged_table SET PROPERTIES %s",
                "CREATE MATERIALIZED VIEW mv_forged WITH (%s) AS SELECT 0 AS n",
                "ALTER MATERIALIZED VIEW mv_forged_view SET PROPERTIES %s")) {
            SQL.fails(statement, option).as(statement).hasMessageContaining("cannot be set or removed");
        }
    }
}
