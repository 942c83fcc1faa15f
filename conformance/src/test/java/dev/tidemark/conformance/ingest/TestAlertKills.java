package dev.tidemark.conformance.ingest;

import com.google.common.collect.Ordering;
import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.deployment.Processes;
import dev.tidemark.conformance.kafka.LocalKafka;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Seeds;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.paimon.options.ExpireConfig;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.testing.Change.insert;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * An alert gets SIGKILL twenty times while it delivers. Between the runs Paimon writes, compacts and expires the table.
 */
@Tag("long")
final class TestAlertKills
{
    private static final int KILLS = 20;
    private static final int MACHINES = 300;

    private final Random random = Seeds.random();
    private final Map<Integer, Boolean> matching = new HashMap<>();
    private final List<String> expected = new ArrayList<>();

    @TempDir
    Path directory;

    private PaimonTable table;

    @Test
    void testWebhook()
            throws Exception
    {
        // The receiver keeps only what it acknowledges
        List<String> accepted = new CopyOnWriteArrayList<>();
        try (Receiver receiver = new Receiver(request -> request.number() % 97 != 96 && accepted.add(request.body()) ? 200 : 503)) {
            play(() -> accepted, "--to-webhook", receiver.url());
        }
        assertThat(accepted.size()).as("deliveries, with those that were repeated").isGreaterThan(expected.size());
    }

    @Test
    void testKafka()
            throws Exception
    {
        try (LocalKafka kafka = new LocalKafka(directory.resolve("kafka"))) {
            kafka.createTopic("alerts", 3);
            play(() -> Topics.read(kafka, "alerts").stream().map(ConsumerRecord::value).toList(), "--to-kafka", "alerts", "--kafka", kafka.address());
        }
    }

    private void play(Supplier<List<String>> received, Object... destination)
            throws Exception
    {
        table = new PaimonWarehouse(directory).create(
                "machine", "id INT, heat INT, status STRING", "primary-key=id", "bucket=2", "merge-engine=partial-update", "write-only=true");
        List<String> arguments = Commands.arguments(
                "tail", table, Stream.concat(Stream.of("--consumer", "hot", "--becomes", "heat > 92 AND status = 'up'"), Stream.of(destination)).toArray());
        Path log = directory.resolve("log");
        commit(IntStream.range(0, MACHINES).mapToObj(id -> insert(id, 95, "up")).toList());
        for (int kill = 0; kill < KILLS; kill++) {
            // It dies at a random one of the events that are still to come. The first run dies within the table's full state.
            long delivered = received.get().stream().distinct().count();
            long fatal = kill == 0 ? 1 : random.nextLong(delivered, expected.size()) + 1;
            Process alert = Processes.start(Commands.prepare(arguments, log));
            try {
                long deadline = System.nanoTime() + Duration.ofMinutes(2).toNanos();
                while (received.get().stream().distinct().count() < fatal) {
                    assertThat(alert.isAlive() && System.nanoTime() < deadline).as("event %s: %s", fatal, Files.readString(log)).isTrue();
                    Thread.sleep(10);
                }
            }
            finally {
                Processes.kill(alert);
            }
            for (int commits = 0; commits < 3; commits++) {
                commit(Stream.generate(this::reading).limit(150).toList());
            }
            if (kill % 4 == 0) {
                table.compact(true);
            }
            table.load().newExpireSnapshots().config(ExpireConfig.builder().snapshotRetainMin(1).snapshotRetainMax(1).build()).expire();
        }
        Commands.run(Stream.concat(arguments.stream(), Stream.of("--until-end")).toList()).succeeded();

        List<Map<String, ?>> events = received.get().stream().distinct().<Map<String, ?>>map(Topics::parse).toList();
        assertThat(events.stream().map(event -> Json.text(event.get("id")))).doesNotHaveDuplicates();
        assertThat(events.stream().map(event -> event.get("snapshot") + " " + row(event).values())).containsExactlyInAnyOrderElementsOf(expected);
        assertThat(events.stream().collect(groupingBy(event -> (Long) row(event).get("id"), mapping(event -> (Long) event.get("snapshot"), toList()))).values())
                .allMatch(snapshots -> Ordering.<Long>natural().isStrictlyOrdered(snapshots));
        assertThat(table.load().snapshotManager().earliestSnapshotId()).isGreaterThan(1);
    }

    private Change reading()
    {
        int id = random.nextInt(MACHINES);
        return random.nextBoolean() ? insert(id, random.nextInt(86, 100), null) : insert(id, null, random.nextInt(3) == 0 ? "down" : "up");
    }

    // Paimon's reader says what the rows are
    private void commit(List<Change> changes)
    {
        long snapshot = table.commit(changes).latestSnapshotId();
        for (List<Object> row : table.rows()) {
            boolean matches = ((Number) row.get(1)).intValue() > 92 && row.get(2).equals("up");
            if (!Boolean.TRUE.equals(matching.put(((Number) row.getFirst()).intValue(), matches)) && matches) {
                expected.add(snapshot + " " + row);
            }
        }
    }

    private static Map<String, ?> row(Map<String, ?> event)
    {
        return Json.object(event.get("row"), "its row");
    }
}
