package dev.tidemark.conformance.ingest;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.kafka.LocalKafka;
import dev.tidemark.testing.Seeds;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.paimon.options.ExpireConfig;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.base.Preconditions.checkState;
import static dev.tidemark.conformance.ingest.Commands.eventually;
import static dev.tidemark.conformance.sql.SharedWarehouse.PAIMON;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Three processes feed one summing table and are killed at random, while Trino queries it and both Tidemark and Paimon expire its snapshots.
 * Each message moves an amount between two keys, so a partial commit shows as a total other than zero.
 */
@Tag("long")
final class TestIngestKills
{
    private static final int SOURCES = 3;
    private static final int KILLS = 20;
    private static final int KEYS = 200;

    @TempDir
    Path directory;

    private final Random random = Seeds.random();
    private final long[] balances = new long[KEYS];
    private final long[] counts = new long[KEYS];
    private final Process[] processes = new Process[SOURCES];
    private volatile boolean finished;

    @Test
    void testSumsAreExact()
            throws Exception
    {
        PaimonTable table = PAIMON.create(
                "killed",
                "id INT, balance BIGINT, events BIGINT",
                "primary-key=id",
                "bucket=3",
                "merge-engine=aggregation",
                "fields.default-aggregate-function=sum",
                "snapshot.num-retained.min=3",
                "snapshot.time-retained=60 s");
        SQL.rows("SELECT * FROM killed");
        try (LocalKafka kafka = new LocalKafka(directory.resolve("kafka")); ExecutorService executor = Executors.newCachedThreadPool()) {
            try {
                for (int source = 0; source < SOURCES; source++) {
                    kafka.createTopic("source" + source, 2);
                    processes[source] = Commands.start(arguments(table, kafka, source), log(source));
                }
                List<Future<Long>> background = List.of(
                        executor.submit(() -> produce(kafka)), executor.submit(this::query), executor.submit(() -> expire(table)));
                for (int kill = 0; kill < KILLS; kill++) {
                    int source = random.nextInt(SOURCES);
                    awaitCommit(table, source);
                    Thread.sleep(random.nextInt(600));
                    processes[source].destroyForcibly().waitFor();
                    processes[source] = Commands.start(arguments(table, kafka, source), log(source));
                }
                eventually(() -> assertThat(table.load().snapshotManager().earliestSnapshotId()).isGreaterThan(KILLS));
                finished = true;
                for (Future<Long> task : background) {
                    assertThat(task.get()).isPositive();
                }

                List<List<Object>> expected = IntStream.range(0, KEYS).filter(id -> counts[id] > 0).mapToObj(id -> row(id, balances[id], counts[id])).toList();
                eventually(() -> assertThat(SQL.rows("SELECT * FROM killed")).containsExactlyInAnyOrderElementsOf(expected));
                for (int source = 0; source < SOURCES; source++) {
                    assertAlive(source);
                    processes[source].destroy();
                    assertThat(processes[source].waitFor(Duration.ofMinutes(1))).isTrue();
                    assertThat(Commands.run(Stream.concat(arguments(table, kafka, source).stream(), Stream.of("--until-end")).toList()).succeeded().log())
                            .contains(" 0 events committed");
                }
                assertThat(table.rows()).containsExactlyInAnyOrderElementsOf(expected);
                assertThat(table.load().consumerManager().listAllIds()).isEmpty();
            }
            finally {
                finished = true;
                Stream.of(processes).filter(Objects::nonNull).forEach(Process::destroyForcibly);
            }
        }
    }

    private long produce(LocalKafka kafka)
            throws Exception
    {
        Random amounts = Seeds.random(random.nextInt());
        long sent = 0;
        try (KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of())) {
            for (; !finished; sent++) {
                int from = amounts.nextInt(KEYS);
                int to = amounts.nextInt(KEYS);
                int amount = amounts.nextInt(1_000_000);
                String message = "[{\"id\":%s,\"balance\":%s,\"events\":1},{\"id\":%s,\"balance\":%s,\"events\":1}]".formatted(from, -amount, to, amount);
                producer.send(new ProducerRecord<>("source" + sent % SOURCES, from % 2, null, message.getBytes(UTF_8))).get();
                balances[from] -= amount;
                balances[to] += amount;
                counts[from]++;
                counts[to]++;
                Thread.sleep(30);
            }
        }
        return sent;
    }

    private long query()
            throws InterruptedException
    {
        long events = 0;
        while (!finished) {
            List<Object> totals = SQL.rows("SELECT coalesce(sum(balance), 0), coalesce(sum(events), 0) FROM killed").getFirst();
            assertThat(totals.getFirst()).isEqualTo(0L);
            assertThat((Long) totals.getLast()).isGreaterThanOrEqualTo(events);
            events = (Long) totals.getLast();
            Thread.sleep(500);
        }
        return events;
    }

    private long expire(PaimonTable table)
            throws InterruptedException
    {
        long rounds = 0;
        for (; !finished; rounds++) {
            table.load().newExpireSnapshots().config(ExpireConfig.builder().snapshotRetainMin(1).snapshotTimeRetain(Duration.ofSeconds(50)).build()).expire();
            Thread.sleep(2_000);
        }
        return rounds;
    }

    // A kill proves most when the process is committing, not starting
    private void awaitCommit(PaimonTable table, int source)
            throws Exception
    {
        long start = processes[source].info().startInstant().orElse(Instant.now()).plusSeconds(1).toEpochMilli();
        eventually(() -> {
            assertAlive(source);
            assertThat(table.tidemark().snapshots().latest())
                    .hasValueSatisfying(latest -> assertThat(latest.timeMillis() > start && latest.properties().containsKey("tidemark.ingest.source" + source))
                            .isTrue());
        });
    }

    private void assertAlive(int source)
            throws IOException
    {
        checkState(processes[source].isAlive(), "Process %s has ended: %s", source, Files.readString(log(source)));
    }

    private Path log(int source)
    {
        return directory.resolve("source" + source + ".log");
    }

    private static List<String> arguments(PaimonTable table, LocalKafka kafka, int source)
    {
        return Commands.arguments(
                "ingest",
                table,
                "--kafka",
                kafka.address(),
                "--topic",
                "source" + source,
                "--name",
                "source" + source,
                "--kafka-property",
                "default.api.timeout.ms=120000",
                "--commit-interval",
                "500ms");
    }
}
