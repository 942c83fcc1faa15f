package dev.tidemark.cli;

import com.google.common.io.Closer;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.tidemark.cli.demo.Plant;
import dev.tidemark.cli.demo.Question;
import dev.tidemark.format.catalog.Catalog;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;

import static io.airlift.concurrent.MoreFutures.getFutureValue;
import static java.util.concurrent.Executors.newSingleThreadExecutor;

@SuppressWarnings("NullAway.Init")
@Command(name = "demo", description = "Simulate a week at a plant, and ask what its planner saw at 14:00.", footer = "Without --warehouse or --catalog "
        + "the tables are in a temporary folder, which goes when the demo ends.")
final class DemoCommand
        extends Subcommand
{
    @Mixin
    CatalogOptions tables;

    @Option(names = "--port", paramLabel = "N", description = "The port on 127.0.0.1, or 0 for any free one. Default: " + LocalServer.DEFAULT_PORT
            + ", or any with --exit.")
    Optional<Integer> port = Optional.empty();

    @Option(names = "--exit", description = "End after the answers instead of serving on.")
    boolean exit;

    @Override
    public Integer call()
            throws IOException, SQLException, InterruptedException
    {
        if (tables.warehouse.isEmpty() && tables.catalogFile.isEmpty()) {
            tables.warehouse = Optional.of(temporaryFolder());
        }
        ZonedDateTime now = ZonedDateTime.now(ZoneId.systemDefault());
        LocalDate yesterday = now.toLocalDate().minusDays(1);
        int freePort = LocalServer.checkPort(InetAddress.getLoopbackAddress(), port.orElse(exit ? 0 : LocalServer.DEFAULT_PORT));
        try (LocalServer server = simulateAndServe(yesterday, now.getZone(), freePort)) {
            try (Connection connection = server.connect(); Statement statement = connection.createStatement()) {
                for (Question question : Question.about(yesterday, now.toOffsetDateTime())) {
                    out().printf("%n-- %s%n%s;%n%n", question.title(), question.sql());
                    try (ResultSet rows = statement.executeQuery(question.sql())) {
                        if (question.isTrend()) {
                            TrendChart.forOutput().print(rows, now.getZone(), out());
                        }
                        else {
                            ResultTable.print(rows, out());
                        }
                    }
                }
            }
            if (exit) {
                return ExitCode.OK;
            }
            out().println();
            out().println("JDBC URL:         " + server.jdbcUrl());
            out().println("Pinned at 14:00:  %s?sessionProperties=paimon.as_of:%sT14:00".formatted(server.jdbcUrl(), yesterday));
            out().println("Ask more with 'bin/tidemark sql --port %s'. Ctrl-C stops the demo.".formatted(server.port()));
            return server.waitForExit();
        }
    }

    /**
     * Trino starts while the week is written, since each takes about as long.
     */
    private LocalServer simulateAndServe(LocalDate lastDay, ZoneId zone, int freePort)
            throws IOException
    {
        try (Closer closer = Closer.create()) {
            Catalog catalog = tables.open(closer);
            if (catalog.findDatabase(Plant.SCHEMA).isPresent()) {
                throw new IOException("%s already has a schema '%s'. Give the demo another warehouse, or query this one with 'serve'."
                        .formatted(tables.place(), Plant.SCHEMA));
            }
            log().println("Simulating the week up to %s at the plant, and starting Trino".formatted(lastDay));
            try (ExecutorService simulator = newSingleThreadExecutor()) {
                Future<?> week = simulator.submit(() -> Plant.simulate(catalog, lastDay, zone));
                LocalServer server = tables.serve(freePort, LocalServer.defaultConfiguration(), new ServerOptions(), log()::println);
                try {
                    getFutureValue(week);
                }
                catch (RuntimeException e) {
                    server.close();
                    throw e;
                }
                log().println("The week is in the history archive, and its snapshots have expired");
                return server;
            }
        }
    }

    private static Path temporaryFolder()
            throws IOException
    {
        Path folder = Files.createTempDirectory("tidemark-demo").toRealPath();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
            }
            catch (IOException e) {
                System.err.println("Cannot remove %s: %s".formatted(folder, e.getMessage()));
            }
        }));
        return folder;
    }
}
