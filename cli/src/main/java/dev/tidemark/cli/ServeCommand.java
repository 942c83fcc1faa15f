package dev.tidemark.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.Optional;

@SuppressWarnings("NullAway.Init")
@Command(name = "serve", sortOptions = false, description = "Run Trino, with the catalog 'paimon' on a warehouse folder or a catalog file.")
final class ServeCommand
        extends Subcommand
{
    @Mixin
    CatalogOptions tables;

    @Option(names = "--port", paramLabel = "N", description = "The port, or 0 for any free one. Default: " + LocalServer.DEFAULT_PORT
            + ", or " + LocalServer.DEFAULT_TLS_PORT + " with --tls.")
    Optional<Integer> port = Optional.empty();

    @Mixin
    ServerOptions options;

    @Option(names = "--etc", paramLabel = "DIR", description = "Trino's configuration. Default: the etc folder beside bin.")
    Optional<Path> etc = Optional.empty();

    @Override
    public Integer call()
            throws IOException, InterruptedException
    {
        Path configuration = etc.orElseGet(LocalServer::defaultConfiguration);
        int wanted = port.orElse(options.tls.isPresent() ? LocalServer.DEFAULT_TLS_PORT : LocalServer.DEFAULT_PORT);
        try (LocalServer server = tables.serve(wanted, configuration, options, log()::println)) {
            out().println("Serving " + tables.place().toAbsolutePath().normalize()
                    + options.address().filter(InetAddress::isAnyLocalAddress).map(_ -> " on every address of this machine").orElse(""));
            out().println("JDBC URL: " + server.jdbcUrl());
            out().println("Web UI:   %s/ui/".formatted(server.uri()));
            return server.waitForExit();
        }
    }
}
