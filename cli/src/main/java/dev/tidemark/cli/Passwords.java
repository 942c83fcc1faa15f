package dev.tidemark.cli;

import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.UserInterruptException;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;

import java.io.IOException;
import java.util.Optional;

import static java.util.function.Predicate.not;

/**
 * Where a command gets a password. No flag takes one, since other users can see a process's arguments.
 */
final class Passwords
{
    static final String VARIABLE = "TIDEMARK_PASSWORD";

    private Passwords() {}

    static Optional<String> fromEnvironment()
    {
        return Optional.ofNullable(System.getenv(VARIABLE)).filter(not(String::isEmpty));
    }

    /**
     * Asks on standard error, since the result may be going to a file.
     */
    static String ask(String prompt)
            throws IOException
    {
        try (Terminal terminal = TerminalBuilder.builder().system(true).systemOutput(TerminalBuilder.SystemOutput.SysErrOrSysOut).dumb(false).build()) {
            return LineReaderBuilder.builder().terminal(terminal).option(LineReader.Option.DISABLE_EVENT_EXPANSION, true).build().readLine(prompt, '\0');
        }
        catch (IllegalStateException e) {
            throw new IOException("There is no terminal on which to ask for the password. Put it in the environment variable " + VARIABLE, e);
        }
        catch (UserInterruptException | EndOfFileException e) {
            throw new IOException("No password was given", e);
        }
    }
}
