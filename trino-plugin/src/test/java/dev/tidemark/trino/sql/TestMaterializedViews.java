package dev.tidemark.trino.sql;

import dev.tidemark.writer.WrittenTable;
import org.junit.jupiter.api.Test;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

final class TestMaterializedViews
{
    @Test
    void testFreshUntilDataIsCommitted()
    {
        WrittenTable source = Sql.create("mv_orders", "k INT, v INT", "primary-key=k", "bucket=1").with(insert(1, 10)).with(insert(2, 20));
        MaterializedView view = MaterializedView.refreshed("mv_total", "SELECT sum(v) AS total FROM mv_orders");
        source.compact().expire();
        view.assertIs("FRESH");
        assertThat((String) SQL.value("EXPLAIN TABLE mv_total")).contains("test.mv_total").doesNotContain("mv_orders");
        source.with(insert(1, 11));
        view.assertIs("STALE").refresh().assertIs("FRESH");
    }

    @Test
    void testPinnedSessionReadsTheSources()
    {
        WrittenTable source = Sql.create("mv_pinned_source", "n INT").with(insert(1)).tag("first").with(insert(2));
        SQL.run("CREATE MATERIALIZED VIEW mv_pinned AS SELECT sum(n) AS total FROM mv_pinned_source");
        SQL.run("REFRESH MATERIALIZED VIEW mv_pinned");
        source.with(insert(4));
        // Without a grace period, any stale rows will do
        assertThat(SQL.value("TABLE mv_pinned")).isEqualTo(3L);
        assertThat(SQL.with("as_of_tag", "first").value("TABLE mv_pinned")).isEqualTo(1L);
        SQL.with("as_of_tag", "first").fails("REFRESH MATERIALIZED VIEW mv_pinned").hasMessageContaining("pinned to the past");
    }
}
