package dev.tidemark.cli;

import com.google.common.io.Closer;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

import java.io.IOException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;

@SuppressWarnings("NullAway.Init")
@Command(name = "inspect", description = "Show a table's health, the levels of its buckets, and its snapshots and tags.")
final class InspectCommand
        extends Subcommand
{
    @Mixin
    CatalogOptions catalog;

    @ArgGroup(multiplicity = "1")
    Name name;

    @Option(names = "--all", description = "Show every bucket and snapshot of a large table too.")
    boolean all;

    static final class Name
    {
        @Parameters(paramLabel = "DB.TABLE", description = "The table.")
        Optional<String> argument = Optional.empty();

        @Option(names = "--table", paramLabel = "DB.TABLE", description = "The same, as the other commands take it.")
        Optional<String> flag = Optional.empty();
    }

    @Override
    public Integer call()
            throws IOException
    {
        try (Closer closer = Closer.create()) {
            String table = name.argument.or(() -> name.flag).orElseThrow();
            new TableReport(out(), ZoneId.systemDefault()).print(catalog.table(closer, table), Instant.now(), all);
        }
        return ExitCode.OK;
    }
}
