package dev.tidemark.cli;

import io.trino.spi.TrinoException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;

@Command(
        name = "tidemark",
        description = "Trino SQL over Apache Paimon tables.",
        subcommands = {
                DemoCommand.class,
                ServeCommand.class,
                SqlCommand.class,
        })
public final class Tidemark
{
    @Option(names = {"-h", "--help"}, usageHelp = true, scope = ScopeType.INHERIT, description = "Show this help.")
    boolean help;

    private Tidemark() {}

    static void main(String[] arguments)
    {
        System.exit(commandLine().execute(arguments));
    }

    public static CommandLine commandLine()
    {
        return new CommandLine(new Tidemark())
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler(Tidemark::report);
    }

    /**
     * A failure that the user can act on is one line. Anything else is a bug, and keeps its stack trace.
     */
    private static int report(Exception failure, CommandLine command, ParseResult arguments)
            throws Exception
    {
        if (failure instanceof TrinoException || failure instanceof SQLException || failure instanceof IOException || failure instanceof UncheckedIOException) {
            command.getErr().println("error: " + failure.getMessage());
            return ExitCode.SOFTWARE;
        }
        throw failure;
    }
}
