package dev.tidemark.benchmarks;

import com.google.common.io.MoreFiles;
import com.google.common.util.concurrent.RateLimiter;
import dev.tidemark.conformance.kafka.LocalKafka;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.catalog.FileSystemCatalog;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.io.Storage;
import dev.tidemark.ingest.decode.Format;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.kafka.KafkaSource;
import dev.tidemark.ingest.load.LoadOptions;
import dev.tidemark.ingest.source.Context;
import dev.tidemark.ingest.watch.DeadLetters;
import dev.tidemark.ingest.watch.LoadMetrics;
import dev.tidemark.ingest.watch.Monitor;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.Timestamp;

import java.io.IOException;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

import static com.google.common.base.Preconditions.checkState;
import static com.google.common.io.RecursiveDeleteOption.ALLOW_INSECURE;
import static java.lang.Math.toIntExact;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Upserts of the order table as JSON from Kafka, with the broker in the same process: first a backlog as fast as it goes,
 * then a steady stream into the table that this left. Commits, compaction and expiry are as the command does them.
 */
final class IngestBenchmark
{
    private static final String TOPIC = "orders";
    private static final TableName TABLE = new TableName(Warehouse.DATABASE, "ingested");
    private static final int STEADY_RATE = 10_000;
    private static final int STEADY_SECONDS_PER_ROUND = 12;
    private static final int QUARTERS = 4;
    private static final int HEAP_SAMPLES = 3;

    private final Warehouse warehouse;
    private final LocalKafka kafka;
    private final KafkaProducer<byte[], byte[]> producer;
    private final Catalog catalog;
    private final Orders orders = new Orders(Shape.UPDATED, 4);
    private final BitSet keysSent = new BitSet();
    private final int keys;

    private IngestBenchmark(Warehouse warehouse, LocalKafka kafka, KafkaProducer<byte[], byte[]> producer)
    {
        this.warehouse = warehouse;
        this.kafka = kafka;
        this.producer = producer;
        this.keys = toIntExact(Math.ceilDiv(warehouse.keys(), 5));
        this.catalog = new FileSystemCatalog(new Storage(Storage.local().fileSystem(), Optional.empty(), new MetadataCache(16L << 20)), warehouse.root()
                .toString());
    }

    static String run(Warehouse warehouse, int rounds)
            throws Exception
    {
        Path logs = Files.createTempDirectory("tidemark-kafka");
        try (LocalKafka kafka = new LocalKafka(logs); KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of("linger.ms", 10, "batch.size", 1 << 18))) {
            kafka.createTopic(TOPIC, 4);
            IngestBenchmark benchmark = new IngestBenchmark(warehouse, kafka, producer);
            return benchmark.backlog(rounds) + "\n" + benchmark.steady(rounds * STEADY_SECONDS_PER_ROUND);
        }
        finally {
            MoreFiles.deleteRecursively(logs, ALLOW_INSECURE);
        }
    }

    private String backlog(int rounds)
            throws Exception
    {
        long events = 2L * keys;
        send(events);
        Samples samples = Samples.interleave(List.of(() -> {
            warehouse.recreate(TABLE.table(), Shape.UPDATED.columns()
                    .primaryKey(Column.ORDER_ID.columnName())
                    .option("bucket", String.valueOf(Warehouse.BUCKETS))
                    .option("snapshot.time-retained", "10 s")
                    .build());
            Clock start = Clock.now();
            long committed = load(true, _ -> false).committedEvents();
            Clock elapsed = start.elapsed();
            checkLoaded(committed, events);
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
        AtomicLong goal = new AtomicLong(Long.MAX_VALUE);
        List<String> heap = new ArrayList<>();
        List<String> files = new ArrayList<>();
        long events = 0;
        LoadMetrics metrics;
        try (ExecutorService executor = Executors.newSingleThreadExecutor()) {
            Future<LoadMetrics> load = executor.submit(() -> load(false, current -> current.readEvents() >= goal.get()));
            try {
                RateLimiter limiter = RateLimiter.create(STEADY_RATE);
                for (int quarter = 0; quarter < QUARTERS && !load.isDone(); quarter++) {
                    // A compaction in progress only adds to a sample, so the least is what is retained
                    long least = Long.MAX_VALUE;
                    for (int sample = 0; sample < HEAP_SAMPLES; sample++) {
                        for (long end = events + (long) seconds * STEADY_RATE / QUARTERS / HEAP_SAMPLES; events < end; events += 100) {
                            limiter.acquire(100);
                            send(100);
                        }
                        System.gc();
                        least = Math.min(least, ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
                    }
                    heap.add(String.valueOf(least >> 20));
                    Table table = catalog.findTable(TABLE).orElseThrow();
                    files.add(String.valueOf(table.manifests().liveFiles(table.snapshots().latest().orElseThrow()).size()));
                }
                producer.flush();
                goal.set(events);
                metrics = load.get(10, TimeUnit.MINUTES);
            }
            finally {
                goal.set(0);
            }
        }
        checkLoaded(metrics.committedEvents(), events);
        return String.format(
                Locale.ROOT,
                """
                | Ingest of a steady stream | Median lag at most | 99th percentile at most | Longest | Heap MB by quarter, broker included \
                | Live files by quarter |
                |---|--:|--:|--:|--:|--:|
                | %,d events a second for %,d s | %s | %s | %s | %s | %s |
                """,
                STEADY_RATE,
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

    private LoadMetrics load(boolean untilEnd, Predicate<LoadMetrics> done)
            throws IOException
    {
        try (Monitor monitor = new Monitor(new PrintWriter(System.err, true, UTF_8), false); DeadLetters none = new DeadLetters(Optional.empty(), monitor)) {
            new KafkaSource(TABLE, kafka.address(), List.of(TOPIC), Map.of(), Format.JSON, Optional.empty())
                    .run(new Context(catalog, LoadOptions.DEFAULT, Optional.empty(), Duration.ofSeconds(1), untilEnd, monitor, none, () -> done.test(
                            monitor.loads().getFirst())));
            monitor.summarize();
            return monitor.loads().getFirst();
        }
    }

    private void checkLoaded(long committed, long sent)
            throws IOException
    {
        long rows = new PaimonReader(warehouse.open(TABLE.table())).read(new Scan(List.of(), List.of(), 1)).rows();
        checkState(
                committed == sent && rows == keysSent.cardinality(),
                "%s of %s events are committed, and Paimon finds %s of %s keys",
                committed,
                sent,
                rows,
                keysSent.cardinality());
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void send(long events)
    {
        for (long event = 0; event < events; event++) {
            int key = orders.random().nextInt(keys);
            keysSent.set(key);
            GenericRow row = orders.row(key);
            Map<String, Object> fields = new LinkedHashMap<>();
            for (Column column : Column.values()) {
                fields.put(column.columnName(), switch (row.getField(column.ordinal())) {
                    case Decimal decimal -> decimal.toBigDecimal();
                    case Timestamp timestamp -> timestamp.toLocalDateTime();
                    case Object other -> other;
                });
            }
            producer.send(new ProducerRecord<>(TOPIC, key % 4, null, Json.write(fields).getBytes(UTF_8)));
        }
        if (events > STEADY_RATE) {
            producer.flush();
        }
    }
}
