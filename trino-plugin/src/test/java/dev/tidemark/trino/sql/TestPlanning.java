package dev.tidemark.trino.sql;

import com.google.common.collect.Maps;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Seeds;
import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.schema.SchemaChange;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

/**
 * What the optimizer is told of a table, and what it saves.
 */
final class TestPlanning
{
    @Test
    void testDistinctValuesWithoutAnalyze()
    {
        Random random = new Random(1);
        Sql.create("sampled", "doc BIGINT, line INT, part BIGINT, kind STRING, serial STRING, rare DOUBLE", "primary-key=doc,line", "bucket=4")
                .with(IntStream.range(0, 80_000)
                        .mapToObj(row -> insert(
                                row / 4 * 1000L,
                                row % 4,
                                random.nextLong(10_000) * 77,
                                "kind" + random.nextInt(7),
                                "s" + (100_000 + row),
                                random.nextBoolean() ? 0.0 : random.nextDouble()))
                        .toList());

        Map<Object, List<Object>> statistics = statistics(SQL, "sampled");
        Map.of("doc", 20_000, "line", 4, "part", 10_000, "kind", 7, "serial", 80_000, "rare", 40_000).forEach((column, distinct) ->
                assertThat((Double) statistics.get(column).get(2)).as(column).isCloseTo(distinct, withinPercentage(20)));
        assertThat(statistics.get("serial").get(1)).isEqualTo(7 * 80_000.0);
        assertThat(statistics(SQL.with("sampled_statistics_enabled", false), "sampled").get("kind").get(2)).isNull();
    }

    @Test
    void testFirstRowsComeFromTheEndsOfBuckets()
    {
        Sql.create("ends", "plant INT, id INT, v INT", "primary-key=plant,id", "bucket=2")
                .with(IntStream.range(0, 10_000).mapToObj(id -> insert(1, id, 0)).toList())
                .with(IntStream.range(0, 1_500).mapToObj(id -> insert(1, id * 10, 1)).toList())
                .with(delete(1, 0, 0), delete(1, 14_990, 0));

        assertThat(SQL.rows("SELECT id, v FROM ends ORDER BY plant DESC, id DESC LIMIT 2")).containsExactly(row(14_980, 1), row(14_970, 1));
        assertThat(SQL.rows("SELECT id, v FROM ends ORDER BY plant, id LIMIT 2")).containsExactly(row(1, 0), row(2, 0));
        for (String order : List.of("ORDER BY plant DESC, id DESC", "ORDER BY plant, id", "ORDER BY plant", "")) {
            assertThat(rowsRead(SQL, "SELECT * FROM ends %s LIMIT 2".formatted(order))).as(order).isLessThan(100);
        }
        assertThat(rowsRead(SQL, "SELECT * FROM ends ORDER BY plant, id DESC LIMIT 2")).isEqualTo(10_498);
        assertThat(rowsRead(SQL.with("limit_pushdown_enabled", false), "SELECT * FROM ends ORDER BY plant, id LIMIT 2")).isEqualTo(10_498);
        assertThat(SQL.metrics("ends", "SELECT * FROM ends LIMIT 2")).containsEntry("bucketsRead", 1L);
    }

    @Test
    void testFiltersAreAppliedInTheScan()
    {
        Sql.create("sifted", "id INT, v INT", "primary-key=id", "bucket=1")
                .with(IntStream.range(0, 10_000).mapToObj(id -> insert(id, id % 100)).toList())
                .with(insert(7, 8), insert(8, 7), insert(9, 7));
        String query = "SELECT * FROM sifted WHERE v = 7";
        assertThat(rowsRead(SQL, query)).isEqualTo(101);
        assertThat(rowsRead(SQL.with("scan_filters_enabled", false), query)).isEqualTo(10_000);
    }

    @Test
    void testTinyPartitionsShareSplits()
    {
        List<Change> rows = IntStream.range(0, 100).mapToObj(day -> insert(day, day, 1)).toList();
        Sql.create("tiny_appended", "day INT, id INT, v INT", "partition=day", "file.format=avro").with(rows);
        Sql.create("tiny_keyed", "day INT, id INT, v INT", "partition=day", "primary-key=day,id", "bucket=2", "file.format=avro").with(rows);

        for (String table : List.of("tiny_appended", "tiny_keyed")) {
            assertThat(SQL.value("SELECT sum(v) FROM %s", table)).isEqualTo(100L);
            assertThat(splits(SQL, "SELECT sum(v) FROM " + table)).isBetween(16L, 36L);
        }
        assertThat(splits(SQL.with("split_packing_enabled", false), "SELECT sum(v) FROM tiny_keyed")).isEqualTo(100);
        assertThat(SQL.metrics("tiny_keyed", "SELECT * FROM tiny_keyed ORDER BY day DESC, id DESC LIMIT 3")).containsEntry("partitionsRead", 3L);
    }

    @Test
    void testGroupsAndJoinsNeedNoExchange()
    {
        WrittenTable heads = Sql.create("heads", "id INT, v INT", "primary-key=id", "bucket=2").with(insert(1, 1), insert(2, 2));
        Sql.create("lines", "id INT, line INT, v INT", "primary-key=id,line", "bucket-key=id", "bucket=2").with(insert(1, 1, 1), insert(1, 2, 2));
        Sql partitioned = SQL.withSystem("join_distribution_type", "PARTITIONED");
        String grouping = "SELECT id, sum(v) FROM heads GROUP BY id";

        for (String query : List.of(grouping, "SELECT id, sum(v) FROM lines GROUP BY id", "SELECT sum(lines.v) FROM lines JOIN heads USING (id)")) {
            assertThat(plan(partitioned, query)).contains("by 2 buckets").doesNotContain("Output partitioning: HASH");
            assertThat(plan(partitioned.with("bucket_execution_enabled", false), query)).contains("Output partitioning: HASH");
        }
        assertThat(plan(SQL, grouping)).doesNotContain("LocalExchange");
        heads.alter(new SchemaChange.SetOption("bucket", Optional.of("3")));
        assertThat(plan(SQL, grouping)).doesNotContain("buckets");
    }

    @Test
    void testEstimateAllowsForDeletes()
    {
        Sql.create("halved", "id INT", "primary-key=id", "bucket=1", "write-only=true")
                .with(IntStream.range(0, 1_000).mapToObj(Change::insert).toList())
                .with(IntStream.range(0, 500).mapToObj(id -> Change.delete(id * 2)).toList());
        assertThat(SQL.rows("SHOW STATS FOR halved").getLast().get(4)).isEqualTo(500.0);
    }

    @Test
    void testScanByBucketsWaitsForTheFilterOfItsJoin()
    {
        Sql.create("wanted", "id INT, v INT", "primary-key=id", "bucket=2").with(IntStream.range(0, 500).mapToObj(id -> insert(id, id % 100)).toList());
        Sql.create("steps", "id INT, step INT", "primary-key=id,step", "bucket-key=id", "bucket=2")
                .with(IntStream.range(0, 20_000).mapToObj(row -> insert(row / 2, row % 2)).toList());
        Sql sql = SQL.withSystem("join_distribution_type", "PARTITIONED").withSystem("join_reordering_strategy", "NONE");
        String query = "SELECT sum(n) FROM (SELECT id, count(*) n FROM steps GROUP BY id) JOIN wanted USING (id) WHERE v = 7";
        assertThat(plan(sql, query)).contains("by 2 buckets");
        assertThat(rowsRead(sql, query)).isEqualTo(10);
        assertThat(sql.value(query)).isEqualTo(10L);
        assertThat(sql.with("dynamic_filtering_wait_timeout", "0s").value(query)).isEqualTo(10L);
    }

    @Test
    @Tag("long")
    void testPushdownChangesNoAnswer()
    {
        Seeds.repeat(5, (_, random, log) -> new PushdownGame(Sql.WAREHOUSE, TestPlanning::rows, random, log).play(List.of(1, 2, 3, 4), 2));
    }

    private static List<List<Object>> rows(Map<String, String> properties, String joinDistribution, String query)
    {
        Sql sql = SQL.withSystem("join_distribution_type", joinDistribution);
        for (Map.Entry<String, String> property : properties.entrySet()) {
            sql = sql.with(property.getKey(), property.getValue());
        }
        return sql.rows("%s", query);
    }

    private static Map<Object, List<Object>> statistics(Sql sql, String table)
    {
        return Maps.uniqueIndex(sql.rows("SHOW STATS FOR %s", table), row -> String.valueOf(row.getFirst()));
    }

    private static String plan(Sql sql, String query)
    {
        return (String) sql.value("EXPLAIN %s", query);
    }

    private static long rowsRead(Sql sql, String query)
    {
        return ofScan(sql, query, "Input: (\\d+) row");
    }

    private static long splits(Sql sql, String query)
    {
        return ofScan(sql, query, "Splits: (\\d+)");
    }

    private static long ofScan(Sql sql, String query, String figure)
    {
        String plan = (String) sql.value("EXPLAIN ANALYZE VERBOSE %s", query);
        return Long.parseLong(Pattern.compile(figure).matcher(plan.substring(plan.indexOf("table = paimon:"))).results().findFirst().orElseThrow().group(1));
    }
}
