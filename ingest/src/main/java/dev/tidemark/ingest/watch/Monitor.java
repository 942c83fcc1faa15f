package dev.tidemark.ingest.watch;

import com.sun.net.httpserver.HttpServer;
import dev.tidemark.Api;
import dev.tidemark.format.TableName;

import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * The log and the metrics of a process. On a terminal, one line shows progress below the log.
 */
@Api
public final class Monitor
        implements AutoCloseable
{
    private static final int LOG_SECONDS = 10;
    private static final String CLEAR_LINE = "\r\u001B[K";

    private final PrintWriter log;
    private final boolean terminal;
    private final List<LoadMetrics> loads = new CopyOnWriteArrayList<>();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(Thread.ofPlatform().daemon().name("monitor").factory());
    private final List<HttpServer> servers = new ArrayList<>();
    private long eventsShown;

    @SuppressWarnings("FutureReturnValueIgnored")
    public Monitor(PrintWriter log, boolean terminal)
    {
        this.log = log;
        this.terminal = terminal;
        timer.scheduleAtFixedRate(() -> loads.forEach(load -> load.takeRecent().ifPresent(this::info)), LOG_SECONDS, LOG_SECONDS, SECONDS);
        if (terminal) {
            timer.scheduleAtFixedRate(this::showProgress, 1, 1, SECONDS);
        }
    }

    public LoadMetrics register(TableName table, String name)
    {
        LoadMetrics metrics = new LoadMetrics(table.toString(), name);
        loads.add(metrics);
        return metrics;
    }

    public List<LoadMetrics> loads()
    {
        return List.copyOf(loads);
    }

    public void info(String message)
    {
        print(Instant.now().truncatedTo(ChronoUnit.SECONDS) + " " + message);
    }

    public void warn(String message)
    {
        print("warning: " + message);
    }

    public void summarize()
    {
        loads.forEach(load -> info(load.summary()));
    }

    /**
     * Serves {@code /metrics} until this is closed.
     */
    public void serve(InetSocketAddress address)
            throws IOException
    {
        HttpServer server;
        try {
            server = HttpServer.create(address, 0);
        }
        catch (IOException e) {
            throw new IOException("Cannot serve metrics on %s:%s: %s".formatted(address.getHostString(), address.getPort(), e.getMessage()), e);
        }
        server.createContext("/metrics", exchange -> {
            try (exchange) {
                byte[] body = openMetrics().getBytes(UTF_8);
                exchange.getResponseHeaders().set("Content-Type", "application/openmetrics-text; version=1.0.0; charset=utf-8");
                exchange.sendResponseHeaders(200, body.length);
                exchange.getResponseBody().write(body);
            }
        });
        servers.add(server);
        server.start();
        info("Metrics: http://%s:%s/metrics".formatted(address.getHostString(), server.getAddress().getPort()));
    }

    @Override
    public void close()
    {
        timer.close();
        servers.forEach(server -> server.stop(0));
        log.print(terminal ? CLEAR_LINE : "");
        log.flush();
    }

    private String openMetrics()
    {
        StringBuilder out = new StringBuilder();
        counter(out, "events_read", "Events taken from the source.", LoadMetrics::readEvents);
        counter(out, "events", "Events committed.", LoadMetrics::committedEvents);
        counter(out, "bad_events", "Records kept as dead letters.", LoadMetrics::badEvents);
        counter(out, "unknown_fields", "Values of fields that the table lacks.", LoadMetrics::unknownFields);
        counter(out, "commits", "Commits of events.", LoadMetrics::commits);
        counter(out, "compaction_seconds", "Time spent compacting.", LoadMetrics::compactionSeconds);
        out.append("# TYPE tidemark_ingest_lag_seconds histogram\n# HELP tidemark_ingest_lag_seconds Time from when an event was sent until it was visible.\n");
        loads.forEach(load -> load.writeLag(out, "tidemark_ingest_lag_seconds"));
        return out.append("# EOF\n").toString();
    }

    private void counter(StringBuilder out, String name, String help, Function<LoadMetrics, Number> value)
    {
        out.append("# TYPE tidemark_ingest_%1$s counter\n# HELP tidemark_ingest_%1$s %2$s\n".formatted(name, help));
        loads.forEach(load -> out.append("tidemark_ingest_%s_total{%s} %s\n".formatted(name, load.labels(), value.apply(load))));
    }

    private synchronized void showProgress()
    {
        long read = loads.stream().mapToLong(LoadMetrics::readEvents).sum();
        log.printf(
                Locale.ROOT,
                "%s%,d events read, %,d committed, %,d a second",
                CLEAR_LINE,
                read,
                loads.stream().mapToLong(LoadMetrics::committedEvents).sum(),
                read - eventsShown);
        log.flush();
        eventsShown = read;
    }

    private synchronized void print(String line)
    {
        log.println((terminal ? CLEAR_LINE : "") + line);
        log.flush();
    }
}
