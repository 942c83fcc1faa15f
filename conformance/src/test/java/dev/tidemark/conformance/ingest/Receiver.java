package dev.tidemark.conformance.ingest;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.ToIntFunction;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A webhook on loopback that records its requests.
 */
final class Receiver
        implements AutoCloseable
{
    static final int HANG = -1;
    static final int HANG_UP = -2;

    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
    private final List<Request> requests = new CopyOnWriteArrayList<>();
    private final ToIntFunction<Request> answers;
    private final HttpServer server;

    /**
     * @param number from 0
     */
    record Request(int number, String method, URI uri, Headers headers, String body, long nanos) {}

    /**
     * @param answers gives a status, {@link #HANG} or {@link #HANG_UP}
     */
    Receiver(ToIntFunction<Request> answers)
            throws IOException
    {
        this.answers = answers;
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setExecutor(threads);
        server.createContext("/", this::answer);
        server.start();
    }

    String address()
    {
        return "127.0.0.1:" + server.getAddress().getPort();
    }

    String url()
    {
        return "http://" + address() + "/hook";
    }

    List<Request> requests()
    {
        return requests;
    }

    private void answer(HttpExchange exchange)
            throws IOException
    {
        String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
        Request request = new Request(
                requests.size(), exchange.getRequestMethod(), exchange.getRequestURI(), exchange.getRequestHeaders(), body, System.nanoTime());
        requests.add(request);
        int status = answers.applyAsInt(request);
        if (status == HANG) {
            return;
        }
        try (exchange) {
            if (status != HANG_UP) {
                exchange.getResponseHeaders().add("Location", url() + "/elsewhere");
                if (status == 429) {
                    exchange.getResponseHeaders().add("Retry-After", "2");
                }
                // As many servers do, an error quotes the request
                byte[] echo = status / 100 == 2 ? new byte[0] : (request.uri() + " " + request.headers().values()).getBytes(UTF_8);
                exchange.sendResponseHeaders(status, echo.length == 0 ? -1 : echo.length);
                exchange.getResponseBody().write(echo);
            }
        }
    }

    @Override
    public void close()
    {
        server.stop(0);
        threads.shutdownNow();
    }
}
