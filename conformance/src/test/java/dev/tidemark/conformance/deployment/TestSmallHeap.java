package dev.tidemark.conformance.deployment;

import com.google.common.base.Stopwatch;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.util.concurrent.Futures;
import dev.tidemark.cli.LocalServer;
import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import static dev.tidemark.format.snapshot.CommitKind.APPEND;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static io.airlift.concurrent.MoreFutures.toCompletableFuture;
import static java.time.temporal.ChronoUnit.MILLIS;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Every kind of statement on a real server with a heap of 1 GB, on tables that are larger than that once each row has its own
 * values. The server exits at its first {@code OutOfMemoryError}. Like {@code TestRealServer}, this needs the packaged plugin.
 * {@code -Dtidemark.small-heap.percent=30} gives a quicker run on fewer rows.
 */
@Tag("long")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
final class TestSmallHeap
{
    private static final int PERCENT = Integer.getInteger("tidemark.small-heap.percent", 100);
    private static final String KEYED = "primary_key = ARRAY['k'], bucket = '2'";
    private static final List<String> LISTINGS = List.of(
            "snapshots",
            "tags",
            "branches",
            "consumers",
            "schemas",
            "options",
            "aggregation_fields",
            "files",
            "manifests",
            "table_indexes",
            "buckets",
            "partitions",
            "statistics",
            "health");

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private Path warehouse;
    private Path etc;
    private LocalServer server;
    private CompletableFuture<?> exit = CompletableFuture.completedFuture(null);
    private Jdbc jdbc;

    /**
     * Every shape has the key {@code k}, the number {@code n} and the text {@code v}.
     */
    private enum Shape
    {
        MEGABYTE_ROWS(1_100, 1_000_000, "lpad(CAST(k AS varchar), 10, '0') || rpad('', 999990, 'x') AS v"),
        SHARED_VALUE(4_400, 250_000, "rpad('', 250000, 'x') AS v"),
        // 900 numbers and 98 texts of 1 KB beside the key and the number
        THOUSAND_COLUMNS(
                10_500, 1_000, "t AS v, " + IntStream.range(0, 997).mapToObj(column -> (column < 97 ? "t" : "k") + " AS c" + column).collect(joining(", ")));

        private final int rows;
        private final long textLength;
        private final String columns;

        Shape(int rows, long textLength, String columns)
        {
            this.rows = rows * PERCENT / 100;
            this.textLength = textLength;
            this.columns = columns;
        }

        String select(int step, int n)
        {
            return "SELECT k, BIGINT '%s' AS n, %s FROM (SELECT k, lpad(CAST(k AS varchar), 1000, '0') AS t FROM %s)"
                    .formatted(n, columns, keys(step, rows, step));
        }
    }

    private enum Engine
    {
        DEDUPLICATE(KEYED, (_, later) -> later),
        LOOKUP("primary_key = ARRAY['k'], changelog_producer = 'lookup', deletion_vectors_enabled = 'true'", (_, later) -> later),
        FIRST_ROW(KEYED + ", merge_engine = 'first-row'", (earlier, _) -> earlier),
        PARTIAL_UPDATE(KEYED + ", merge_engine = 'partial-update'", (_, later) -> later),
        AGGREGATION(KEYED + ", merge_engine = 'aggregation', extra_properties = MAP(ARRAY['fields.n.aggregate-function'], ARRAY['sum'])", Long::sum),
        APPEND("bucket = '2', bucket_key = 'k'", Long::sum),
        MASKED_APPEND("deletion_vectors_enabled = 'true'", Long::sum);

        private final String properties;
        private final BinaryOperator<Long> merge;

        Engine(String properties, BinaryOperator<Long> merge)
        {
            this.properties = properties;
            this.merge = merge;
        }

        boolean hasKey()
        {
            return properties.contains("primary_key");
        }

        boolean hasFixedBuckets()
        {
            return properties.contains("bucket");
        }
    }

    @BeforeAll
    void configure(@TempDir Path folder)
            throws Exception
    {
        Path standard = LocalServer.defaultConfiguration();
        etc = Files.createDirectories(folder.resolve("etc").resolve("catalog")).getParent();
        for (String file : List.of("config.properties", "log.properties", "catalog/paimon.properties")) {
            Files.copy(standard.resolve(file), etc.resolve(file));
        }
        Files.writeString(etc.resolve("jvm.config"), Files.readString(standard.resolve("jvm.config")).replaceFirst("-Xmx\\S+", "-Xmx1g"));
        warehouse = folder.resolve("warehouse");
    }

    // The tests share a server, so that what one statement leaks harms the next. One that has exited is replaced.
    @BeforeEach
    void start()
            throws IOException
    {
        if (exit.isDone()) {
            server = LocalServer.start(warehouse, 0, etc, line -> System.err.println(line.substring(0, Math.min(line.length(), 300))));
            exit = ProcessHandle.of(server.pid()).orElseThrow().onExit();
            jdbc = new Jdbc(server.port());
            run("CREATE SCHEMA IF NOT EXISTS test");
        }
    }

    @AfterAll
    void stop()
    {
        threads.shutdownNow();
        server.close();
    }

    @Test
    void testMegabyteRowsDeduplicated()
    {
        runEveryStatement(Shape.MEGABYTE_ROWS, Engine.DEDUPLICATE, "parquet");
    }

    @Test
    void testMegabyteRowsPartiallyUpdated()
    {
        runEveryStatement(Shape.MEGABYTE_ROWS, Engine.PARTIAL_UPDATE, "orc");
    }

    @Test
    void testMegabyteRowsAppended()
    {
        runEveryStatement(Shape.MEGABYTE_ROWS, Engine.APPEND, "avro");
    }

    @Test
    void testMegabyteRowsLookedUp()
    {
        runEveryStatement(Shape.MEGABYTE_ROWS, Engine.LOOKUP, "parquet");
    }

    @Test
    void testSharedValueAggregated()
    {
        runEveryStatement(Shape.SHARED_VALUE, Engine.AGGREGATION, "parquet");
    }

    @Test
    void testSharedValueLookedUp()
    {
        runEveryStatement(Shape.SHARED_VALUE, Engine.LOOKUP, "orc");
    }

    @Test
    void testSharedValueOfFirstRows()
    {
        runEveryStatement(Shape.SHARED_VALUE, Engine.FIRST_ROW, "avro");
    }

    @Test
    void testSharedValueAppended()
    {
        runEveryStatement(Shape.SHARED_VALUE, Engine.MASKED_APPEND, "parquet");
    }

    @Test
    void testThousandColumnsPartiallyUpdated()
    {
        runEveryStatement(Shape.THOUSAND_COLUMNS, Engine.PARTIAL_UPDATE, "parquet");
    }

    @Test
    void testThousandColumnsAppended()
    {
        runEveryStatement(Shape.THOUSAND_COLUMNS, Engine.APPEND, "orc");
    }

    @Test
    void testThousandColumnsDeduplicated()
    {
        runEveryStatement(Shape.THOUSAND_COLUMNS, Engine.DEDUPLICATE, "avro");
    }

    @Test
    void testThousandColumnsLookedUp()
    {
        runEveryStatement(Shape.THOUSAND_COLUMNS, Engine.LOOKUP, "parquet");
    }

    @Test
    void testOptimizeOfSharedValueThatPaimonWrote()
    {
        String text = "x".repeat(250_000);
        PaimonTable table = new PaimonWarehouse(warehouse).create("shared", "k INT, v STRING", "primary-key=k", "bucket=1", "write-only=true");
        table.commit(IntStream.range(0, 8_000).mapToObj(key -> insert(key, text)).toList()).compact(true).commit(insert(0, "first"), insert(7_999, "last"));
        run("ALTER TABLE test.shared EXECUTE optimize");
        assertThat(run("SELECT count(*), sum(length(v)) FROM test.\"shared$ro\"")).containsExactly(row(8_000, 7_998L * 250_000 + 9));
    }

    @Test
    void testUpdateOfEveryWideRow()
    {
        run("CREATE TABLE test.wide WITH (primary_key = ARRAY['k'], bucket = '8') AS SELECT k, 0 AS n, lpad(CAST(k AS varchar), 10, '0') || "
                + "rpad('', 30000, 'x') AS v FROM " + keys(1, 30_000, 1));
        run("UPDATE test.wide SET n = n + 1");
        assertThat(run("SELECT sum(n), sum(length(v)) FROM test.wide")).containsExactly(row(30_000, 30_000L * 30_010));
    }

    @Test
    void testRowsThatDoNotCompress()
    {
        String random = "array_join(transform(sequence(1, 500), i -> to_base64(sha512(to_big_endian_64(k * 1000 + i)))), '')";
        run("CREATE TABLE test.random WITH (primary_key = ARRAY['k'], bucket = '1') AS SELECT k * 7919 %% 15013 AS k, 0 AS n, %s AS v FROM %s"
                .formatted(random, keys(1, 15_000, 1)));
        run("UPDATE test.random SET n = 1");
        run("ALTER TABLE test.random EXECUTE optimize");
        assertThat(run("SELECT sum(n), sum(length(v)) FROM test.random")).containsExactly(row(15_000, 15_000L * 44_000));
    }

    @Test
    void testManyPartitions()
    {
        for (Shape shape : List.of(Shape.SHARED_VALUE, Shape.THOUSAND_COLUMNS)) {
            String table = "test.parted_" + shape;
            run("CREATE TABLE %s WITH (partitioned_by = ARRAY['p']) AS SELECT *, k %% 50 AS p FROM (%s)".formatted(table, shape.select(1, 1)));
            assertThat(run("SELECT count(DISTINCT p), sum(length(v)) FROM " + table)).containsExactly(row(50, shape.rows * shape.textLength));
        }
    }

    @Test
    void testHugeValues()
    {
        for (String format : List.of("parquet", "orc", "avro")) {
            String table = "test.huge_" + format;
            run("CREATE TABLE %s (k bigint, v varchar) WITH (primary_key = ARRAY['k'], bucket = '1', file_format = '%s')".formatted(table, format));
            run("INSERT INTO %s SELECT k, %s FROM %s".formatted(table, megabytes(50), keys(1, 1, 1)));
            assertThat(run("SELECT length(v) FROM " + table)).containsExactly(row(50_000_001));
        }
    }

    @Test
    void testValueNearTheLimit()
    {
        for (String format : List.of("parquet", "avro", "orc")) {
            String table = "test.largest_" + format;
            run(withoutExchange(), "CREATE TABLE %s WITH (file_format = '%s') AS SELECT %s AS v FROM %s"
                    .formatted(table, format, megabytes(125), keys(1, 1, 1)));
            assertThat(run("SELECT length(v) FROM " + table)).containsExactly(row(125_000_001));
        }
    }

    @Test
    void testRowBeyondTheLimit()
    {
        run("CREATE TABLE test.too_large (%s)".formatted(IntStream.range(0, 10).mapToObj("v%s varchar"::formatted).collect(joining(", "))));
        assertThatThrownBy(() -> run(withoutExchange(), "INSERT INTO test.too_large SELECT %s FROM (SELECT %s AS v FROM %s)"
                .formatted(String.join(", ", Collections.nCopies(10, "v")), megabytes(14), keys(1, 1, 1))))
                .hasMessageContainingAll("too large for table test.too_large", "column v0", "128MB");
        assertThat(snapshots("test.too_large")).isZero();
    }

    // Six at once exhaust the heap, which docs/memory.md states as a limit
    @Test
    void testTwoAtOnce()
            throws Exception
    {
        List<Callable<Integer>> users = new ArrayList<>();
        for (Shape shape : List.of(Shape.MEGABYTE_ROWS, Shape.SHARED_VALUE)) {
            for (String format : List.of("parquet", "orc", "avro")) {
                String table = "test.together_%s_%s".formatted(shape, format);
                run("CREATE TABLE %s WITH (%s, file_format = '%s') AS %s WITH NO DATA".formatted(table, KEYED, format, shape.select(2, 1)));
                users.add(() -> {
                    boolean inserted = attempt(table, "INSERT INTO %s %s".formatted(table, shape.select(2, 1)));
                    boolean updated = attempt(table, "UPDATE %s SET n = 2".formatted(table));
                    attempt(table, "ALTER TABLE %s EXECUTE optimize".formatted(table));
                    long rows = inserted ? shape.rows / 2 : 0;
                    assertThat(run("SELECT count(*), coalesce(sum(n), 0) FROM " + table)).containsExactly(row(rows, updated ? 2 * rows : rows));
                    return inserted && updated ? 1 : 0;
                });
            }
        }
        int succeeded = 0;
        try (ExecutorService two = Executors.newFixedThreadPool(2)) {
            for (Future<Integer> user : two.invokeAll(users)) {
                succeeded += user.get();
            }
        }
        assertThat(succeeded).isGreaterThanOrEqualTo(users.size() / 2);
    }

    @Test
    void testFailedStatementsLeaveTheBudgetFree()
    {
        run("CREATE TABLE test.failing WITH (%s) AS %s".formatted(KEYED, Shape.SHARED_VALUE.select(4, 1)));
        for (int attempt = 0; attempt < 15; attempt++) {
            assertThatThrownBy(() -> run("UPDATE test.failing SET n = 1 / (k - 4000)")).hasMessageContaining("Division by zero");
        }
        run("UPDATE test.failing SET n = n + 1");
        assertThat(run("SELECT sum(n) FROM test.failing")).containsExactly(row(Shape.SHARED_VALUE.rows / 2));
    }

    private void runEveryStatement(Shape shape, Engine engine, String format)
    {
        String name = "%s_%s".formatted(shape, engine).toLowerCase(Locale.ROOT);
        String table = "test." + name;
        UnaryOperator<String> suffixed = suffix -> "test.\"%s$%s\"".formatted(name, suffix);
        // The number of every row, by its key
        ListMultimap<Long, Long> model = ArrayListMultimap.create();

        // Trino's zstd for ORC is slow on a megabyte of one letter
        String compression = format.equals("orc") ? "snappy" : "zstd";
        run("CREATE TABLE %s WITH (%s, file_format = '%s', file_compression = '%s') AS %s"
                .formatted(table, engine.properties, format, compression, shape.select(1, 1)));
        LongStream.rangeClosed(1, shape.rows).forEach(key -> model.put(key, 1L));
        ListMultimap<Long, Long> first = ImmutableListMultimap.copyOf(model);
        assertRows(table, shape, model);
        run("ALTER TABLE %s EXECUTE create_tag('first')".formatted(table));
        long firstSnapshot = snapshots(table);

        run("INSERT INTO %s %s".formatted(table, shape.select(5, 2)));
        for (long key = 5; key <= shape.rows; key += 5) {
            model.put(key, engine.hasKey() ? engine.merge.apply(model.removeAll(key).getFirst(), 2L) : 2);
        }
        // The count leaves a cached merge of the keys alone, which the wide read then uses
        assertThat(run("SELECT count(*) FROM " + table)).containsExactly(row(model.size()));
        assertRows(table, shape, model);
        readAll("TABLE(system.table_changes(schema_name => 'test', table_name => '%s', incremental_between => '%s,%s'))"
                .formatted(name, firstSnapshot, snapshots(table)));

        run("UPDATE %s SET n = n + 10 WHERE k %% 4 = 0".formatted(table));
        LongStream.rangeClosed(1, shape.rows / 4).forEach(step -> model.get(4 * step).replaceAll(n -> n + 10));
        run("DELETE FROM %s WHERE k %% 7 = 0".formatted(table));
        model.keySet().removeIf(key -> key % 7 == 0);
        String merge =
                "MERGE INTO %s t USING (%s) s ON t.k = s.k WHEN MATCHED THEN UPDATE SET n = s.n WHEN NOT MATCHED THEN INSERT (k, n, v) VALUES (s.k, s.n, s.v)"
                        .formatted(table, shape.select(23, 100));
        // Until ANALYZE has measured the values, Trino takes the table for small and may try to hold all of it for the join
        boolean merged = attempt(table, merge);
        run("ANALYZE " + table);
        run("SHOW STATS FOR " + table);
        if (!merged) {
            run(merge);
        }
        for (long key = 23; key <= shape.rows; key += 23) {
            model.putAll(key, Collections.nCopies(Math.max(1, model.removeAll(key).size()), 100L));
        }
        assertRows(table, shape, model);

        long sum = model.values().stream().mapToLong(Long::longValue).sum();
        run("ALTER TABLE %s EXECUTE create_tag('last')".formatted(table));
        assertThat(run("SELECT sum(if(_change IN ('insert', 'update_after'), n, -n)) FROM TABLE(system.table_diff('test', '%s', 'first', 'last'))"
                .formatted(name)))
                .containsExactly(row(sum - shape.rows));
        if (engine.hasKey()) {
            assertThat(run("SELECT count(*), sum(n) FROM %s WHERE _valid_to IS NULL AND k <= 300".formatted(suffixed.apply("versions"))))
                    .isEqualTo(run("SELECT count(*), sum(n) FROM %s WHERE k <= 300".formatted(table)));
        }
        assertThat(run("SELECT sum(n), min(length(v)) FROM %s WHERE rowkind LIKE '+%%'".formatted(suffixed.apply("audit_log"))))
                .containsExactly(row(sum, shape.textLength));
        assertThat(run("SELECT max(length(v[1])) FROM " + suffixed.apply("binlog"))).containsExactly(row(shape.textLength));
        LISTINGS.forEach(listing -> run("SELECT * FROM " + suffixed.apply(listing)));
        assertRows(table + " FOR VERSION AS OF 'first'", shape, first);

        run("ALTER TABLE %s EXECUTE optimize".formatted(table));
        if (engine.hasFixedBuckets()) {
            run("ALTER TABLE %s EXECUTE rescale(bucket => 3)".formatted(table));
        }
        for (String procedure : List.of(
                "optimize_manifests",
                "delete_tag('last')",
                "expire_snapshots(retention_threshold => '1d')",
                "remove_orphan_files(retention_threshold => '2d')")) {
            run("ALTER TABLE %s EXECUTE %s".formatted(table, procedure));
        }
        assertRows("%s FOR TIMESTAMP AS OF from_iso8601_timestamp('%s')".formatted(table, Instant.now().truncatedTo(MILLIS)), shape, model);
        run("ALTER TABLE %s EXECUTE rollback_to_tag(tag => 'first')".formatted(table));
        assertThat(run("SELECT sum(n) FROM " + table)).containsExactly(row(shape.rows));
        run("CALL system.tag_schema('test', '%s')".formatted(name));
        run("CREATE BRANCH trial IN TABLE " + table);
        run("ALTER TABLE %s ADD COLUMN added int".formatted(table));
        run("CREATE OR REPLACE TABLE %s WITH (file_format = '%s') AS SELECT * FROM %s WHERE k %% 5 = 0".formatted(table, format, table));
        assertThat(run("SELECT count(*) FROM " + table)).containsExactly(row(shape.rows / 5));
        run("TRUNCATE TABLE " + table);
        run("DROP TABLE " + table);
    }

    private void assertRows(String relation, Shape shape, ListMultimap<Long, Long> model)
    {
        assertThat(run("SELECT count(*), sum(n), sum(length(v)) FROM " + relation))
                .containsExactly(row(model.size(), model.values().stream().mapToLong(Long::longValue).sum(), model.size() * shape.textLength));
        if (shape == Shape.THOUSAND_COLUMNS) {
            readAll(relation);
        }
    }

    private void readAll(String relation)
    {
        run("SELECT * FROM %s ORDER BY k LIMIT 1".formatted(relation));
    }

    /**
     * Runs a statement that may be refused for lack of memory, and must then change nothing.
     */
    private boolean attempt(String table, String sql)
    {
        long before = snapshots(table);
        try {
            run(sql);
            return true;
        }
        catch (IllegalStateException e) {
            assertThat(e.getCause()).hasMessageContaining("memory");
            assertThat(snapshots(table)).isEqualTo(before);
            System.out.println("Refused: " + e.getCause());
            return false;
        }
    }

    // Trino cannot pass a row of more than 64 MB from one stage to another
    private Jdbc withoutExchange()
    {
        return new Jdbc(server.port(), "&sessionProperties=redistribute_writes:false;scale_writers:false;task_scale_writers_enabled:false");
    }

    private long snapshots(String table)
    {
        return (Long) run("SELECT coalesce(max(snapshot_id), 0) FROM test.\"%s$snapshots\"".formatted(table.substring("test.".length()))).getFirst().getFirst();
    }

    private List<List<Object>> run(String sql)
    {
        return run(jdbc, sql);
    }

    private List<List<Object>> run(Jdbc client, String sql)
    {
        String start = sql.substring(0, Math.min(sql.length(), 120));
        Stopwatch watch = Stopwatch.createStarted();
        try {
            // The driver would go on asking a server that has exited for two minutes
            CompletableFuture<List<List<Object>>> rows = toCompletableFuture(Futures.submit(() -> client.run(sql), threads));
            CompletableFuture.anyOf(rows, exit).join();
            assertThat(exit).as("The server's exit during %s", start).isNotDone();
            return rows.join();
        }
        catch (CompletionException e) {
            throw new IllegalStateException(start + ": " + e.getCause().getMessage(), e.getCause());
        }
        finally {
            if (watch.elapsed().toSeconds() >= 2) {
                System.out.printf("%s: %s%n", watch, start);
            }
        }
    }

    // A text of that many million characters, and the digit of k
    private static String megabytes(int count)
    {
        return "replace(rpad(CAST(k AS varchar), %s, 'x'), 'x', rpad('', 1000000, 'y'))".formatted(count + 1);
    }

    // The function sequence gives at most 10,000 numbers, and the table function any
    private static String keys(int first, int last, int step)
    {
        return "TABLE(sequence(start => %s, stop => %s, step => %s)) AS keys(k)".formatted(first, last, step);
    }
}
