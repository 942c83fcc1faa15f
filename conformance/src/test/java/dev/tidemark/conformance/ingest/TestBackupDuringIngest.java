package dev.tidemark.conformance.ingest;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.kafka.LocalKafka;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.testing.Seeds;
import dev.tidemark.writer.TableRows;
import dev.tidemark.writer.upkeep.Tagging;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.paimon.options.ExpireConfig;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;
import static dev.tidemark.conformance.ingest.Commands.eventually;
import static dev.tidemark.writer.TableRows.assertSameRows;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A load from Kafka feeds a summing table that keeps three snapshots and a history archive, and Paimon expires it too. Backups run beside them,
 * and some are killed. An event that is lost or repeated shows in the sums.
 */
@Tag("long")
final class TestBackupDuringIngest
{
    private static final int KEYS = 50;
    private static final int BACKUPS = 8;
    private static final int KILLS = 3;

    @TempDir
    Path directory;

    private final Random random = Seeds.random();
    private volatile boolean finished;

    @Test
    void testCopyAnswersAndResumes()
            throws Exception
    {
        PaimonTable table = new PaimonWarehouse(directory.resolve("lake")).create(
                "sums",
                "id INT, total BIGINT",
                "primary-key=id",
                "bucket=2",
                "merge-engine=aggregation",
                "fields.total.aggregate-function=sum",
                "tidemark.history.retention=30 d",
                "snapshot.num-retained.min=1",
                "snapshot.num-retained.max=3");
        PaimonTable copy = new PaimonWarehouse(directory.resolve("copies")).table("sums");
        PaimonTable restored = new PaimonWarehouse(directory.resolve("restored")).table("sums");
        List<String> backup = Commands.arguments("backup", table, "--to", copy.warehouse().root());

        try (LocalKafka kafka = new LocalKafka(directory.resolve("kafka")); ExecutorService executor = Executors.newCachedThreadPool()) {
            kafka.createTopic("events", 2);
            Process load = Commands.start(load(table, kafka), directory.resolve("load.log"));
            try {
                Future<Long> sent = executor.submit(() -> produce(kafka));
                Future<?> expiry = executor.submit(() -> expire(table));
                eventually(() -> assertThat(table.tidemark().snapshots().earliest()).hasValueSatisfying(first -> assertThat(first.id()).isGreaterThan(3)));
                new Tagging(table.tidemark(), Clock.systemUTC()).create("early", Optional.of(2L), Optional.empty());

                for (int run = 0; run < BACKUPS; run++) {
                    long committed = table.latestSnapshotId();
                    Commands.run(backup).succeeded();
                    assertThat(copy.latestSnapshotId()).isGreaterThanOrEqualTo(committed);
                    checkCopy(table, copy);
                    assertThat(Commands.run("check", table).succeeded().out()).contains("test.sums: ok");
                    if (run < KILLS) {
                        kill(backup, copy);
                        checkCopy(table, copy);
                    }
                    eventually(() -> assertThat(table.tidemark().snapshots().earliest().orElseThrow().id()).isGreaterThan(copy.latestSnapshotId()));
                }
                assertThat(load.isAlive()).isTrue();
                finished = true;
                expiry.get();
                load.destroyForcibly().waitFor();
                assertSameRows("the tag", copy.rows("scan.tag-name=early"), new TableRows(table.tidemark()).rows(new Version.AtTag("early")));

                // The copy is behind the topic, and its load goes on where the copy ends
                Commands.run("backup", copy, "--to", restored.warehouse().root()).succeeded();
                assertThat(total(restored)).isPositive().isLessThan(sent.get());
                Commands.run(Stream.concat(load(restored, kafka).stream(), Stream.of("--until-end")).toList()).succeeded();
                assertThat(total(restored)).isEqualTo(sent.get());
                assertThat(Archive.open(restored.tidemark()).orElseThrow().state().gaps()).isEmpty();
                Commands.run("check", restored).succeeded();
            }
            finally {
                finished = true;
                load.destroyForcibly();
            }
        }
    }

    private void checkCopy(PaimonTable table, PaimonTable copy)
    {
        assertThat(Commands.run("check", copy).succeeded().out()).contains("test.sums: ok");
        TableRows ofSource = new TableRows(table.tidemark());
        TableRows ofCopy = new TableRows(copy.tidemark());
        Snapshot latest = copy.tidemark().snapshots().latest().orElseThrow();
        assertSameRows("Paimon's read", copy.rows(), ofSource.rows(new Version.AtSnapshot(latest.id())));

        long first = Archive.open(copy.tidemark()).flatMap(Archive::firstKnown).orElseThrow().timeMillis();
        LongStream.concat(LongStream.of(first, latest.timeMillis()), random.longs(12, first, latest.timeMillis()))
                .mapToObj(millis -> new Version.AtInstant(Instant.ofEpochMilli(millis)))
                .forEach(instant -> assertSameRows(instant.toString(), ofCopy.rows(instant), ofSource.rows(instant)));
    }

    // A kill proves most when the process is copying, not starting
    private void kill(List<String> backup, PaimonTable copy)
            throws Exception
    {
        Supplier<List<Long>> runs = () -> Storage.local().listNumbered(copy.location() + "/backup", "run-");
        List<Long> before = runs.get();
        Process process = Commands.start(backup, directory.resolve("backup.log"));
        try {
            eventually(() -> assertThat(runs.get()).isNotEqualTo(before));
            Thread.sleep(random.nextInt(2_000));
        }
        finally {
            process.destroyForcibly().waitFor();
        }
    }

    private long produce(LocalKafka kafka)
            throws Exception
    {
        long sent = 0;
        try (KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of())) {
            for (; !finished; sent++) {
                producer.send(new ProducerRecord<>("events", "{\"id\":%s,\"total\":1}".formatted(sent % KEYS).getBytes(UTF_8))).get();
                Thread.sleep(20);
            }
        }
        return sent;
    }

    private void expire(PaimonTable table)
    {
        while (!finished) {
            table.load().newExpireSnapshots().config(ExpireConfig.builder().snapshotRetainMin(2).snapshotRetainMax(2).build()).expire();
            sleepUninterruptibly(Duration.ofMillis(700));
        }
    }

    private static long total(PaimonTable table)
    {
        return table.rows().stream().mapToLong(row -> (Long) row.getLast()).sum();
    }

    private static List<String> load(PaimonTable table, LocalKafka kafka)
    {
        return Commands.arguments("ingest", table, "--kafka", kafka.address(), "--topic", "events", "--name", "events", "--commit-interval", "200ms");
    }
}
