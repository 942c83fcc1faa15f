package dev.tidemark.benchmarks;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Sets;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

import static java.util.stream.Collectors.joining;

/**
 * The same SQL on the same rows: as an Iceberg table, and as Paimon tables that are merged, compacted, appended to, or read as of a tag.
 */
final class LayoutBenchmark
{
    private static final int WARMUPS = 6;
    private static final int ROUNDS_FACTOR = 3;
    private static final String ICEBERG = "iceberg.bench.final_rows";

    private LayoutBenchmark() {}

    static String run(SqlServer server, Warehouse warehouse, Set<SqlServer.Catalog> catalogs, int rounds)
            throws Exception
    {
        warehouse.prepare(Shape.UPDATED);
        warehouse.finalRows(Shape.UPDATED);
        warehouse.derive(Shape.UPDATED, "compacted", warehouse::compact);
        warehouse.derive(Shape.UPDATED, "tagged", table -> {
            table.createTag("old");
            warehouse.commitUpdates(table, new Orders(Shape.UPDATED, 4));
        });
        server.trino().execute("CREATE SCHEMA IF NOT EXISTS iceberg.bench");
        // Iceberg has no timestamp(3), so that column comes back wider and is compared by value
        server.trino().execute("CREATE TABLE IF NOT EXISTS " + ICEBERG + " WITH (format = 'PARQUET', compression_codec = 'ZSTD') AS SELECT * FROM updated");

        List<String> tables = List.of(ICEBERG, "updated", "updated_compacted", "updated_final", "updated_tagged FOR VERSION AS OF 'old'");
        String maxima = Stream.of(Column.values()).map(column -> "max(" + column.columnName() + ")").collect(joining(", "));
        Map<String, String> queries = ImmutableMap.of(
                Query.TWO.label(), "SELECT sum(quantity), max(status) FROM %s",
                Query.FILTER.label(), "SELECT sum(quantity), max(status) FROM %s WHERE quantity < " + Shape.UPDATED.firstPercentileOfQuantity(),
                Query.ALL.label(), "SELECT " + maxima + " FROM %s");
        List<String> columns = List.of("Iceberg", "`updated`", "compacted", "append", "old tag (times the latest)");
        StringBuilder report = Report.header("CPU ms (times Iceberg's)", columns);
        for (SqlServer.Catalog catalog : Sets.difference(catalogs, Set.of(SqlServer.Catalog.FIRST))) {
            for (Map.Entry<String, String> query : queries.entrySet()) {
                List<Callable<Samples.Timed>> tasks = tables.stream()
                        .<Callable<Samples.Timed>>map(table -> () -> server.execute(catalog, Warehouse.DATABASE, query.getValue().formatted(table)))
                        .toList();
                report.append(Report.row(query.getKey() + ", " + catalog.label(), cells(Samples.interleave(tasks, WARMUPS, rounds * ROUNDS_FACTOR, true))));
            }
        }
        return report.toString();
    }

    private static List<String> cells(List<Samples> samples)
    {
        return List.of(
                samples.get(0).describe(Clock::cpu),
                samples.get(1).compare(samples.get(0), Clock::cpu),
                samples.get(2).compare(samples.get(0), Clock::cpu),
                samples.get(3).compare(samples.get(0), Clock::cpu),
                samples.get(4).compare(samples.get(1), Clock::cpu));
    }
}
