package dev.tidemark.cli;

import dev.tidemark.Internal;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Consumer;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A real Trino in a child process, with the packaged plugin and the catalog {@code paimon}.
 */
@Internal
public final class LocalServer
        implements AutoCloseable
{
    public static final int DEFAULT_PORT = 8080;
    static final int DEFAULT_TLS_PORT = 8443;

    private static final String STARTED = "======== SERVER STARTED ========";
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(20);

    private final Process process;
    private final URI uri;
    private final Thread shutdownHook = new Thread(this::stop, "stop-trino");

    private LocalServer(Process process, URI uri)
    {
        this.process = process;
        this.uri = uri;
        Runtime.getRuntime().addShutdownHook(shutdownHook);
    }

    /**
     * The project's {@code etc} folder.
     */
    public static Path defaultConfiguration()
    {
        return folder("tidemark.root").resolve("etc");
    }

    /**
     * Returns once the server answers queries.
     *
     * @param port 0 for any free port
     * @param log receives each line that the server logs after it has started
     */
    public static LocalServer start(Path warehouse, int port, Path etc, Consumer<String> log)
            throws IOException
    {
        try (TrinoSetup setup = setup(etc, new ServerOptions(), port)) {
            setup.useWarehouse(warehouse);
            return start(setup, log);
        }
    }

    /**
     * Like {@link #start}, with a catalog file in place of {@code catalog/paimon.properties} of the configuration.
     */
    public static LocalServer startOnCatalog(Path catalogFile, int port, Path etc, Consumer<String> log)
            throws IOException
    {
        try (TrinoSetup setup = setup(etc, new ServerOptions(), port)) {
            setup.useCatalog(catalogFile);
            return start(setup, log);
        }
    }

    static TrinoSetup setup(Path etc, ServerOptions options, int port)
            throws IOException
    {
        return new TrinoSetup(folder("tidemark.home"), etc, options, port);
    }

    static LocalServer start(TrinoSetup setup, Consumer<String> log)
            throws IOException
    {
        LocalServer server = new LocalServer(setup.command().start(), setup.uri());
        server.awaitStart(log);
        return server;
    }

    public static String jdbcUrl(int port)
    {
        return "jdbc:trino://127.0.0.1:%s/paimon".formatted(port);
    }

    public static Connection connect(int port)
            throws SQLException
    {
        return DriverManager.getConnection(jdbcUrl(port), System.getProperty("user.name"), null);
    }

    public int port()
    {
        return uri.getPort();
    }

    URI uri()
    {
        return uri;
    }

    public long pid()
    {
        return process.pid();
    }

    public String jdbcUrl()
    {
        return "jdbc:trino://%s/paimon%s".formatted(uri.getAuthority(), uri.getScheme().equals("https") ? "?SSL=true" : "");
    }

    public Connection connect()
            throws SQLException
    {
        return connect(port());
    }

    public int waitForExit()
            throws InterruptedException
    {
        return process.waitFor();
    }

    @Override
    public void close()
    {
        stop();
        try {
            Runtime.getRuntime().removeShutdownHook(shutdownHook);
        }
        catch (IllegalStateException _) {
            // The JVM is already shutting down
        }
    }

    private void awaitStart(Consumer<String> log)
            throws IOException
    {
        BufferedReader output = process.inputReader(UTF_8);
        StartupLog startup = new StartupLog();
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            if (line.contains(STARTED)) {
                Thread.ofPlatform().daemon().name("trino-log").start(() -> forward(output, log));
                return;
            }
            startup.add(line);
        }
        close();
        throw new IOException("Trino did not start:\n" + startup.reason());
    }

    private static void forward(BufferedReader output, Consumer<String> log)
    {
        try {
            output.lines().forEach(log);
        }
        catch (UncheckedIOException _) {
            // Stopping the process closes the stream
        }
    }

    private void stop()
    {
        process.destroy();
        try {
            if (!process.waitFor(STOP_TIMEOUT)) {
                process.destroyForcibly();
            }
        }
        catch (InterruptedException _) {
            process.destroyForcibly();
            Thread.currentThread().interrupt();
        }
    }

    static int checkPort(InetAddress address, int port)
            throws IOException
    {
        if (port < 0 || port > 65535) {
            throw new IOException("Port %s is not between 0 and 65535".formatted(port));
        }
        try (ServerSocket socket = new ServerSocket(port, 1, address)) {
            return socket.getLocalPort();
        }
        catch (BindException e) {
            throw new IOException("Cannot listen on port %s of %s (%s). Choose another with --port or --listen."
                    .formatted(port, address.getHostAddress(), e.getMessage()), e);
        }
    }

    private static Path folder(String property)
    {
        String value = System.getProperty(property);
        checkState(value != null, "The system property %s is not set; bin/tidemark and bin/mvn set it", property);
        return Path.of(value).toAbsolutePath();
    }
}
