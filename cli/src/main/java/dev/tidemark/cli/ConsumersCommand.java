package dev.tidemark.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;

@Command(name = "consumers", hidden = true)
final class ConsumersCommand
        extends Subcommand
{
    @Override
    public Integer call()
    {
        log().println("error: This command is not implemented");
        return ExitCode.USAGE;
    }
}
