package dev.tidemark.benchmarks;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.benchmarks.Samples.Timed;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.catalog.FileSystemCatalog;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.history.Trend;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.TableWriter;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.schema.TableCreation;
import io.trino.spi.block.Block;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.testing.QueryRunner;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static java.lang.String.format;
import static java.util.Locale.ROOT;
import static java.util.stream.Collectors.joining;

/**
 * A trend over a {@link Workload}, beside the same query on an append table that stores the rows of each point. That table is written from the
 * workload's definition, in the order of time, so it also checks the trend's answers.
 */
final class TrendBenchmark
{
    private static final int WARMUPS = 4;
    private static final int ROUNDS_FACTOR = 2;
    private static final int PREVIEW_WARMUPS = 20;
    private static final double TARGET = 3;

    private TrendBenchmark() {}

    /**
     * @param hours how many hourly points to ask for, up to the last commit
     */
    static String run(Warehouse warehouse, List<Workload> workloads, int hours, int rounds)
            throws Exception
    {
        for (Workload workload : workloads) {
            SimulatedDays.prepare(warehouse, workload);
            writePoints(warehouse, workload, points(workload, hours));
        }
        List<String> reports = new ArrayList<>();
        try (QueryRunner trino = SqlServer.start(warehouse)) {
            for (Workload workload : workloads) {
                reports.add(compare(trino, workload, points(workload, hours), rounds));
            }
        }
        return String.join("\n", reports);
    }

    private static String compare(QueryRunner trino, Workload workload, List<Instant> points, int rounds)
            throws Exception
    {
        String sums = IntStream.range(0, workload.values()).mapToObj(column -> ", sum(v" + column + ")").collect(joining("", "count(*), sum(k)", ""));
        Map<String, String> queries = ImmutableMap.of(
                "Every column, summed for each hour", "SELECT to_unixtime(_as_of), " + sums + " FROM %s GROUP BY _as_of ORDER BY 1",
                "Late orders for each hour", "SELECT to_unixtime(_as_of), count(*) FROM %s AND v0 < v1 GROUP BY _as_of ORDER BY 1",
                "One column, summed over all hours", "SELECT sum(v0) FROM %s");
        String trend = "\"%s$by_hour\" WHERE _as_of BETWEEN %s AND %s"
                .formatted(workload.tableName(), HistoryQueries.literal(points.getFirst()), HistoryQueries.literal(points.getLast()));
        // The append table has no other rows, and is spared the filter
        List<String> relations = List.of(pointsName(workload, points) + " WHERE true", trend);

        String title = format(ROOT, "`%s`: %s hourly points, %,d rows", workload.tableName(), points.size(), (long) points.size() * workload.keys());
        Targets targets = new Targets(title);
        StringBuilder times = Report.header(
                "SQL: median (times the append table's)", List.of("Append, wall ms", "`$by_hour`, wall ms", "Append, CPU ms", "`$by_hour`, CPU ms"));
        for (Map.Entry<String, String> query : queries.entrySet()) {
            List<Callable<Timed>> tasks = relations.stream()
                    .<Callable<Timed>>map(relation -> () -> SqlServer.execute(trino, query.getValue().formatted(relation)))
                    .toList();
            List<Samples> samples = Samples.interleave(tasks, WARMUPS, rounds * ROUNDS_FACTOR, true);
            Samples append = samples.getFirst();
            Samples own = samples.getLast();
            times.append(Report.row(query.getKey(), List.of(
                    append.describe(Clock::wall), own.compare(append, Clock::wall), append.describe(Clock::cpu), own.compare(append, Clock::cpu))));
            double wall = own.median(Clock::wall) / append.median(Clock::wall);
            double cpu = own.median(Clock::cpu) / append.median(Clock::cpu);
            targets.add(query.getKey(), format(ROOT, "%.2f times in wall time, %.2f in CPU", wall, cpu), "3 times", Math.max(wall, cpu) <= TARGET);
        }

        List<Callable<Timed>> previews = Stream.of("", "$by_minute")
                .<Callable<Timed>>map(suffix -> () -> SqlServer.execute(trino, "SELECT * FROM \"%s%s\" LIMIT 100".formatted(workload.tableName(), suffix)))
                .toList();
        List<Samples> samples = Samples.interleave(previews, PREVIEW_WARMUPS, rounds * ROUNDS_FACTOR, false);
        return targets.markdown() + "\n" + times + "%nA preview of `$by_minute` takes %s ms, and one of the table %s.%n"
                .formatted(samples.getLast().describe(Clock::wall), samples.getFirst().describe(Clock::wall));
    }

    private static List<Instant> points(Workload workload, int hours)
    {
        int count = Math.min(hours, 24 * workload.days());
        return IntStream.range(0, count).mapToObj(index -> workload.timeOf(workload.lastCommit()).minus(Duration.ofHours(count - 1 - index))).toList();
    }

    private static String pointsName(Workload workload, List<Instant> points)
    {
        return "%s_%s_points".formatted(workload.tableName(), points.size());
    }

    private static void writePoints(Warehouse warehouse, Workload workload, List<Instant> points)
    {
        Catalog catalog = new FileSystemCatalog(Storage.local(), warehouse.root().toString());
        TableName name = new TableName(Warehouse.DATABASE, pointsName(workload, points));
        List<Field> fields = new ArrayList<>(workload.definition().fields());
        fields.add(new Field(fields.size(), Trend.AS_OF.name(), Trend.AS_OF.type()));
        TableSchema definition = new TableSchema(0, fields, fields.size() - 1, List.of(), List.of(), Options.of(Map.of()), Optional.empty(), 0);
        Table table = catalog.findTable(name).orElseGet(() -> new TableCreation(catalog, WriteOptions.DEFAULT.clock()).create(name, definition));
        if (table.snapshots().latest().isPresent()) {
            return;
        }
        TableSchema schema = table.schemas().latest();
        try (TableWriter writer = new TableWriter(table, schema, WriteOptions.DEFAULT, newSimpleAggregatedMemoryContext())) {
            for (Instant point : points) {
                Block asOf = RunLengthEncodedBlock.create(
                        Trend.AS_OF.type().storedType(), packDateTimeWithZone(point.toEpochMilli(), UTC_KEY), workload.keys());
                writer.write(workload.rowsAt(workload.commitAt(point)).appendColumn(asOf));
            }
            new TableCommit(table, schema, WriteOptions.DEFAULT.clock()).commit(CommitRequest.of(writer.prepare()));
        }
    }
}
