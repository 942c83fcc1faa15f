package dev.tidemark.cli;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.tidemark.Internal;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A real Trino in a child process, on loopback, with the packaged plugin and the catalog {@code paimon}.
 */
@Internal
public final class LocalServer
        implements AutoCloseable
{
    public static final int DEFAULT_PORT = 8080;

    private static final String STARTED = "======== SERVER STARTED ========";
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(20);

    private final Process process;
    private final int port;
    private final Thread shutdownHook = new Thread(this::stop, "stop-trino");

    private LocalServer(Process process, int port)
    {
        this.process = process;
        this.port = port;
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
        if (Files.exists(warehouse) && !Files.isDirectory(warehouse)) {
            throw new IOException("The warehouse %s is not a folder".formatted(warehouse));
        }
        Path configuration = checkConfiguration(etc);
        int freePort = checkPort(port);
        Files.createDirectories(warehouse);
        return launch(configuration, configuration.resolve("catalog"), freePort, Map.of("TIDEMARK_WAREHOUSE", "file://" + warehouse.toRealPath()), log);
    }

    /**
     * Like {@link #start}, with a catalog file in place of {@code catalog/paimon.properties} of the configuration.
     */
    public static LocalServer startOnCatalog(Path catalogFile, int port, Path etc, Consumer<String> log)
            throws IOException
    {
        if (!Files.isRegularFile(catalogFile)) {
            throw new IOException("The catalog file %s does not exist".formatted(catalogFile));
        }
        Path configuration = checkConfiguration(etc);
        int freePort = checkPort(port);
        // Links rather than copies, since catalog files hold secrets. Trino reads them only while it starts.
        Path catalogs = Files.createTempDirectory("tidemark-catalogs");
        try (DirectoryStream<Path> files = Files.newDirectoryStream(configuration.resolve("catalog"), "*.properties")) {
            for (Path file : files) {
                Files.createSymbolicLink(catalogs.resolve(file.getFileName()), file);
            }
            Path paimon = catalogs.resolve("paimon.properties");
            Files.deleteIfExists(paimon);
            Files.createSymbolicLink(paimon, catalogFile.toAbsolutePath());
            return launch(configuration, catalogs, freePort, Map.of(), log);
        }
        finally {
            MoreFiles.deleteRecursively(catalogs, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    private static Path checkConfiguration(Path etc)
            throws IOException
    {
        Path configuration = etc.toAbsolutePath();
        if (!Files.isRegularFile(configuration.resolve("config.properties"))) {
            throw new IOException("%s has no config.properties".formatted(configuration));
        }
        return configuration;
    }

    private static LocalServer launch(Path configuration, Path catalogs, int freePort, Map<String, String> environment, Consumer<String> log)
            throws IOException
    {
        Path home = folder("tidemark.home");
        ProcessBuilder builder = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + configuration.resolve("jvm.config"),
                "-Dconfig=" + configuration.resolve("config.properties"),
                "-Dlog.levels-file=" + configuration.resolve("log.properties"),
                "-Dcatalog.config-dir=" + catalogs,
                "-Dplugin.dir=" + home.resolve("plugins"),
                "-cp",
                home.resolve("server") + "/*",
                "dev.tidemark.server.TrinoLauncher");
        // Trino looks for its optional files, such as access-control.properties, in ./etc
        builder.directory(configuration.resolve("..").toFile()).redirectErrorStream(true);
        builder.environment().put("NO_COLOR", "1");
        builder.environment().put("TIDEMARK_PORT", String.valueOf(freePort));
        builder.environment().putAll(environment);

        LocalServer server = new LocalServer(builder.start(), freePort);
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
        return port;
    }

    public long pid()
    {
        return process.pid();
    }

    public String jdbcUrl()
    {
        return jdbcUrl(port);
    }

    public Connection connect()
            throws SQLException
    {
        return connect(port);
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

    static int checkPort(int port)
            throws IOException
    {
        if (port < 0 || port > 65535) {
            throw new IOException("Port %s is not between 0 and 65535".formatted(port));
        }
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
        catch (BindException e) {
            throw new IOException("Cannot listen on port %s (%s). Choose another with --port.".formatted(port, e.getMessage()), e);
        }
    }

    private static Path folder(String property)
    {
        String value = System.getProperty(property);
        checkState(value != null, "The system property %s is not set; bin/tidemark and bin/mvn set it", property);
        return Path.of(value).toAbsolutePath();
    }
}
