package dev.tidemark.trino.sql;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.schema.SchemaChange;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.IntFunction;

import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static io.trino.spi.type.BigintType.BIGINT;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Writes two random primary-key tables, and asks for their first rows, groups and joins with every pushdown on and off. The right answer is that of
 * the same query, without pushdown, on append tables that hold the rows which the library reads.
 */
public final class PushdownGame
{
    private static final Map<String, String> OFF = Map.of(
            "scan_filters_enabled", "false",
            "limit_pushdown_enabled", "false",
            "bucket_execution_enabled", "false",
            "split_packing_enabled", "false",
            "sampled_statistics_enabled", "false");
    private static final AtomicInteger TABLES = new AtomicInteger();
    private static final List<String> ENGINES = List.of(
            "merge-engine=deduplicate",
            "merge-engine=deduplicate;sequence.field=v",
            "merge-engine=deduplicate;deletion-vectors.enabled=true",
            "merge-engine=first-row;ignore-delete=true",
            "merge-engine=partial-update;partial-update.remove-record-on-delete=true",
            "merge-engine=aggregation;fields.v.aggregate-function=sum");

    private final Warehouse warehouse;
    private final Engine engine;
    private final Random random;
    private final List<String> log;
    private final KeyType keyType;

    public interface Engine
    {
        List<List<Object>> rows(Map<String, String> catalogProperties, String joinDistribution, String sql);
    }

    /**
     * The last two have stored keys that differ where their SQL values are equal, or are in another order.
     */
    private enum KeyType
    {
        INT("INT", number -> number - 50),
        BIGINT("BIGINT", number -> number * 1_000_003L),
        TEXT("VARCHAR(20)", number -> List.of("", "z", "é", "\uFFFD", "\uD83D\uDE00").get(number % 5) + number),
        CHAR("CHAR(8)", number -> (number / 3) + List.of("", " ", "\t").get(number % 3)),
        DOUBLE("DOUBLE", number -> number < 3 ? List.of(-0.0, 0.0, Double.NaN).get(number) : Double.valueOf(number / 2.0));

        private final String declaration;
        @SuppressWarnings("ImmutableEnumChecker")
        private final IntFunction<Object> value;

        KeyType(String declaration, IntFunction<Object> value)
        {
            this.declaration = declaration;
            this.value = value;
        }
    }

    /**
     * @param keyed and {@code copy} are as a query names them
     */
    private record Subject(String keyed, String copy) {}

    public PushdownGame(Warehouse warehouse, Engine engine, Random random, List<String> log)
    {
        this.warehouse = warehouse;
        this.engine = engine;
        this.random = random;
        this.log = log;
        this.keyType = random.nextBoolean() ? KeyType.INT : pick(List.of(KeyType.values()));
    }

    /**
     * @param bucketCounts to choose from
     */
    public void play(List<Integer> bucketCounts, int rounds)
    {
        Subject left = create(bucketCounts);
        Subject right = create(bucketCounts);
        for (int round = 0; round < rounds; round++) {
            checkFirstRows(pick(List.of(left, right)));
            checkFirstRows(pick(List.of(left, right)));
            String key = pick(List.of("a", "a", "a, b", "a, p", "p, b, a"));
            String groups = "SELECT count(*), sum(n * n), sum(n * s) FROM (SELECT count(*) n, sum(v) s FROM %1$s " + filter() + " GROUP BY " + key + ")";
            check(groups, left, right);
            String condition = Splitter.on(", ").splitToStream(key).map(column -> "l." + column + " = r." + column).collect(joining(" AND "));
            check(pick(List.of(
                    "SELECT count(*), sum(l.v * r.b) FROM (SELECT * FROM %1$s " + filter() + ") l JOIN (SELECT * FROM %2$s) r ON " + condition,
                    "SELECT count(*), count(l.b), count(r.b) FROM (SELECT * FROM %1$s) l FULL JOIN (SELECT * FROM %2$s " + filter() + ") r ON " + condition,
                    "SELECT count(*), sum(n * n) FROM (SELECT count(*) n FROM (SELECT * FROM %1$s) l RIGHT JOIN (SELECT * FROM %2$s) r ON " + condition
                            + " GROUP BY l.a)",
                    "SELECT count(*), count_if(a IN (SELECT a FROM %2$s WHERE v > 90)) FROM %1$s",
                    "SELECT count(*), sum(n * n) FROM (SELECT count(*) n FROM (SELECT * FROM %1$s UNION ALL SELECT * FROM %2$s) GROUP BY " + key + ")",
                    "SELECT sum(n) FROM (SELECT row_number() OVER (PARTITION BY " + key + ") n FROM %2$s)")), left, right);
        }
    }

    private Subject create(List<Integer> bucketCounts)
    {
        String name = "pushdown_" + TABLES.incrementAndGet();
        String columns = "p INT, a %s, b INT, v BIGINT, note STRING".formatted(keyType.declaration);
        boolean partitioned = random.nextBoolean();
        boolean fixed = random.nextInt(6) > 0;
        List<String> options = new ArrayList<>(Splitter.on(';').splitToList(pick(ENGINES)));
        options.add(partitioned ? "primary-key=p,a,b" : "primary-key=a,b");
        options.add("bucket=" + (fixed ? pick(bucketCounts) : -1));
        options.add("file.format=" + pick(List.of("parquet", "parquet", "orc", "avro")));
        if (partitioned) {
            options.add("partition=p");
        }
        if (fixed && random.nextInt(4) > 0) {
            options.add("bucket-key=a");
            options.add("bucket-function.type=" + pick(keyType == KeyType.INT ? List.of("default", "default", "mod", "hive") : List.of("default")));
        }
        log.add(name + " " + columns + " " + options);
        WrittenTable table = new WrittenTable(warehouse.create(name, columns, options.toArray(String[]::new)));
        int keys = pick(List.of(20, 400, 400));
        List<List<Object>> rows = List.of();
        String version = "";
        int commits = random.nextInt(1, 5);
        for (int commit = 0; commit < commits; commit++) {
            table.with(changes(keys, commit == 0));
            if (random.nextInt(4) == 0) {
                log.add("compact");
                table.compact();
            }
            if (version.isEmpty()) {
                rows = table.rows();
                version = random.nextInt(8) == 0 ? " FOR VERSION AS OF " + table.table().snapshots().latest().orElseThrow().id() : "";
            }
        }
        if (fixed && random.nextInt(5) == 0) {
            log.add("another number of buckets, which the files do not have");
            table.alter(new SchemaChange.SetOption("bucket", Optional.of(String.valueOf(pick(bucketCounts)))));
        }
        new WrittenTable(warehouse.create(name + "_copy", columns)).with(rows.stream().map(row -> insert(row.toArray())).toList());
        return new Subject(name + version, name + "_copy");
    }

    /**
     * Upserts in a range of keys, and often deletes of all keys near one end.
     */
    private List<Change> changes(int keys, boolean first)
    {
        int from = first ? 0 : random.nextInt(keys);
        int to = first ? keys : from + 1 + random.nextInt(keys);
        int deleted = first ? 0 : pick(List.of(0, keys / 20, keys / 2));
        int deletedFrom = random.nextBoolean() ? 0 : keys - deleted;
        double density = first ? 0.8 : random.nextDouble();
        log.add("write %s to %s, and delete %s from %s".formatted(from, to, deleted, deletedFrom));
        List<Change> changes = new ArrayList<>();
        for (int key = 0; key < 2 * keys; key++) {
            for (int b = 0; b < 4; b++) {
                Object[] row = {b % 3, keyType.value.apply(key), b, random.nextLong(100), random.nextBoolean() ? null : "n" + random.nextInt(9)};
                if (key >= deletedFrom && key < deletedFrom + deleted) {
                    changes.add(delete(row));
                }
                else if (key == from || (key > from && key < to && random.nextDouble() < density)) {
                    changes.add(insert(row));
                }
            }
        }
        return changes;
    }

    private void checkFirstRows(Subject table)
    {
        List<String> columns = pick(List.of(
                List.<String>of(),
                List.of("a"),
                List.of("a", "b"),
                List.of("a", "b"),
                List.of("p"),
                List.of("p", "a", "b"),
                List.of("a", "p", "b"),
                List.of("a", "b", "v"),
                List.of("a", "v"),
                List.of("b")));
        boolean descending = random.nextBoolean();
        String order = columns.stream().map(column -> column + (descending == (random.nextInt(8) > 0) ? " DESC" : "")).collect(joining(", "));
        String first = "SELECT * FROM %1$s " + filter() + (order.isEmpty() ? "" : " ORDER BY " + order) + " LIMIT " + pick(List.of(1, 3, 10, 60, 700));
        // Which of several equal rows come first is open, so rows are compared by the columns of the order, and each must be one of the table's
        List<Integer> channels = columns.stream().map(List.of("p", "a", "b", "v")::indexOf).toList();
        Function<List<List<Object>>, List<List<Object>>> sortValues = rows -> rows.stream()
                .map(row -> channels.stream().map(row::get).map(value -> value instanceof Double number ? (Object) (number + 0.0) : value).toList())
                .toList();
        List<List<Object>> expected = sortValues.apply(rows(OFF, first.formatted(table.copy())));
        Multiset<List<Object>> all = ImmutableMultiset.copyOf(rows(OFF, "SELECT * FROM " + table.copy()));
        for (Map<String, String> properties : List.of(on(), OFF)) {
            List<List<Object>> rows = rows(properties, first.formatted(table.keyed()));
            assertThat(sortValues.apply(rows)).isEqualTo(expected);
            assertThat(Multisets.difference(ImmutableMultiset.copyOf(rows), all)).isEmpty();
        }
    }

    private void check(String query, Subject left, Subject right)
    {
        List<List<Object>> expected = rows(OFF, query.formatted(left.copy(), right.copy()));
        assertThat(rows(on(), query.formatted(left.keyed(), right.keyed()))).isEqualTo(expected);
        assertThat(rows(OFF, query.formatted(left.keyed(), right.keyed()))).isEqualTo(expected);
        assertThat(rows(on(), query.formatted(left.keyed(), right.copy()))).isEqualTo(expected);
    }

    private String filter()
    {
        String value = keyType == KeyType.INT ? String.valueOf(random.nextInt(-60, 400)) : "a";
        return pick(List.of("", "", "", "WHERE p = 1", "WHERE p <> 1", "WHERE v > 70", "WHERE b = 2", "WHERE a >= " + value, "WHERE a < " + value));
    }

    private Map<String, String> on()
    {
        return Map.of("target_split_size", pick(List.of("64MB", "64MB", "4kB")));
    }

    private List<List<Object>> rows(Map<String, String> properties, String sql)
    {
        String distribution = pick(List.of("PARTITIONED", "PARTITIONED", "AUTOMATIC"));
        log.add(sql + " " + properties + " " + distribution);
        return engine.rows(properties, distribution, sql);
    }

    private <T> T pick(List<T> choices)
    {
        return choices.get(random.nextInt(choices.size()));
    }
}
