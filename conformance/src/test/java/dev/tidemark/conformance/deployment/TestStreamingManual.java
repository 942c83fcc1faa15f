package dev.tidemark.conformance.deployment;

import dev.tidemark.cli.Statements;
import dev.tidemark.cli.Tidemark;
import dev.tidemark.conformance.kafka.LocalKafka;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static dev.tidemark.conformance.sql.SharedWarehouse.PAIMON;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The first pipeline of docs/streaming.md as it is printed, once with {@code ingest} and once with Flink.
 */
@Tag("interop")
final class TestStreamingManual
{
    private static final String NEXT_SHIFT = "{\"order_id\": 2, \"event_time\": \"2026-03-24 08:30:00\"}";

    @TempDir
    private Path folder;

    @Test
    void testThreeTopics()
            throws Exception
    {
        String manual = Files.readString(Processes.ROOT.resolve("docs/streaming.md"));
        List<String> blocks = Pattern.compile("(?ms)^```\\w*\n(.*?)^```").matcher(manual).results().map(block -> block.group(1)).toList();
        List<String> definitions = Statements.split(blocks.get(1)).all();
        List<String> queries = Statements.split(blocks.get(3)).all();

        try (LocalKafka kafka = new LocalKafka(folder.resolve("kafka")); KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of())) {
            Set<String> topics = new HashSet<>();
            for (String line : blocks.getFirst().lines().toList()) {
                String[] event = line.split(" +", 2);
                if (topics.add(event[0])) {
                    kafka.createTopic(event[0], 1);
                }
                producer.send(new ProducerRecord<>(event[0], event[1].getBytes(UTF_8))).get();
                // Flink's watermark waits for every topic
                producer.send(new ProducerRecord<>(event[0], NEXT_SHIFT.getBytes(UTF_8))).get();
            }

            definitions.forEach(statement -> SQL.run("%s", statement));
            String[] command = Stream.concat(Stream.of(blocks.get(2).strip().split(" ")).skip(1), Stream.of("--until-end"))
                    .map(word -> word.replace("localhost:9092", kafka.address()).replace("lake", PAIMON.root().toString()))
                    .toArray(String[]::new);
            assertThat(Tidemark.commandLine().execute(command)).isZero();
            assertAnswers(queries);
            assertThat(SQL.rows("SELECT order_id FROM (%s)", queries.get(1))).containsExactly(row(1));

            SQL.run("DROP TABLE plant.order_state");
            SQL.run("%s", definitions.getLast());
            try (Neighbour flink = new Neighbour("Flink", folder)) {
                // SET belongs to Flink's SQL client, and this Flink has that setting already
                for (String statement : Statements.split(blocks.get(4).replaceAll("(?m)^SET .*", "")).all()) {
                    flink.run("%s", statement.replace('\n', ' ').replace("localhost:9092", kafka.address()).replace("/path/to/lake", PAIMON.root().toString()));
                }
                Processes.await("Flink's tag", () -> !SQL.rows("SELECT * FROM plant.\"order_state$tags\"").isEmpty());
            }
            assertAnswers(queries);
        }
    }

    private static void assertAnswers(List<String> queries)
    {
        for (String query : queries.subList(0, 2)) {
            assertThat(SQL.rows("SELECT day(due), quantity, status, scrap FROM (%s) WHERE order_id = 1", query)).containsExactly(row(27, 500, "RUNNING", 3));
        }
        assertThat(SQL.rows("%s", queries.getLast())).isNotEmpty();
    }
}
