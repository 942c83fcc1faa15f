package dev.tidemark.catalogs.rest;

import com.google.common.base.Splitter;
import com.google.common.base.Stopwatch;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.tidemark.format.io.JsonObject;
import io.trino.spi.TrinoException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Which requests are repeated. The server gives scripted answers: a status, a status with its {@code Retry-After} such as {@code 429/1},
 * or {@code drop} to close the connection without a word.
 */
final class TestRestClient
{
    private static final List<String> PATH = List.of("databases");
    private static final String MAYBE_MADE = "The change may have been made";

    private final HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Queue<String> answers = new ConcurrentLinkedQueue<>();
    private final List<String> received = new CopyOnWriteArrayList<>();
    private final AtomicInteger signatures = new AtomicInteger();
    private HttpServer server;

    @BeforeEach
    void start()
            throws IOException
    {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/v1/config", exchange -> reply(exchange, 200, "{}"));
        server.createContext("/v1/databases", this::answer);
        server.start();
    }

    @AfterEach
    void stop()
    {
        server.stop(0);
        http.shutdownNow();
    }

    @Test
    void testReadIsRepeatedAfterEveryPassingFailureAndSignedAnew()
    {
        assertThat(read(client(5, "429/0", "502/0", "503/0", "504/0", "200"))).isEqualTo("ok");
        assertThat(received).hasSize(5).doesNotHaveDuplicates();
        assertThat(read(client(5, "drop", "drop", "200"))).isEqualTo("ok");
    }

    @Test
    void testRefusalIsNotRepeated()
    {
        for (String status : List.of("400", "401", "404", "409", "500", "501")) {
            assertThatThrownBy(() -> read(client(5, status, "200"))).isInstanceOf(RestException.class).hasMessageContaining("HTTP status " + status);
            assertThat(received).hasSize(1);
        }
    }

    @Test
    void testRetriesAreLimited()
    {
        Map.of(-1, 1, 0, 1, 2, 3).forEach((maxRetries, requests) -> {
            assertThatThrownBy(() -> read(client(maxRetries, "503/0", "503/0", "503/0", "200"))).isInstanceOf(RestException.class);
            assertThat(received).hasSize(requests);
        });
    }

    @Test
    void testWriteWithUnknownOutcomeIsNeverRepeated()
    {
        assertThatThrownBy(() -> write(client(5, "drop", "200"))).hasMessageContaining("did not answer").hasMessageEndingWith(MAYBE_MADE);
        assertThat(received).hasSize(1);
        for (String status : List.of("500", "502", "504")) {
            assertThatThrownBy(() -> write(client(5, status, "200"))).hasMessageContaining("HTTP status " + status);
            assertThat(received).hasSize(1);
            assertThatThrownBy(() -> client(5, status, "200").delete(PATH)).hasMessageContaining("HTTP status " + status);
            assertThat(received).hasSize(1);
        }
    }

    @Test
    void testWriteThatWasTurnedAwayIsRepeated()
    {
        write(client(5, "429/0", "503/0", "200"));
        assertThat(received).hasSize(3);
        assertThatThrownBy(() -> write(client(5, "429/0", "409"))).isInstanceOf(RestException.class).hasMessageNotContaining(MAYBE_MADE);
    }

    // A caller takes a RestException as the server's verdict. Here the 409 may be a conflict with the first attempt.
    @Test
    void testRefusalAfterUnavailableProvesNothing()
    {
        assertThatThrownBy(() -> write(client(5, "503/0", "429/0", "409"))).isExactlyInstanceOf(TrinoException.class).hasMessageEndingWith(MAYBE_MADE);
        assertThatThrownBy(() -> write(client(0, "503/0"))).isInstanceOf(RestException.class);
        assertThatThrownBy(() -> read(client(5, "503/0", "404"))).isInstanceOf(RestException.class);
    }

    @Test
    void testWriteThatNeverLeftIsRepeated()
    {
        RestClient client = client(2);
        server.stop(0);
        signatures.set(0);
        assertThatThrownBy(() -> write(client))
                .hasMessageEndingWith("Check catalog property 'uri', and that the catalog is running")
                .matches(failure -> RestClient.wasNeverSent(failure.getCause()));
        assertThat(signatures).hasValue(3);
    }

    @Test
    void testPauses()
    {
        assertThat(timeToRead("503", "503/soon", "200")).isGreaterThanOrEqualTo(Duration.ofMillis(100 + 200));
        assertThat(timeToRead("429/1", "429/-5", "200")).isGreaterThanOrEqualTo(Duration.ofSeconds(1));
    }

    @Test
    void testInterruptEndsTheRetries()
    {
        RestClient client = client(5, "429/30", "200");
        Thread.currentThread().interrupt();
        try {
            assertThatThrownBy(() -> read(client)).isInstanceOf(TrinoException.class).hasMessageEndingWith("was interrupted");
        }
        finally {
            assertThat(Thread.interrupted()).isTrue();
        }
    }

    @Test
    void testQuotedCredentialsAreHidden()
    {
        assertThatThrownBy(() -> read(client(5, "401"))).hasMessageContaining("rejected Bearer ***").hasMessageNotContaining("signature-");
    }

    private RestClient client(int maxRetries, String... script)
    {
        answers.clear();
        answers.addAll(List.of(script));
        received.clear();
        RestCatalogConfig config = new RestCatalogConfig().setUri(URI.create("http://127.0.0.1:" + server.getAddress().getPort())).setMaxRetries(maxRetries);
        RestClient client = new RestClient(http, config, _ -> Map.of("Authorization", "Bearer signature-" + signatures.incrementAndGet()), Map.of());
        assertThat(client.options()).isEmpty();
        return client;
    }

    private Duration timeToRead(String... script)
    {
        RestClient client = client(5, script);
        Stopwatch stopwatch = Stopwatch.createStarted();
        read(client);
        return stopwatch.elapsed();
    }

    private static String read(RestClient client)
    {
        return client.get(PATH, json -> json.text("result"));
    }

    private static void write(RestClient client)
    {
        client.post(PATH, JsonObject.newNode().put("name", "plant"));
    }

    private void answer(HttpExchange exchange)
            throws IOException
    {
        String signature = exchange.getRequestHeaders().getFirst("Authorization");
        received.add(signature);
        List<String> answer = Splitter.on('/').splitToList(answers.remove());
        if (answer.getFirst().equals("drop")) {
            exchange.close();
            return;
        }
        if (answer.size() > 1) {
            exchange.getResponseHeaders().set("Retry-After", answer.getLast());
        }
        reply(exchange, Integer.parseInt(answer.getFirst()), "{\"result\": \"ok\", \"message\": \"rejected %s\"}".formatted(signature));
    }

    private static void reply(HttpExchange exchange, int status, String body)
            throws IOException
    {
        try (exchange) {
            exchange.getRequestBody().readAllBytes();
            exchange.getResponseHeaders().set("Connection", "close");
            exchange.sendResponseHeaders(status, body.length());
            exchange.getResponseBody().write(body.getBytes(UTF_8));
        }
    }
}
