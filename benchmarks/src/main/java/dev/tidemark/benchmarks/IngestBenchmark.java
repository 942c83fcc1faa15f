package dev.tidemark.benchmarks;

import dev.tidemark.format.Table;
import dev.tidemark.ingest.watch.LoadMetrics;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

import static com.google.common.base.Preconditions.checkState;
import static java.lang.Math.toIntExact;

/**
 * An {@link OrderStream}: first a backlog as fast as it goes, then a steady stream into the table that this left.
 */
final class IngestBenchmark
{
    private static final String TABLE = "ingested";
    private static final int STEADY_SECONDS_PER_ROUND = 12;
    private static final int QUARTERS = 4;
    private static final int HEAP_SAMPLES = 3;

    private final Warehouse warehouse;
    private final OrderStream stream;
    private final int keys;

    private IngestBenchmark(Warehouse warehouse, OrderStream stream, int keys)
    {
        this.warehouse = warehouse;
        this.stream = stream;
        this.keys = keys;
    }

    static String run(Warehouse warehouse, int rounds)
            throws Exception
    {
        int keys = toIntExact(Math.ceilDiv(warehouse.keys(), 5));
        return OrderStream.with(warehouse, TABLE, Shape.UPDATED, keys, stream -> {
            IngestBenchmark benchmark = new IngestBenchmark(warehouse, stream, keys);
            return benchmark.backlog(rounds) + "\n" + benchmark.steady(rounds * STEADY_SECONDS_PER_ROUND);
        });
    }

    private String backlog(int rounds)
            throws Exception
    {
        long events = 2L * keys;
        stream.send(events);
        Samples samples = Samples.interleave(List.of(() -> {
            warehouse.recreate(TABLE, Shape.UPDATED.columns()
                    .primaryKey(Column.ORDER_ID.columnName())
                    .option("bucket", String.valueOf(Warehouse.BUCKETS))
                    .option("snapshot.time-retained", "10 s")
                    .build());
            Clock start = Clock.now();
            long committed = stream.load(true, _ -> false).committedEvents();
            Clock elapsed = start.elapsed();
            checkState(committed == events, "%s of %s events are committed", committed, events);
            checkKeys();
            return new Samples.Timed(committed, elapsed);
        }), 1, Math.min(rounds, 3), true).getFirst();
        return String.format(
                Locale.ROOT,
                """
                | Ingest of a backlog from Kafka, 16 fields | Events a second | Per CPU second, broker included | Wall ms |
                |---|--:|--:|--:|
                | %,d JSON events on %,d keys | %,.0f | %,.0f | %s |
                """,
                events,
                keys,
                events * 1e3 / samples.median(Clock::wall),
                events * 1e3 / samples.median(Clock::cpu),
                samples.describe(Clock::wall));
    }

    private String steady(int seconds)
            throws Exception
    {
        List<String> heap = new ArrayList<>();
        List<String> files = new ArrayList<>();
        List<Long> samples = new ArrayList<>();
        LoadMetrics metrics = stream.steady(seconds, QUARTERS * HEAP_SAMPLES, () -> {
            samples.add(Jvm.liveHeap());
            if (samples.size() == HEAP_SAMPLES) {
                // A compaction in progress only adds to a sample, so the least is what is retained
                heap.add(String.valueOf(Collections.min(samples) >> 20));
                samples.clear();
                Table table = warehouse.table(TABLE);
                files.add(String.valueOf(table.manifests().liveFiles(table.snapshots().latest().orElseThrow()).size()));
            }
        });
        checkKeys();
        return String.format(
                Locale.ROOT,
                """
                | Ingest of a steady stream | Median lag at most | 99th percentile at most | Longest | Heap MB by quarter, broker included \
                | Live files by quarter |
                |---|--:|--:|--:|--:|--:|
                | %,d events a second for %,d s | %s | %s | %s | %s | %s |
                """,
                OrderStream.STEADY_RATE,
                seconds,
                lag(metrics, 0.5),
                lag(metrics, 0.99),
                lag(metrics, 1),
                String.join(", ", heap),
                String.join(", ", files));
    }

    private static String lag(LoadMetrics metrics, double share)
    {
        return String.format(Locale.ROOT, "%.2f s", metrics.lagQuantileBound(share).toMillis() / 1e3);
    }

    private void checkKeys()
            throws IOException
    {
        long rows = new PaimonReader(warehouse.open(TABLE)).read(new Scan(List.of(), List.of(), 1)).rows();
        checkState(rows == stream.keysSent(), "Paimon finds %s of %s keys", rows, stream.keysSent());
    }
}
