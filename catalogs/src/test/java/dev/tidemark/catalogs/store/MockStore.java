package dev.tidemark.catalogs.store;

import com.google.common.base.Splitter;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.tidemark.format.io.Storage;
import dev.tidemark.testing.Warehouse;
import io.trino.filesystem.TrinoFileSystem;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLDecoder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.zip.GZIPInputStream;

import static com.google.common.base.Strings.nullToEmpty;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * An object store on loopback with one bucket in memory. A subclass speaks the protocol of one service.
 */
public abstract class MockStore
        implements Closeable
{
    final NavigableMap<String, StoredObject> objects = new ConcurrentSkipListMap<>();

    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor();
    private final AtomicLong versions = new AtomicLong();
    private final AtomicReference<Optional<Interference>> interference = new AtomicReference<>(Optional.empty());

    MockStore()
            throws IOException
    {
        server.setExecutor(executor);
        server.createContext("/", this::serve);
    }

    abstract Reply answer(Request request);

    /**
     * Starts to serve, and gives Trino's own client of the service, which can reach only this mock.
     */
    abstract TrinoFileSystem client();

    public final Storage storage()
    {
        server.start();
        return Warehouse.uncached(client());
    }

    final String uri()
    {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    final StoredObject put(String name, byte[] content)
    {
        StoredObject object = new StoredObject(content, versions.incrementAndGet());
        objects.put(name, object);
        return object;
    }

    /**
     * Answers the next request whose line matches by the fault.
     */
    final void once(String pattern, Function<Request, Reply> fault)
    {
        interference.set(Optional.of(new Interference(pattern, fault)));
    }

    /**
     * Runs an action just before the next request whose line matches.
     */
    final void before(String pattern, Runnable action)
    {
        once(pattern, request -> {
            action.run();
            return answer(request);
        });
    }

    final boolean hasInterfered()
    {
        return interference.get().isEmpty();
    }

    /**
     * The part of an object that a header such as {@code bytes=0-99} asks for.
     */
    static Reply range(byte[] content, @Nullable String header, Map<String, String> headers)
    {
        if (header == null) {
            return new Reply(200, headers, content);
        }
        List<String> bounds = Splitter.on('-').splitToList(header.substring("bytes=".length()));
        int start = Integer.parseInt(bounds.getFirst());
        int end = bounds.getLast().isEmpty() ? content.length : (int) Math.min(Long.parseLong(bounds.getLast()) + 1, content.length);
        Map<String, String> all = new HashMap<>(headers);
        all.put("Content-Range", "bytes %s-%s/%s".formatted(start, end - 1, content.length));
        return new Reply(206, all, Arrays.copyOfRange(content, start, end));
    }

    @Override
    public void close()
    {
        server.stop(0);
        executor.shutdownNow();
    }

    private void serve(HttpExchange exchange)
            throws IOException
    {
        try (exchange) {
            InputStream input = "gzip".equals(exchange.getRequestHeaders().getFirst("Content-Encoding"))
                    ? new GZIPInputStream(exchange.getRequestBody())
                    : exchange.getRequestBody();
            Request request = new Request(exchange.getRequestMethod(), exchange.getRequestURI(), exchange.getRequestHeaders(), input.readAllBytes());
            Optional<Interference> due = interference.get().filter(next -> request.line().matches(next.pattern()));
            due.ifPresent(_ -> interference.set(Optional.empty()));
            Reply reply = due.map(next -> next.fault().apply(request)).orElseGet(() -> answer(request));
            reply.headers().forEach(exchange.getResponseHeaders()::set);
            boolean bodiless = reply.body().length == 0 || request.method().equals("HEAD");
            exchange.sendResponseHeaders(reply.status(), bodiless ? -1 : reply.body().length);
            if (!bodiless) {
                exchange.getResponseBody().write(reply.body());
            }
        }
    }

    record StoredObject(byte[] content, long version) {}

    record Request(String method, URI target, Headers headers, byte[] body)
    {
        String line()
        {
            return method + " " + target.getPath() + "?" + nullToEmpty(target.getQuery());
        }

        Optional<String> parameter(String name)
        {
            return Splitter.on('&').splitToStream(nullToEmpty(target.getRawQuery()))
                    .filter(pair -> pair.startsWith(name + "="))
                    .map(pair -> URLDecoder.decode(pair.substring(name.length() + 1), UTF_8))
                    .findFirst();
        }
    }

    record Reply(int status, Map<String, String> headers, byte[] body) {}

    private record Interference(String pattern, Function<Request, Reply> fault) {}
}
