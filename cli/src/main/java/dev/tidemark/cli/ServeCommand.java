package dev.tidemark.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

@SuppressWarnings("NullAway.Init")
@Command(name = "serve", description = "Run Trino on this machine, with the catalog 'paimon' on a warehouse folder or a catalog file.")
final class ServeCommand
        extends Subcommand
{
    @Mixin
    CatalogOptions tables;

    @Option(names = "--port", paramLabel = "N", description = "The port on 127.0.0.1, or 0 for any free one. Default: ${DEFAULT-VALUE}.")
    int port = LocalServer.DEFAULT_PORT;

    @Option(names = "--etc", paramLabel = "DIR", description = "Trino's configuration. Default: the etc folder beside bin.")
    Optional<Path> etc = Optional.empty();

    @Override
    public Integer call()
            throws IOException, InterruptedException
    {
        Path configuration = etc.orElseGet(LocalServer::defaultConfiguration);
        try (LocalServer server = tables.serve(port, configuration, log()::println)) {
            out().println("Serving " + tables.place().toAbsolutePath().normalize());
            out().println("JDBC URL: " + server.jdbcUrl());
            out().println("Web UI:   http://127.0.0.1:%s/ui/".formatted(server.port()));
            return server.waitForExit();
        }
    }
}
