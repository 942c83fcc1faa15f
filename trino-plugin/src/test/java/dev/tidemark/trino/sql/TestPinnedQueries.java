package dev.tidemark.trino.sql;

import com.google.common.collect.Iterables;
import dev.tidemark.format.Table;
import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.upkeep.HistoryUpkeep;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static org.assertj.core.api.Assertions.assertThat;

final class TestPinnedQueries
{
    @Test
    @Tag("long")
    void testWithSession()
    {
        WrittenTable table = Sql.create("templated", "k INT", "primary-key=k", "bucket=1").with(insert(1)).tag("one");
        Instant then = tick();
        table.with(insert(2)).tag("two").with(insert(3));
        SQL.run("CREATE VIEW templated_view AS SELECT k FROM templated");
        String pin = "WITH SESSION paimon.as_of = '%s' ".formatted(then);

        for (String query : List.of(
                "SELECT max(k) FROM templated",
                "TABLE templated_view",
                "WITH keys AS (TABLE templated) SELECT (SELECT max(k) FROM keys)",
                "SELECT max(k) FROM \"templated$versions\"",
                "SELECT count(*) FROM \"templated$files\"",
                "SELECT max(k) - 1 FROM templated FOR VERSION AS OF 'two'",
                "SELECT k - 1 FROM TABLE(system.table_diff('test', 'templated', 'latest', 'two'))")) {
            assertThat(SQL.value(pin + query)).as(query).isEqualTo(1L);
        }
        assertThat(SQL.value("WITH SESSION paimon.as_of = '' SELECT max(k) FROM templated")).isEqualTo(3L);
        Sql prepared = SQL.preparing("pinned", "WITH SESSION paimon.as_of = ? SELECT k FROM templated WHERE k < ?");
        assertThat(prepared.value("EXECUTE pinned USING '%s', 9", then)).isEqualTo(1L);

        // A catalog's own pin has to be lifted
        Sql.createCatalog("shifted", "paimon.as-of-tag=two");
        assertThat(SQL.value("WITH SESSION shifted.as_of = '%s', shifted.as_of_tag = '' TABLE shifted.test.templated", then)).isEqualTo(1L);

        // Trino's limits, which docs/auditing.md lists. If a new Trino lifts one, take it out there.
        SQL.with("statistics_enabled", true).fails(pin + "TABLE templated").hasMessageContaining("UnsupportedOperationException");
        SQL.fails("WITH SESSION paimon.as_of = to_iso8601(DATE '2026-03-01') TABLE templated").hasMessageContaining("Query not registered");
        assertThat(SQL.value("EXPLAIN " + pin + "TABLE templated")).asString().contains("snapshot=1 ");
        assertThat(SQL.value("EXPLAIN ANALYZE " + pin + "TABLE templated")).asString().contains("snapshot=3 ");
        for (String statement : List.of("SELECT * FROM (%s)", "INSERT INTO templated %s", "CREATE TABLE copied AS %s", "CREATE VIEW copied AS %s")) {
            SQL.fails(statement, pin + "TABLE templated").as(statement).hasMessageContaining("mismatched input");
        }
    }

    @Test
    @Tag("long")
    void testTableBeforeItsFirstCommitIsEmpty()
    {
        Instant before = tick();
        SQL.run("CREATE TABLE unwritten (k int) WITH (primary_key = ARRAY['k'], history_retention = '1 d')");
        Instant created = tick();
        SQL.run("ALTER TABLE unwritten ADD COLUMN v int");
        Instant altered = tick();
        assertThat(SQL.with("as_of", created).rows("TABLE unwritten")).isEmpty();
        WrittenTable table = new WrittenTable(Sql.WAREHOUSE.table("unwritten")).with(insert(1, 1)).with(insert(1, 2));

        for (Runnable event : List.<Runnable>of(() -> {}, table::expire)) {
            event.run();
            SQL.with("as_of", before).fails("TABLE unwritten").hasMessageContaining("before the first commit");
            assertThat(SQL.with("as_of", created).rows("DESCRIBE unwritten")).hasSize(1);
            assertThat(SQL.with("as_of", altered).rows("SELECT v FROM unwritten")).isEmpty();
            for (String suffix : List.of("versions", "changes", "files", "ro")) {
                assertThat(SQL.with("as_of", created).rows("TABLE \"unwritten$%s\"", suffix)).as(suffix).isEmpty();
            }
            assertThat(SQL.with("as_of", created).value("SELECT live_rows FROM \"unwritten$health\"")).isEqualTo(0L);
            assertThat(SQL.rows("SELECT * FROM TABLE(system.table_diff('test', 'unwritten', '%s', 'latest'))", created)).containsExactly(row("insert", 1, 2));
        }

        // The retention passes
        table.write(insert(1, 3));
        new HistoryUpkeep(table.table(), Clock.offset(Clock.systemUTC(), Duration.ofDays(3))).archive(newSimpleAggregatedMemoryContext());
        table.expire();
        new HistoryUpkeep(table.table(), Clock.offset(Clock.systemUTC(), Duration.ofDays(3))).archive(newSimpleAggregatedMemoryContext());
        SQL.with("as_of", created).fails("TABLE unwritten").hasMessageContaining("have expired");
    }

    @Test
    void testWhatMayNotHaveBeenEmptyIsRefused()
    {
        SQL.run("CREATE TABLE forgetful (k int)");
        WrittenTable table = new WrittenTable(Sql.WAREHOUSE.table("forgetful"));
        Instant created = tick();
        table.write(insert(1));
        SQL.run("CREATE BRANCH later IN TABLE forgetful");
        assertThat(SQL.with("as_of", created).rows("TABLE forgetful")).isEmpty();
        SQL.fails("SELECT * FROM forgetful FOR TIMESTAMP AS OF from_iso8601_timestamp('%s')", created).hasMessageContaining("before the first commit");
        SQL.with("as_of", created).fails("TABLE \"forgetful$branch_later\"").hasMessageContaining("before the first commit");

        table.with(insert(2)).with(insert(3)).expire();
        SQL.with("as_of", created).fails("TABLE forgetful").hasMessageContaining("have expired");
    }

    @Test
    void testTableDoesNotExistWhileItsFirstRowsAreWritten()
    {
        SQL.run("CREATE TABLE slowly AS SELECT 1 k");
        Table table = Sql.WAREHOUSE.table("slowly");
        Instant writing = Iterables.getOnlyElement(table.storage().listFiles(table.location() + "/bucket-0")).lastModified();
        SQL.with("as_of", writing.minusMillis(1)).fails("TABLE slowly").hasMessageContaining("before the first commit");
    }

    /**
     * An instant later than all that has happened, and earlier than all that will.
     */
    static Instant tick()
    {
        sleepUninterruptibly(Duration.ofMillis(2));
        Instant now = Instant.ofEpochMilli(System.currentTimeMillis());
        sleepUninterruptibly(Duration.ofMillis(2));
        return now;
    }
}
