package dev.tidemark.benchmarks;

import dev.tidemark.reader.Version;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

import static com.google.common.base.Preconditions.checkState;
import static java.lang.Math.max;

/**
 * One bucket of the {@code updated} shape against one with ten times the keys, cold, in a JVM with a small heap. Also the
 * large one on one thread against two.
 */
public final class ScaleBenchmark
{
    private static final int FACTOR = 10;
    // Until the compiler has finished, it takes the second core
    private static final int FIRST_WARMUPS = 12;
    private static final String HEAP = "-Xmx512m";

    private ScaleBenchmark() {}

    static String run(Warehouse warehouse, int rounds)
            throws Exception
    {
        long keys = max(1, warehouse.keys() / Warehouse.BUCKETS);
        oneBucket(warehouse.directory(), keys).prepare(Shape.UPDATED);
        oneBucket(warehouse.directory(), keys * FACTOR).prepare(Shape.UPDATED);

        return Jvm.fork(HEAP, ScaleBenchmark.class, warehouse.directory(), keys, rounds);
    }

    private static Warehouse oneBucket(Path directory, long keys)
    {
        return new Warehouse(directory, keys, 1);
    }

    public static void main(String[] arguments)
            throws Exception
    {
        Benchmark.silenceLibraries();
        long keys = Long.parseLong(arguments[1]);
        int rounds = Integer.parseInt(arguments[2]);
        Warehouse small = oneBucket(Path.of(arguments[0]), keys);
        Warehouse large = oneBucket(Path.of(arguments[0]), keys * FACTOR);

        StringBuilder report = Report.header("One bucket, cold, " + HEAP, List.of(
                "CPU ms, %,d keys".formatted(keys),
                "CPU ms, %,d keys".formatted(keys * FACTOR),
                "ratio",
                "wall ms, 1 thread",
                "wall ms, 2 threads",
                "speed-up"));
        for (Query query : List.of(Query.TWO, Query.ALL)) {
            Scan scan = query.scans(Shape.UPDATED, keys).getFirst();
            List<Samples> samples = Samples.interleave(
                    List.of(() -> read(small, scan, 1), () -> read(large, scan, 1), () -> read(large, scan, 2)),
                    query == Query.TWO ? FIRST_WARMUPS : 2,
                    rounds,
                    false);
            checkState(read(large, scan, 2).result().equals(new PaimonReader(large.open(Shape.UPDATED.tableName())).read(scan)), "Checksums differ");
            report.append(Report.row(query.label(), List.of(
                    samples.get(0).describe(Clock::cpu),
                    samples.get(1).describe(Clock::cpu),
                    samples.get(1).ratioTo(samples.get(0), Clock::cpu),
                    samples.get(1).describe(Clock::wall),
                    samples.get(2).describe(Clock::wall),
                    samples.get(1).ratioTo(samples.get(2), Clock::wall))));
        }
        System.out.print(report);
    }

    private static Samples.Timed read(Warehouse warehouse, Scan scan, int threads)
            throws Exception
    {
        Clock start = Clock.now();
        Checksum checksum = Checksum.EMPTY;
        try (ExecutorService executor = Executors.newFixedThreadPool(threads)) {
            for (Future<Checksum> split : executor.invokeAll(new TidemarkReader(warehouse, Shape.UPDATED.tableName()).plan(scan, Version.LATEST))) {
                checksum = checksum.plus(split.get());
            }
        }
        return new Samples.Timed(checksum, start.elapsed());
    }
}
