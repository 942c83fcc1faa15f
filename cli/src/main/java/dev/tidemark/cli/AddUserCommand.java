package dev.tidemark.cli;

import dev.tidemark.server.PasswordFile;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.Optional;

import static dev.tidemark.ingest.Setting.invalid;

@SuppressWarnings("NullAway.Init")
@Command(
        name = "add-user",
        description = "Add a user to the password file of 'serve'. A running server lets them in within seconds.",
        footer = "The password is taken from the environment variable " + Passwords.VARIABLE + ", or else asked for.")
final class AddUserCommand
        extends Subcommand
{
    @Option(names = "--password-file", paramLabel = "FILE", required = true, description = "The file, which is made if it is missing.")
    Path file;

    @Option(names = "--replace", description = "If the user exists, give them the new password.")
    boolean replace;

    @Parameters(paramLabel = "NAME", description = "The user's name.")
    String user;

    @Override
    public Integer call()
            throws IOException
    {
        PasswordFile.checkName(user);
        Optional<String> given = Passwords.fromEnvironment();
        String password = given.isPresent() ? given.orElseThrow() : askTwice();
        try {
            new PasswordFile(file).put(user, password, replace);
        }
        catch (FileSystemException e) {
            throw new IOException("Cannot write the password file %s. Check that its folder exists, and that you may write there".formatted(file), e);
        }
        out().println("The user '%s' is in %s".formatted(user, file));
        return ExitCode.OK;
    }

    private String askTwice()
            throws IOException
    {
        String password = Passwords.ask("Password for %s: ".formatted(user));
        if (!password.equals(Passwords.ask("The same again: "))) {
            throw invalid("The two passwords differ. Nothing has changed");
        }
        return password;
    }
}
