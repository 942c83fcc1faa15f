package dev.tidemark.cli;

import dev.tidemark.Internal;
import dev.tidemark.server.Versions;
import io.trino.spi.TrinoException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;

import static java.nio.charset.StandardCharsets.UTF_8;

@Internal
@Command(
        name = "tidemark",
        description = "Trino SQL over Apache Paimon tables.",
        versionProvider = Tidemark.Version.class,
        subcommands = {
                DemoCommand.class,
                ServeCommand.class,
                AddUserCommand.class,
                SqlCommand.class,
                InspectCommand.class,
                IngestCommand.class,
                MaintainCommand.class,
                BackupCommand.class,
                CheckCommand.class,
                TailCommand.class,
                ConsumersCommand.class,
                ReplayCommand.class,
                CompletionCommand.class,
        })
public final class Tidemark
{
    @Option(names = {"-h", "--help"}, usageHelp = true, scope = ScopeType.INHERIT, description = "Show this help.")
    boolean help;

    @Option(names = {"-V", "--version"}, versionHelp = true, description = "Show the versions of Tidemark, Trino and Java.")
    boolean version;

    private Tidemark() {}

    static void main(String[] arguments)
            throws ReflectiveOperationException
    {
        loadVectorModule();
        // Unlike System.out, this is always UTF-8 and tells when the reader of a pipe has gone
        PrintWriter out = new PrintWriter(new FileOutputStream(FileDescriptor.out), true, UTF_8);
        int status = commandLine().setOut(out).execute(arguments);
        // The reader of a pipe may leave when it has enough, but a file must get everything
        if (out.checkError() && status == ExitCode.OK && Files.isRegularFile(Path.of("/dev/stdout"))) {
            System.err.println("error: Cannot write to standard output. Is the disk full?");
            status = ExitCode.SOFTWARE;
        }
        System.exit(status);
    }

    public static CommandLine commandLine()
    {
        return configure(new CommandLine(new Tidemark()));
    }

    static CommandLine configure(CommandLine commandLine)
    {
        return commandLine
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler(Tidemark::report);
    }

    /**
     * Trino's Parquet reader needs this module. A JVM that is given it on its command line warns of it at every start, and no flag turns that off.
     * So bin/tidemark opens the way by which the JDK itself adds a module later.
     */
    private static void loadVectorModule()
            throws ReflectiveOperationException
    {
        if (Object.class.getModule().isExported("jdk.internal.module", Tidemark.class.getModule())) {
            Class.forName("jdk.internal.module.Modules").getMethod("loadModule", String.class).invoke(null, "jdk.incubator.vector");
        }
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

    static final class Version
            implements IVersionProvider
    {
        @Override
        public String[] getVersion()
        {
            return new String[] {"Tidemark " + Versions.TIDEMARK, "Trino " + Versions.TRINO, "Java " + Runtime.version()};
        }
    }
}
