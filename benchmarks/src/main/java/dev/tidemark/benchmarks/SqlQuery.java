package dev.tidemark.benchmarks;

import com.google.common.io.Resources;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A query on the {@link TpchTables}.
 *
 * @param target the most CPU that it should take, as a multiple of Iceberg's
 * @param determinate whether every table with the same rows gives the same answer
 */
record SqlQuery(String name, String sql, double target, boolean determinate)
{
    static final double TPCH_MEAN_TARGET = 0.9;

    private static final int TPCH_QUERIES = 22;
    private static final Pattern VIEW = Pattern.compile("CREATE OR REPLACE VIEW (\\w+) AS([^;]*);");

    SqlQuery(String name, String sql, double target)
    {
        this(name, sql, target, true);
    }

    /**
     * The queries that come with Trino's generator of the data. The view of one becomes a WITH clause.
     */
    static List<SqlQuery> tpch()
            throws IOException
    {
        List<SqlQuery> queries = new ArrayList<>();
        for (int number = 1; number <= TPCH_QUERIES; number++) {
            String text = Resources.toString(Resources.getResource("io/trino/tpch/queries/q%s.sql".formatted(number)), UTF_8);
            String statement = VIEW.matcher(text.replaceAll("--.*", "")).replaceAll("WITH $1 AS ($2)").replace(";", "");
            queries.add(new SqlQuery("q" + number, statement, 1.2));
        }
        return queries;
    }

    /**
     * What dashboards ask, one thing at a time.
     */
    static List<SqlQuery> dashboard()
    {
        String byKey = "SELECT max(total) FROM (SELECT sum(%s) AS total FROM %s GROUP BY %s)";
        return List.of(
                new SqlQuery("full-scan", "SELECT l_shipmode, l_returnflag, sum(l_quantity), sum(l_extendedprice), count(*) FROM lineitem GROUP BY 1, 2", 1.1),
                new SqlQuery("small-grouping", "SELECT o_orderstatus, count(*), sum(o_totalprice) FROM orders GROUP BY 1", 1.1),
                new SqlQuery("distinct", "SELECT DISTINCT l_shipmode FROM lineitem", 1.1),
                new SqlQuery("min-max", "SELECT min(l_shipdate), max(l_shipdate), max(l_extendedprice) FROM lineitem", 1.1),
                new SqlQuery("filter-2-percent", "SELECT count(*), sum(l_extendedprice) FROM lineitem WHERE l_shipmode = 'AIR' AND l_quantity < 8", 1.0),
                new SqlQuery("filter-few-rows", "SELECT * FROM lineitem WHERE l_suppkey = 77", 0.7),
                new SqlQuery(
                        "bucket-join",
                        "SELECT o_orderpriority, sum(l_extendedprice) FROM orders JOIN lineitem ON o_orderkey = l_orderkey GROUP BY 1",
                        0.9),
                new SqlQuery("group-by-key", byKey.formatted("o_totalprice", "orders", "o_orderkey"), 0.7),
                new SqlQuery("group-by-bucket-key", byKey.formatted("l_quantity", "lineitem", "l_orderkey"), 0.7),
                new SqlQuery("first-50", "SELECT * FROM orders ORDER BY o_orderkey LIMIT 50", 0.2),
                new SqlQuery("last-50", "SELECT * FROM orders ORDER BY o_orderkey DESC LIMIT 50", 0.2),
                new SqlQuery("any-50", "SELECT * FROM lineitem LIMIT 50", 1.0, false));
    }
}
