package dev.tidemark.trino.sql;

import dev.tidemark.writer.FileContents;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static dev.tidemark.trino.sql.Sql.WAREHOUSE;
import static org.assertj.core.api.Assertions.assertThat;

final class TestErase
{
    private static final String HISTORY = "tidemark.history.retention=30d";

    @Test
    void testErase()
            throws IOException
    {
        Sql.create("customers", "email STRING, city STRING", "primary-key=email", "bucket=1", HISTORY)
                .with(insert("ann@x.org", "Aberdeen"), insert("bob@x.org", "Bern"), insert("zoe@x.org", "Zagreb"))
                .with(insert("ann@x.org", "Avignon"), insert("bob@x.org", "Bonn"));
        SQL.run("DELETE FROM customers WHERE email = 'zoe@x.org'");
        List<String> values = List.of("ann@", "zoe@", "Aberdeen", "Avignon", "Zagreb");
        assertThat(FileContents.holding(WAREHOUSE.table("customers"), values)).isNotEmpty();
        // The server's caches have these rows now
        assertThat(SQL.rows("SELECT * FROM customers FOR VERSION AS OF 2")).hasSize(3);

        assertThat(SQL.rows("ALTER TABLE customers EXECUTE erase WHERE email IN ('ann@x.org', 'zoe@x.org', 'nobody@x.org')"))
                .contains(row("erased_keys_count", 2), row("unread_files_count", 0));

        assertThat(FileContents.holding(WAREHOUSE.table("customers"), values)).isEmpty();
        assertThat(SQL.rows("SELECT * FROM customers")).containsExactly(row("bob@x.org", "Bonn"));
        assertThat(SQL.rows("SELECT * FROM customers FOR VERSION AS OF 2")).containsExactly(row("bob@x.org", "Bonn"));
        assertThat(SQL.rows("SELECT _snapshot_id, _change, city FROM \"customers$changes\""))
                .containsExactlyInAnyOrder(row(1, "insert", "Bern"), row(2, "update_before", "Bern"), row(2, "update_after", "Bonn"));
        assertThat(SQL.rows("SELECT erased_by, key_count, snapshot_id, end_time >= start_time, query_id IS NOT NULL FROM \"customers$erasures\""))
                .containsExactly(row("admin", 2, 4, true, true));
        assertThat(Files.readString(Sql.QUERY_LOG)).contains("FROM customers").doesNotContain("nobody@x.org");
    }

    @Test
    void testRefusals()
    {
        Sql.create("unerased", "a INT, b STRING, v INT, r ROW<x INT>", "primary-key=a,b", "bucket=1", HISTORY)
                .with(insert(1, "x", 1, null), insert(1, "y", 2, null), insert(2, "x", 3, null), insert(2, "y", 4, null));
        String erase = "ALTER TABLE unerased EXECUTE erase ";
        for (String filter : List.of("", "WHERE true", "WHERE a IS NOT NULL", "WHERE b >= ''", "WHERE a IN (SELECT v FROM unerased)")) {
            SQL.fails(erase + filter).hasMessageContaining("is missing, has a subquery, or is true of every key");
        }
        SQL.fails(erase + "WHERE a = 1 AND v = 1").hasMessageContaining("names the column 'v'");
        for (String filter : List.of(
                "(a = 1 AND b = 'x') OR (a = 2 AND b = 'y')", "a = 1 AND upper(b) = 'X'", "a = 1 AND r.x = 1", "a = 1 AND \"$bucket\" = 3")) {
            SQL.fails(erase + "WHERE " + filter).hasMessageContainingAll("not a list or a range of one column's values", "a = ... AND b IN (...)");
        }
        // Trino itself refuses what it does not show to a connector
        for (String filter : List.of("a = 1 AND rand() < 0.5", "a IN (SELECT v FROM unerased WHERE v = 1)")) {
            SQL.fails(erase + "WHERE " + filter).hasMessageContaining("not able to handle provided WHERE expression");
        }
        SQL.as("editor").fails(erase + "WHERE a = 1").hasMessageContaining("Access Denied");
        SQL.fails("ALTER TABLE locked.test.unerased EXECUTE erase WHERE a = 1").hasMessageContaining("read-only");
        SQL.fails(erase + "(retention_threshold => '0s') WHERE a = 1").hasMessageContaining("shorter than the minimum retention");
        SQL.run(erase + "WHERE a = 1 AND a = 2");
        SQL.run("EXPLAIN " + erase + "WHERE a = 1");
        assertThat(SQL.value("SELECT count(*) FROM \"unerased$snapshots\"")).isEqualTo(1L);

        // Other statements still leave a filter on the key to Trino
        assertThat((String) SQL.value("EXPLAIN SELECT * FROM unerased WHERE a = 1")).contains("filterPredicate");
        SQL.fails("ALTER TABLE unerased EXECUTE optimize WHERE a = 1").hasMessageContaining("only partition columns");
    }

    @Test
    @Tag("long")
    void testFiltersOnEachKindOfKey()
    {
        assertErases("a integer, b varchar", "(1, 'x'), (1, 'y'), (2, 'x'), (3, 'x'), (4, 'x')", "b = 'y'", "a = BIGINT '3' AND b = 'x'", "a NOT IN (1, 4)");
        assertErases("a char(3)", "'a', 'a\t', 'a b', 'b', 'c', 'd'", "a = 'a'", "a > CHAR 'b' AND a <= CHAR 'c'");
        assertErases("a double", "0e0, -1e0, 1e0, nan(), infinity()", "a = -0e0", "a > 0");
        assertErases("a decimal(30, 2), b date", "(1.5, DATE '2026-01-01'), (1.51, DATE '2026-01-01'), (2, DATE '2027-01-01')", "a < 1.505", "year(b) = 2027");
        assertErases(
                "a timestamp(3) with time zone",
                "TIMESTAMP '2026-01-01 10:00:00 UTC', TIMESTAMP '2026-01-02 10:00:00 UTC', TIMESTAMP '2026-01-03 10:00:00 UTC'",
                "a = TIMESTAMP '2026-01-01 11:00:00 Europe/Berlin'",
                "date(a) = DATE '2026-01-02'");
    }

    @Test
    @Tag("long")
    void testPartitionThatIsErasedLosesItsFolder()
    {
        SQL.run("CREATE TABLE visits (customer varchar, visit bigint, page varchar) "
                + "WITH (primary_key = ARRAY['customer', 'visit'], partitioned_by = ARRAY['customer'], history_retention = '1 d')");
        SQL.run("INSERT INTO visits VALUES ('annabel', 1, 'pharmacy'), ('annabel', 2, 'pharmacy'), ('bob', 1, 'garden')");
        SQL.run("ANALYZE visits");
        List<String> values = List.of("annabel", "pharmacy");
        assertThat(FileContents.holding(WAREHOUSE.table("visits"), values)).contains("customer=annabel").anyMatch(path -> path.startsWith("manifest/index-"));

        assertThat(SQL.rows("ALTER TABLE visits EXECUTE erase WHERE customer = 'annabel'")).contains(row("erased_keys_count", 2));
        assertThat(FileContents.holding(WAREHOUSE.table("visits"), values)).isEmpty();
        assertThat(SQL.rows("SELECT * FROM visits FOR VERSION AS OF 1")).containsExactly(row("bob", 1, "garden"));
        for (String suffix : List.of("files", "manifests", "partitions", "health", "audit_log", "statistics", "by_minute")) {
            assertThat(SQL.rows("SELECT * FROM \"visits$%s\"", suffix).toString()).doesNotContain(values);
        }
    }

    // Each filter must take exactly the rows that a query finds with it
    private static void assertErases(String key, String rows, String... filters)
    {
        SQL.run("CREATE TABLE typed_keys (%s) WITH (primary_key = ARRAY[%s], history_retention = '1 d')", key, key.contains(", b ") ? "'a', 'b'" : "'a'");
        SQL.run("INSERT INTO typed_keys VALUES %s", rows);
        for (String filter : filters) {
            List<List<Object>> kept = SQL.rows("SELECT * FROM typed_keys WHERE NOT (%s) OR rand() < 0", filter);
            Object count = SQL.value("SELECT count(*) FROM typed_keys WHERE %s", filter);
            assertThat((long) count).as(filter).isPositive();
            assertThat(SQL.rows("ALTER TABLE typed_keys EXECUTE erase WHERE %s", filter)).as(filter).contains(row("erased_keys_count", count));
            assertThat(SQL.rows("SELECT * FROM typed_keys")).as(filter).containsExactlyInAnyOrderElementsOf(kept);
            assertThat(SQL.rows("SELECT * FROM typed_keys FOR VERSION AS OF 1")).as(filter).containsExactlyInAnyOrderElementsOf(kept);
        }
        SQL.run("ALTER TABLE typed_keys SET PROPERTIES history_retention = DEFAULT");
        SQL.run("ALTER TABLE typed_keys EXECUTE drop_history");
        SQL.run("DROP TABLE typed_keys");
    }
}
