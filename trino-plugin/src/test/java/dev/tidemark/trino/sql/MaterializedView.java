package dev.tidemark.trino.sql;

import java.util.stream.Stream;

import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A materialized view whose grace period is zero: Trino reads its stored rows exactly while it is fresh.
 */
public record MaterializedView(String name, String query)
{
    public static MaterializedView refreshed(String name, String query, Object... arguments)
    {
        MaterializedView view = new MaterializedView(name, query.formatted(arguments));
        SQL.run("CREATE MATERIALIZED VIEW %s GRACE PERIOD INTERVAL '0' SECOND AS %s", name, view.query());
        return view.refresh();
    }

    public MaterializedView refresh()
    {
        SQL.run("REFRESH MATERIALIZED VIEW %s", name);
        return this;
    }

    public Object freshness()
    {
        String views = "system.metadata.materialized_views";
        return SQL.value("SELECT freshness FROM %s WHERE catalog_name = 'paimon' AND schema_name = 'test' AND name = '%s'", views, name);
    }

    /**
     * Also checks the rows against those of the query.
     */
    public MaterializedView assertIs(String freshness)
    {
        assertThat(freshness()).as(name).isEqualTo(freshness);
        assertThat(SQL.rows("TABLE %s", name)).as(name).containsExactlyInAnyOrderElementsOf(SQL.rows("%s", query));
        return this;
    }

    /**
     * Checks that a change makes the fresh view stale, and refreshes it.
     */
    public MaterializedView assertStaleAfter(String... statements)
    {
        assertThat(freshness()).as(name).isEqualTo("FRESH");
        Stream.of(statements).forEach(statement -> SQL.run("%s", statement));
        return assertIs("STALE").refresh();
    }

    public MaterializedView assertFreshAfter(String... statements)
    {
        Stream.of(statements).forEach(statement -> SQL.run("%s", statement));
        return assertIs("FRESH");
    }
}
