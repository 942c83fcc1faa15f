package dev.tidemark.conformance.ingest;

import com.google.common.util.concurrent.RateLimiter;
import dev.tidemark.cli.LocalServer;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.kafka.LocalKafka;
import dev.tidemark.testing.Seeds;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

import static dev.tidemark.conformance.ingest.Commands.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

/**
 * Sixteen JDBC clients query a real server while an ingest process feeds two tables, one that keeps each key's last balance and one
 * that sums its changes. Events are numbered and commit in order, so the highest number in an answer says exactly what the rest of
 * it must be. {@code -Dtidemark.minutes} sets the length.
 */
@Tag("long")
final class TestQueriesDuringIngest
{
    private static final int CLIENTS = 16;
    private static final int KEYS = 100_000;
    private static final int EVENTS_PER_SECOND = 1_000;
    private static final int MINUTES = Integer.getInteger("tidemark.minutes", 10);
    private static final int EVENTS = KEYS + MINUTES * 60 * EVENTS_PER_SECOND;
    private static final int HEAP_CHECKS = 10;

    @TempDir
    Path directory;

    // By event number: its key, its change, the key's balance after it, and the sum of key times balance over the table after it
    private final int[] keys = new int[EVENTS];
    private final long[] changes = new long[EVENTS];
    private final long[] balances = new long[EVENTS];
    private final long[] totals = new long[EVENTS];
    private volatile boolean finished;

    @Test
    void testAnswersAreExactAndMemoryIsFlat()
            throws Exception
    {
        makeEvents();
        PaimonWarehouse paimon = new PaimonWarehouse(directory.resolve("warehouse"));
        String columns = "id BIGINT, number BIGINT, change BIGINT, balance BIGINT";
        paimon.create("latest", columns, "primary-key=id", "bucket=2", "snapshot.time-retained=2 min");
        paimon.create(
                "summed",
                columns,
                "primary-key=id",
                "bucket=2",
                "snapshot.time-retained=2 min",
                "merge-engine=aggregation",
                "fields.change.aggregate-function=sum");

        try (LocalKafka kafka = new LocalKafka(directory.resolve("kafka"));
                KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of("linger.ms", 50));
                LocalServer server = LocalServer.start(paimon.root(), 0, configuration(), System.err::println);
                ExecutorService executor = Executors.newCachedThreadPool()) {
            kafka.createTopic("events", 1);
            IntStream.range(0, KEYS).forEach(number -> send(producer, number));
            Path config = Files.writeString(directory.resolve("loads.yaml"), "loads: [{table: test.latest}, {table: test.summed}]");
            Path log = directory.resolve("ingest.log");
            Process ingest = Commands.start(
                    List.of("ingest", "--config=" + config, "--warehouse=" + paimon.root(), "--kafka=" + kafka.address(), "--topic=events"), log);
            try {
                awaitEvent(server, KEYS - 1);
                List<Future<Long>> clients = Seeds.random().ints(CLIENTS)
                        .mapToObj(seed -> executor.submit(() -> query(server, Seeds.random(seed))))
                        .toList();
                List<Long> serverHeap = new ArrayList<>();
                List<Long> ingestHeap = new ArrayList<>();
                RateLimiter limiter = RateLimiter.create(EVENTS_PER_SECOND);
                for (int number = KEYS; number < EVENTS && clients.stream().noneMatch(Future::isDone); number++) {
                    limiter.acquire();
                    send(producer, number);
                    if ((number + 1 - KEYS) % ((EVENTS - KEYS) / HEAP_CHECKS) == 0) {
                        assertThat(ingest.isAlive()).as(() -> contentOf(log.toFile())).isTrue();
                        serverHeap.add(liveMegabytes(server.pid()));
                        ingestHeap.add(liveMegabytes(ingest.pid()));
                    }
                }
                finished = true;
                long queries = 0;
                for (Future<Long> client : clients) {
                    queries += client.get();
                }
                awaitEvent(server, EVENTS - 1);
                System.err.printf("%,d queries; live heap in MB: server %s, ingest %s%n", queries, serverHeap, ingestHeap);
                assertFlat(serverHeap);
                assertFlat(ingestHeap);
            }
            finally {
                finished = true;
                ingest.destroyForcibly().waitFor();
            }
        }
    }

    private long query(LocalServer server, Random random)
            throws SQLException
    {
        Map<String, Integer> seen = new HashMap<>();
        long queries = 0;
        try (Connection connection = server.connect(); Statement statement = connection.createStatement()) {
            for (; !finished; queries++) {
                String table = random.nextBoolean() ? "latest" : "summed";
                String balance = table.equals("latest") ? "balance" : "change";
                int floor = seen.getOrDefault(table, KEYS - 1);
                int key = random.nextInt(KEYS);
                switch (random.nextInt(4)) {
                    case 0 -> {
                        long[] row = onlyRow(statement, "SELECT max(number), count(*), sum(id * %s) FROM test.%s", balance, table);
                        assertThat(row[0]).isGreaterThanOrEqualTo(floor);
                        assertThat(row).as(table).containsExactly(row[0], KEYS, totals[(int) row[0]]);
                        seen.put(table, (int) row[0]);
                    }
                    case 1 -> {
                        long[] row = onlyRow(statement, "SELECT number, id, %s FROM test.%s WHERE id = %s", balance, table, key);
                        assertThat(row).as(table).containsExactly(row[0], keys[(int) row[0]], balances[(int) row[0]]);
                        assertThat(IntStream.rangeClosed((int) row[0] + 1, floor).filter(number -> keys[number] == key)).as("newer events").isEmpty();
                    }
                    case 2 -> {
                        // The filter skips old files by their statistics, which must uncover no old version
                        int from = floor - 2_000;
                        long[] row = onlyRow(statement, "SELECT max(number), count(*) FROM test.%s WHERE number >= %s", table, from);
                        assertThat(row[1]).as(table).isEqualTo(Arrays.stream(keys, from, (int) row[0] + 1).distinct().count());
                    }
                    default -> assertThat(onlyRow(statement, "SELECT count(*) FROM test.%s", table)).as(table).containsExactly(KEYS);
                }
            }
        }
        return queries;
    }

    private void awaitEvent(LocalServer server, int number)
            throws Exception
    {
        try (Connection connection = server.connect(); Statement statement = connection.createStatement()) {
            eventually(() -> assertThat(onlyRow(statement, "SELECT (SELECT sum(id * balance) FROM test.latest), (SELECT sum(id * change) FROM test.summed)"))
                    .containsOnly(totals[number]));
        }
    }

    private static long[] onlyRow(Statement statement, String sql, Object... arguments)
            throws SQLException
    {
        try (ResultSet result = statement.executeQuery(sql.formatted(arguments))) {
            assertThat(result.next()).isTrue();
            long[] row = new long[result.getMetaData().getColumnCount()];
            for (int column = 0; column < row.length; column++) {
                row[column] = result.getLong(column + 1);
            }
            assertThat(result.next()).isFalse();
            return row;
        }
    }

    private void makeEvents()
    {
        Random random = Seeds.random();
        long[] current = new long[KEYS];
        long total = 0;
        for (int number = 0; number < EVENTS; number++) {
            int key = number < KEYS ? number : random.nextInt(KEYS);
            keys[number] = key;
            changes[number] = random.nextInt(-1_000, 1_000);
            current[key] += changes[number];
            balances[number] = current[key];
            total += key * changes[number];
            totals[number] = total;
        }
    }

    private void send(KafkaProducer<byte[], byte[]> producer, int number)
    {
        String event = "{\"id\":%s,\"number\":%s,\"change\":%s,\"balance\":%s}".formatted(keys[number], number, changes[number], balances[number]);
        producer.send(new ProducerRecord<>("events", event.getBytes(UTF_8)));
    }

    /**
     * Trino keeps finished queries for a quarter of an hour and the compiled code of 10,000 filters, and caches grow to their limits.
     * All of that ends sooner here, so that a leak would show.
     */
    private Path configuration()
            throws IOException
    {
        Path etc = Files.createDirectories(directory.resolve("etc/catalog")).getParent();
        Map<String, String> additions = Map.of(
                "jvm.config", "",
                "log.properties", "",
                "config.properties", "query.min-expire-age=20s\ntask.info.max-age=20s\ncompiler.expression-cache-size=100\n",
                "catalog/paimon.properties", "paimon.merge-cache.max-size=8MB\npaimon.column-cache.max-size=4MB\npaimon.metadata-cache.max-size=4MB\n");
        for (Map.Entry<String, String> file : additions.entrySet()) {
            Files.writeString(etc.resolve(file.getKey()), Files.readString(LocalServer.defaultConfiguration().resolve(file.getKey())) + file.getValue());
        }
        return etc;
    }

    private static long liveMegabytes(long pid)
            throws IOException
    {
        Process jcmd = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(), String.valueOf(pid), "GC.class_histogram")
                .start();
        String total = new String(jcmd.getInputStream().readAllBytes(), UTF_8).strip().lines().toList().getLast();
        return Long.parseLong(total.substring(total.lastIndexOf(' ') + 1)) >> 20;
    }

    // Work in progress only adds to a sample, so the least of several is what is retained
    private static void assertFlat(List<Long> megabytes)
    {
        long settled = Collections.min(megabytes.subList(4, 7));
        assertThat(Collections.min(megabytes.subList(7, HEAP_CHECKS))).as("%s", megabytes).isLessThanOrEqualTo(settled + settled / 10 + 4);
    }
}
