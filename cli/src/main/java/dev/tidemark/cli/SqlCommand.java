package dev.tidemark.cli;

import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

import static java.nio.charset.StandardCharsets.UTF_8;

@Command(name = "sql", description = "Run a query on a running server. Without one, open a prompt or read statements from standard input.")
final class SqlCommand
        extends Subcommand
{
    @Option(names = "--port", paramLabel = "N", description = "The server's port on 127.0.0.1. Default: ${DEFAULT-VALUE}.")
    int port = LocalServer.DEFAULT_PORT;

    @Parameters(paramLabel = "QUERY", arity = "0..1", description = "One statement, or several separated by semicolons.")
    Optional<String> query = Optional.empty();

    @Override
    public Integer call()
            throws IOException, SQLException
    {
        checkListening();
        try (Connection connection = LocalServer.connect(port)) {
            SqlRunner runner = new SqlRunner(connection, out());
            if (query.isEmpty() && isTerminal()) {
                try (Terminal terminal = TerminalBuilder.builder().system(true).dumb(true).build()) {
                    Prompt.run(terminal, runner, log());
                }
            }
            else {
                Statements script = Statements.split(query.isPresent() ? query.orElseThrow() : new String(System.in.readAllBytes(), UTF_8));
                try (StopSignal stop = new StopSignal()) {
                    runner.run(script.all(), stop);
                }
            }
        }
        return ExitCode.OK;
    }

    /**
     * The driver would retry a refused connection for minutes.
     */
    private void checkListening()
            throws IOException
    {
        try {
            new Socket(InetAddress.getLoopbackAddress(), port).close();
        }
        catch (IOException | IllegalArgumentException e) {
            throw new IOException("No server on port %s. Start one with: bin/tidemark serve --warehouse DIR".formatted(port), e);
        }
    }
}
