package dev.tidemark.benchmarks;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.trino.PaimonPlugin;
import io.trino.execution.QueryStats;
import io.trino.plugin.iceberg.IcebergPlugin;
import io.trino.testing.DistributedQueryRunner;
import io.trino.testing.MaterializedRow;
import io.trino.testing.QueryRunner;

import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

import static io.trino.testing.TestingSession.testSessionBuilder;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;

/**
 * The same SQL in one Trino on the same rows: as an Iceberg table, and as Paimon tables that are merged, compacted, appended to, or read as of a tag.
 */
final class SqlBenchmark
{
    private static final int WARMUPS = 6;
    private static final int ROUNDS_FACTOR = 3;
    private static final String ICEBERG = "iceberg.bench.final_rows";

    private SqlBenchmark() {}

    static String run(Warehouse warehouse, int rounds)
            throws Exception
    {
        warehouse.prepare(Shape.UPDATED);
        warehouse.finalRows(Shape.UPDATED);
        warehouse.derive(Shape.UPDATED, "compacted", warehouse::compact);
        warehouse.derive(Shape.UPDATED, "tagged", table -> {
            table.createTag("old");
            warehouse.commitUpdates(table, new Orders(Shape.UPDATED, 4));
        });
        List<String> tables = List.of(ICEBERG, "updated", "updated_compacted", "updated_final", "updated_tagged FOR VERSION AS OF 'old'");
        String maxima = Stream.of(Column.values()).map(column -> "max(" + column.columnName() + ")").collect(joining(", "));
        Map<String, String> queries = ImmutableMap.of(
                Query.TWO.label(), "SELECT sum(quantity), max(status) FROM %s",
                Query.FILTER.label(), "SELECT sum(quantity), max(status) FROM %s WHERE quantity < " + Shape.UPDATED.firstPercentileOfQuantity(),
                Query.ALL.label(), "SELECT " + maxima + " FROM %s");

        List<String> columns = List.of("Iceberg", "`updated`", "compacted", "append", "old tag (times the latest)");
        StringBuilder cpu = Report.header("SQL, cached: CPU ms (times Iceberg's)", columns);
        StringBuilder wall = Report.header("SQL, cached: wall ms (times Iceberg's)", columns);
        try (QueryRunner trino = start(warehouse)) {
            addIceberg(trino, warehouse);
            for (Map.Entry<String, String> query : queries.entrySet()) {
                List<Callable<Samples.Timed>> tasks = tables.stream()
                        .<Callable<Samples.Timed>>map(table -> () -> execute(trino, query.getValue().formatted(table)))
                        .toList();
                List<Samples> samples = Samples.interleave(tasks, WARMUPS, rounds * ROUNDS_FACTOR, true);
                cpu.append(Report.row(query.getKey(), cells(samples, Clock::cpu)));
                wall.append(Report.row(query.getKey(), cells(samples, Clock::wall)));
            }
        }
        return cpu + "\n" + wall;
    }

    private static List<String> cells(List<Samples> samples, ToDoubleFunction<Clock> time)
    {
        return List.of(
                samples.get(0).describe(time),
                samples.get(1).compare(samples.get(0), time),
                samples.get(2).compare(samples.get(0), time),
                samples.get(3).compare(samples.get(0), time),
                samples.get(4).compare(samples.get(1), time));
    }

    /**
     * The CPU time is what Trino charges to the query. The process's would mostly be the JIT compiler's, and bring every ratio near 1.
     */
    static Samples.Timed execute(QueryRunner trino, String sql)
    {
        QueryRunner.MaterializedResultWithPlan result = trino.executeWithPlan(trino.getDefaultSession(), sql);
        QueryStats statistics = trino.getCoordinator().getQueryManager().getFullQueryInfo(result.queryId()).getQueryStats();
        double cpu = statistics.getTotalCpuTime().getValue(MILLISECONDS);
        List<List<Object>> rows = result.result().getMaterializedRows().stream().map(MaterializedRow::getFields).toList();
        return new Samples.Timed(rows, new Clock(cpu, statistics.getElapsedTime().getValue(MILLISECONDS)));
    }

    static QueryRunner start(Warehouse warehouse)
            throws Exception
    {
        System.setProperty("airlift.quiet", "true");
        QueryRunner trino = DistributedQueryRunner.builder(testSessionBuilder().setCatalog("paimon").setSchema(Warehouse.DATABASE).build())
                .setWorkerCount(0)
                .build();
        Benchmark.silenceLibraries();
        trino.installPlugin(new PaimonPlugin());
        trino.createCatalog("paimon", "paimon", Map.of("warehouse", "file://" + warehouse.root(), "fs.local.enabled", "true", "local.location", "/"));
        return trino;
    }

    private static void addIceberg(QueryRunner trino, Warehouse warehouse)
    {
        trino.installPlugin(new IcebergPlugin());
        trino.createCatalog("iceberg", "iceberg", Map.of(
                "iceberg.catalog.type", "TESTING_FILE_METASTORE",
                "hive.metastore.catalog.dir", "local:///iceberg",
                "fs.local.enabled", "true",
                "local.location", warehouse.root().toString()));
        trino.execute("CREATE SCHEMA IF NOT EXISTS iceberg.bench");
        // Iceberg has no timestamp(3), so that column comes back wider and is compared by value
        trino.execute("CREATE TABLE IF NOT EXISTS " + ICEBERG + " WITH (format = 'PARQUET', compression_codec = 'ZSTD') AS SELECT * FROM updated");
    }
}
