package dev.tidemark.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;

@SuppressWarnings("NullAway.Init")
@Command(name = "serve", description = "Run Trino on this machine, with the catalog 'paimon' on a warehouse folder or a catalog file.")
final class ServeCommand
        implements Callable<Integer>
{
    @Spec
    CommandSpec command;

    @Option(names = "--warehouse", paramLabel = "DIR", description = "The warehouse. It is created if absent.")
    Optional<Path> warehouse = Optional.empty();

    @Option(names = "--catalog", paramLabel = "FILE", description = "In place of a folder: a Trino catalog file, for object stores and metastores.")
    Optional<Path> catalogFile = Optional.empty();

    @Option(names = "--port", paramLabel = "N", description = "The port on 127.0.0.1, or 0 for any free one. Default: ${DEFAULT-VALUE}.")
    int port = LocalServer.DEFAULT_PORT;

    @Option(names = "--etc", paramLabel = "DIR", description = "Trino's configuration. Default: the project's etc folder.")
    Optional<Path> etc = Optional.empty();

    @Override
    public Integer call()
            throws IOException, InterruptedException
    {
        if (warehouse.isPresent() == catalogFile.isPresent()) {
            throw new ParameterException(command.commandLine(), "Give either --warehouse DIR or --catalog FILE");
        }
        Path tables = warehouse.or(() -> catalogFile).orElseThrow();
        Path configuration = etc.orElseGet(LocalServer::defaultConfiguration);
        PrintWriter out = command.commandLine().getOut();
        PrintWriter log = command.commandLine().getErr();
        try (LocalServer server = warehouse.isPresent()
                ? LocalServer.start(tables, port, configuration, log::println)
                : LocalServer.startOnCatalog(tables, port, configuration, log::println)) {
            out.println("Serving " + tables.toAbsolutePath().normalize());
            out.println("JDBC URL: " + server.jdbcUrl());
            out.println("Web UI:   http://127.0.0.1:%s/ui/".formatted(server.port()));
            return server.waitForExit();
        }
    }
}
