package dev.tidemark.cli;

import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

import java.io.Console;
import java.io.PrintWriter;
import java.util.concurrent.Callable;

/**
 * A command of {@code bin/tidemark}. It returns the exit status.
 */
@SuppressWarnings("NullAway.Init")
abstract class Subcommand
        implements Callable<Integer>
{
    @Spec
    CommandSpec command;

    PrintWriter out()
    {
        return command.commandLine().getOut();
    }

    PrintWriter log()
    {
        return command.commandLine().getErr();
    }

    static boolean isTerminal()
    {
        return System.console() instanceof Console console && console.isTerminal();
    }
}
