package dev.tidemark.benchmarks;

import dev.tidemark.format.Table;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.ingest.watch.LoadMetrics;
import dev.tidemark.reader.Version;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.TableWriter;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.HistoryUpkeep;
import org.apache.paimon.schema.Schema;

import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;

import static com.google.common.base.Preconditions.checkState;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static java.lang.Math.toIntExact;
import static java.lang.String.format;
import static java.util.Locale.ROOT;

/**
 * Ingest streams updates from Kafka into a full {@code partial-update} table whose history is recorded. This runs by the real clock, in a JVM with
 * a small heap that the broker and the producer share. Snapshots expire soon, which is the dear case: each batch reads the table for few changes.
 */
public final class ArchivingBenchmark
{
    private static final String HEAP = "-Xmx1g";
    private static final String FULL = "history_full";
    private static final String TABLE = "history_streamed";
    private static final int RETAINED_SECONDS = 30;
    private static final int SECONDS_PER_ROUND = 24;
    private static final int WARMUP_SECONDS = 10;

    private ArchivingBenchmark() {}

    static String run(Warehouse warehouse, int rounds)
            throws Exception
    {
        return Jvm.fork(HEAP, ArchivingBenchmark.class, warehouse.directory(), warehouse.keys(), rounds * SECONDS_PER_ROUND);
    }

    public static void main(String[] arguments)
            throws Exception
    {
        Benchmark.silenceLibraries();
        Warehouse warehouse = new Warehouse(Path.of(arguments[0]), Long.parseLong(arguments[1]));
        int seconds = Integer.parseInt(arguments[2]);
        warehouse.prepare(FULL, schema(), () -> fill(warehouse.table(FULL), warehouse.keys()));
        Warehouse.copy(warehouse.location(FULL), warehouse.location(TABLE));
        System.out.print(OrderStream.with(warehouse, TABLE, Shape.PARTIAL, toIntExact(warehouse.keys()), stream -> measure(warehouse, stream, seconds)));
    }

    private static Schema schema()
    {
        Schema schema = Shape.PARTIAL.schema();
        schema.options().putAll(Map.of(
                "write-only", "false", "snapshot.time-retained", RETAINED_SECONDS + " s", OptionKeys.HISTORY_RETENTION.key(), "400 d"));
        return schema;
    }

    private static void fill(Table table, long keys)
            throws Exception
    {
        TableSchema schema = table.schemas().latest();
        try (TableWriter writer = new TableWriter(table, schema, WriteOptions.DEFAULT, newSimpleAggregatedMemoryContext())) {
            new WriteInput(keys, false).generate(0, chunk -> writer.write(WriteInput.page(schema, chunk)));
            new TableCommit(table, schema, WriteOptions.DEFAULT.clock()).commit(CommitRequest.of(writer.prepare()));
        }
        archive(table);
    }

    private static String measure(Warehouse warehouse, OrderStream stream, int seconds)
            throws Exception
    {
        Table table = warehouse.table(TABLE);
        stream.steady(WARMUP_SECONDS, 1, () -> {});
        archive(table);

        double cpuBefore = archivingMillis();
        Clock start = Clock.now();
        LoadMetrics metrics = stream.steady(seconds, 1, () -> {});
        // The changes that were not yet due count too
        double archiving = archivingMillis() - cpuBefore + archive(table);
        double cores = archiving / 1e3 / seconds;
        double allCores = start.elapsed().cpu() / 1e3 / seconds;
        check(warehouse, stream);

        Targets targets = new Targets(format(
                ROOT, "%,d changes a second for %,d s on %,d keys, `partial-update`, %s", OrderStream.STEADY_RATE, seconds, warehouse.keys(), HEAP));
        targets.add("Archiving", format(ROOT, "%.2f cores, of %.2f for the process", cores, allCores), "half a core", cores <= 0.5);
        Duration lag = metrics.lagQuantileBound(0.99);
        String lags = format(ROOT, "at most %.2f s; the longest %.2f s", lag.toMillis() / 1e3, metrics.lagQuantileBound(1).toMillis() / 1e3);
        targets.add("Ingest's lag, 99th percentile", lags, "under 1.5 s", lag.toMillis() < 1500);
        return targets.markdown();
    }

    /**
     * Once the last snapshot has expired, the archive must give what Paimon read from it.
     */
    private static void check(Warehouse warehouse, OrderStream stream)
            throws Exception
    {
        Scan scan = Query.TWO.scans(Shape.PARTIAL, warehouse.keys()).getFirst().thorough();
        Checksum expected = new PaimonReader(warehouse.open(TABLE)).read(scan);
        Table table = warehouse.table(TABLE);
        long snapshot = table.snapshots().latest().orElseThrow().id();
        Instant instant = Instant.now();
        stream.steady(1, 1, () -> {});
        new Expiry(table, WriteOptions.DEFAULT.clock()).expireOlderThan(Duration.ZERO);
        archive(table);
        new Expiry(table, WriteOptions.DEFAULT.clock()).expireOlderThan(Duration.ZERO);
        checkState(!table.snapshots().exists(snapshot), "Snapshot %s has not expired", snapshot);
        checkState(new TidemarkReader(warehouse, TABLE).read(scan, new Version.AtInstant(instant)).equals(expected), "Checksums differ");
    }

    /**
     * @return the CPU milliseconds that it took
     */
    private static double archive(Table table)
    {
        long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        new HistoryUpkeep(table, WriteOptions.DEFAULT.clock()).archive(newSimpleAggregatedMemoryContext());
        return (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start) / 1e6;
    }

    /**
     * The CPU time so far of the threads on which ingest archives.
     */
    private static double archivingMillis()
    {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("archive-"))
                .mapToLong(thread -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.threadId()))
                .sum() / 1e6;
    }
}
