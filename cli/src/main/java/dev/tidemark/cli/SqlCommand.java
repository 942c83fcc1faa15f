package dev.tidemark.cli;

import dev.tidemark.ingest.file.TextInput;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

import java.io.IOException;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

import static dev.tidemark.ingest.Setting.invalid;
import static java.nio.charset.StandardCharsets.UTF_8;

@SuppressWarnings("NullAway.Init")
@Command(
        name = "sql",
        sortOptions = false,
        description = "Run a query on a running server. Without one, open a prompt or read statements from standard input.")
final class SqlCommand
        extends Subcommand
{
    @Mixin
    ConnectionOptions server;

    @Option(names = {"-f", "--file"}, paramLabel = "FILE", description = "Run the statements of this file, up to the first that fails.")
    Optional<Path> file = Optional.empty();

    @Option(names = "--format", paramLabel = "FORMAT", description = "table; csv, in which a text that a spreadsheet would run gets an apostrophe; "
            + "raw_csv, in which it does not; or json, with an object on each line. Default: table.")
    OutputFormat format = OutputFormat.TABLE;

    @Parameters(paramLabel = "QUERY", arity = "0..1", description = "One statement, or several separated by semicolons.")
    Optional<String> query = Optional.empty();

    @Override
    public Integer call()
            throws IOException, SQLException
    {
        if (query.isPresent() && file.isPresent()) {
            throw invalid("Give either a query or --file");
        }
        Optional<String> given = file.isPresent() ? Optional.of(read(TextInput.ofFile(file.orElseThrow(), Optional.of(UTF_8), _ -> {}))) : query;
        try (Connection connection = server.connect()) {
            SqlRunner runner = new SqlRunner(connection, format, out(), log());
            if (given.isEmpty() && isTerminal()) {
                try (Terminal terminal = TerminalBuilder.builder().system(true).dumb(true).build()) {
                    Prompt.run(terminal, runner, log());
                }
            }
            else {
                String script = given.isPresent() ? given.orElseThrow() : read(TextInput.ofStream("Standard input", System.in, Optional.of(UTF_8), _ -> {}));
                try (StopSignal stop = new StopSignal()) {
                    run(runner, script, stop);
                }
            }
        }
        return ExitCode.OK;
    }

    // Trino counts the lines of its errors from the start of the statement
    private void run(SqlRunner runner, String script, StopSignal stop)
            throws SQLException
    {
        int position = 0;
        for (String statement : Statements.split(script).all()) {
            position = script.indexOf(statement, position);
            try {
                runner.run(List.of(statement), stop);
            }
            catch (SQLException e) {
                if (file.isEmpty()) {
                    throw e;
                }
                long line = script.substring(0, position + 1).lines().count();
                throw new SQLException("%s, in the statement that begins at line %s: %s".formatted(file.orElseThrow(), line, e.getMessage()), e);
            }
            position += statement.length();
        }
    }

    private static String read(TextInput input)
            throws IOException
    {
        try (Reader reader = input.open()) {
            return reader.readAllAsString();
        }
        catch (CharacterCodingException e) {
            throw new IOException("%s is neither UTF-8 nor UTF-16. Save it as UTF-8. No statement has run".formatted(input.name()), e);
        }
    }
}
