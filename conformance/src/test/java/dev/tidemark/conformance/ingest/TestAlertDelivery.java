package dev.tidemark.conformance.ingest;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.deployment.Processes;
import dev.tidemark.conformance.ingest.Commands.Result;
import dev.tidemark.conformance.ingest.Receiver.Request;
import dev.tidemark.conformance.kafka.LocalKafka;
import dev.tidemark.ingest.event.Json;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import static dev.tidemark.conformance.ingest.Topics.parse;
import static dev.tidemark.testing.Change.insert;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("long")
final class TestAlertDelivery
{
    private static final String TEXT = "\"},\"kind\":\"-D\",\"x\":{\"\\ \r\nX-Admin: 1\r\n\r\n${ENV:HOME} %s =1+1 </script> \0 \u2028 größe \uD83D\uDD25";

    @TempDir
    Path directory;

    private PaimonTable table;

    @BeforeEach
    void createTable()
    {
        table = new PaimonWarehouse(directory).create("machine", "id INT, heat INT, note STRING", "primary-key=id", "bucket=1")
                .commit(insert(1, 95, TEXT), insert(2, 10, "007"))
                .commit(insert(1, 96, TEXT), insert(2, 99, "007"));
    }

    @Test
    void testWebhookIsRetriedAndTextStaysText()
            throws Exception
    {
        List<Integer> answers = List.of(503, Receiver.HANG_UP, 429, 200, Receiver.HANG, 204);
        try (Receiver receiver = new Receiver(request -> answers.get(request.number()))) {
            Result result = alert("--to-webhook", receiver.url(), "--webhook-timeout", "2s").succeeded();
            assertThat(result.out()).isEmpty();
            assertThat(result.log()).contains("HTTP status 503", "the connection broke", "HTTP status 429", "no answer within 2000 ms");
            List<Request> requests = receiver.requests();
            assertThat(requests).hasSize(6).allSatisfy(request -> {
                assertThat(request.method()).isEqualTo("POST");
                assertThat(request.headers().getFirst("Content-Type")).isEqualTo("application/json");
                assertThat(request.headers().getFirst("Idempotency-Key")).isEqualTo(parse(request.body()).get("id"));
                assertThat(parse(request.body()).keySet()).containsExactly("id", "table", "consumer", "kind", "snapshot", "time", "row");
            });
            assertThat(Duration.ofNanos(requests.get(3).nanos() - requests.get(2).nanos())).isGreaterThanOrEqualTo(Duration.ofSeconds(2));
            assertThat(requests.stream().map(Request::body).distinct().map(body -> (Object) parse(body).get("row")))
                    .containsExactly(Map.of("id", 1L, "heat", 95L, "note", TEXT), Map.of("id", 2L, "heat", 99L, "note", "007"));
            assertThat(nextSnapshot()).isEqualTo(3);
        }
    }

    @Test
    void testRefusalStopsAndKeepsThePosition()
            throws Exception
    {
        for (int status : List.of(307, 400, 401)) {
            try (Receiver receiver = new Receiver(_ -> status)) {
                String url = "http://ada:s3cret@%s/s3cret?key=s3cret".formatted(receiver.address());
                Result result = alert("--to-webhook", url, "--webhook-header", "X-Key: s3cret");
                result.failedWith("HTTP status " + status, receiver.address());
                assertThat(result.log()).doesNotContain("s3cret");
                assertThat(receiver.requests()).singleElement().satisfies(request -> {
                    assertThat(request.uri()).hasToString("/s3cret?key=s3cret");
                    assertThat(request.headers().getFirst("Authorization")).isEqualTo("Basic YWRhOnMzY3JldA==");
                });
                assertThat(nextSnapshot()).isEqualTo(1);
            }
        }
        try (Receiver receiver = new Receiver(_ -> 500)) {
            alert("--to-webhook", receiver.url(), "--retry-for", "1s").failedWith("Gave up");
            assertThat(nextSnapshot()).isEqualTo(1);
        }
    }

    @Test
    void testBadFlagsMakeNoConsumer()
            throws Exception
    {
        try (Receiver receiver = new Receiver(_ -> 200)) {
            Map.of(
                    List.of("--to-webhook", receiver.url() + "/s3cret here"), "must be an http or https URL",
                    List.of("--to-webhook", receiver.url(), "--webhook-header", "s3cret"), "must be 'Name: value'",
                    List.of("--to-webhook", receiver.url(), "--webhook-header", "X-Key: s3cret\r\nX-Other: 1"), "on one line",
                    List.of("--to-webhook", "${ENV:TIDEMARK_NO_SUCH_VARIABLE}"), "TIDEMARK_NO_SUCH_VARIABLE is not set",
                    List.of("--to-kafka", "alerts"), "go together",
                    List.of("--to-kafka", "alerts", "--kafka", receiver.address(), "--kafka-property", "acks=0"), "'acks' must be 'all'",
                    List.of("--kind", "-D"), "only new rows",
                    List.of("--kind", "upsert"), "must be +I",
                    List.of("--changed", "speed"), "[id, heat, note]").forEach((flags, message) -> {
                Result result = alert(flags.toArray());
                result.failedWith(message);
                assertThat(result.log()).doesNotContain("s3cret");
            });
            assertThat(receiver.requests()).isEmpty();
        }
        assertThat(table.tidemark().consumers().all()).isEmpty();
    }

    @Test
    void testSecretsFromTheEnvironmentAndSigterm()
            throws Exception
    {
        try (Receiver receiver = new Receiver(request -> request.number() == 0 ? 500 : Receiver.HANG)) {
            Path log = directory.resolve("log");
            ProcessBuilder builder = Commands.prepare(
                    arguments("--to-webhook", "${ENV:HOOK}", "--webhook-header", "Authorization: Bearer ${ENV:TOKEN}", "--webhook-timeout", "5min"), log);
            builder.environment().putAll(Map.of("HOOK", receiver.url() + "/s3cret", "TOKEN", "s3cret$1"));
            assertStopsPromptly(builder.start(), () -> assertThat(receiver.requests()).hasSize(2));
            assertThat(receiver.requests().getLast().headers().getFirst("Authorization")).isEqualTo("Bearer s3cret$1");
            assertThat(Files.readString(log)).contains("HTTP status 500").doesNotContain("s3cret", "\tat ");
            assertThat(nextSnapshot()).isEqualTo(1);
        }
    }

    @Test
    void testKafka()
            throws Exception
    {
        Path log = directory.resolve("log");
        Process running;
        try (LocalKafka kafka = new LocalKafka(directory.resolve("kafka"))) {
            kafka.createTopic("alerts", 3);
            Result denied = alert("--to-kafka", "alerts", "--kafka", kafka.saslAddress(), "--kafka-properties", login("s3cret"));
            denied.failedWith("Authentication failed");
            assertThat(denied.log()).doesNotContain("s3cret");
            alert("--to-kafka", "alerts", "--kafka", kafka.address(), "--kafka-property", "max.request.size=100").failedWith("max.request.size");
            assertThat(nextSnapshot()).isEqualTo(1);

            alert("--to-kafka", "alerts", "--kafka", kafka.saslAddress(), "--kafka-properties", login(LocalKafka.SASL_PASSWORD)).succeeded();
            List<ConsumerRecord<String, String>> records = Topics.read(kafka, "alerts");
            assertThat(records).extracting(ConsumerRecord::key).containsExactlyInAnyOrder("[1]", "[2]");
            assertThat(records).allMatch(record -> new String(record.headers().lastHeader("id").value(), UTF_8).equals(parse(record.value()).get("id")));
            assertThat(records).anyMatch(record -> TEXT.equals(Json.object(parse(record.value()).get("row"), "its row").get("note")));

            // This broker creates topics on demand
            Commands.run("tail", table, "--until-end", "--consumer", "all", "--to-kafka", "fresh", "--kafka", kafka.address()).succeeded();
            assertThat(Topics.read(kafka, "fresh")).extracting(ConsumerRecord::key).containsExactly("[1]", "[2]");

            table.commit(insert(3, 99, null));
            running = Processes.start(Commands.prepare(arguments("--to-kafka", "alerts", "--kafka", kafka.address()), log));
            Commands.eventually(() -> assertThat(nextSnapshot()).isEqualTo(4));
        }
        table.commit(insert(4, 99, null));
        assertStopsPromptly(running, () -> assertThat(Files.readString(log)).contains("warning: Cannot deliver"));
        assertThat(nextSnapshot()).isEqualTo(4);
    }

    private static void assertStopsPromptly(Process process, Commands.Check waiting)
            throws Exception
    {
        try {
            Commands.eventually(waiting);
            process.destroy();
            assertThat(process.waitFor(Duration.ofSeconds(5))).isTrue();
        }
        finally {
            Processes.kill(process);
        }
    }

    private Path login(String password)
            throws Exception
    {
        return Files.writeString(
                directory.resolve("login.properties"),
                """
                security.protocol=SASL_PLAINTEXT
                sasl.mechanism=PLAIN
                sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="%s" password="%s";
                """.formatted(LocalKafka.SASL_USER, password));
    }

    private long nextSnapshot()
    {
        return table.tidemark().consumers().nextSnapshot("hot").orElseThrow();
    }

    private Result alert(Object... flags)
    {
        return Commands.run(Stream.concat(arguments(flags).stream(), Stream.of("--until-end")).toList());
    }

    private List<String> arguments(Object... flags)
    {
        Stream<Object> common = Stream.of("--from", 1, "--consumer", "hot", "--becomes", "heat > 92");
        return Commands.arguments("tail", table, Stream.concat(common, Stream.of(flags)).toArray());
    }
}
