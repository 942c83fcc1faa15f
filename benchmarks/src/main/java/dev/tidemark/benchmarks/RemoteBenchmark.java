package dev.tidemark.benchmarks;

import com.google.common.collect.Lists;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;

/**
 * The {@code updated} shape on a {@link DistantDisk}, on one thread, beside Trino's own reader on the final rows.
 */
final class RemoteBenchmark
{
    private RemoteBenchmark() {}

    static String run(Warehouse warehouse, int rounds)
            throws Exception
    {
        warehouse.prepare(Shape.UPDATED);
        Function<Boolean, TidemarkReader> fresh = cachesColumns ->
                new TidemarkReader(DistantDisk.storage(), DistantDisk.ROOT, warehouse, Shape.UPDATED.tableName(), cachesColumns);
        TidemarkReader cached = fresh.apply(false);
        TidemarkReader withColumns = fresh.apply(true);
        Reader floor = new PlainParquetReader(
                warehouse.finalRows(Shape.UPDATED).stream().map(file -> DistantDisk.storage().inputFile(DistantDisk.ROOT + file)).toList(),
                cached.fields());

        StringBuilder report = Report.header(
                "Wall ms at %s ms and %s MB/s a request".formatted(DistantDisk.LATENCY_MILLIS, DistantDisk.MEGABYTES_A_SECOND),
                List.of("cold", "cached", "column cache", "plain Parquet"));
        for (Query query : List.of(Query.TWO, Query.ALL, Query.LOOKUP)) {
            Scan scan = query.scans(Shape.UPDATED, warehouse.keys()).getFirst();
            List<Callable<Samples.Timed>> tasks = new ArrayList<>(List.of(
                    () -> read(fresh.apply(false), scan), () -> read(cached, scan), () -> read(withColumns, scan)));
            if (query != Query.LOOKUP) {
                tasks.add(() -> read(floor, scan));
            }
            List<String> cells = new ArrayList<>(Lists.transform(Samples.interleave(tasks, 1, rounds, true), samples -> samples.describe(Clock::wall)));
            cells.addAll(Collections.nCopies(4 - cells.size(), "-"));
            report.append(Report.row(query.label(), cells));
        }
        return report.toString();
    }

    private static Samples.Timed read(Reader reader, Scan scan)
            throws Exception
    {
        Clock start = Clock.now();
        return new Samples.Timed(reader.read(scan), start.elapsed());
    }
}
