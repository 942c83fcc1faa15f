package dev.tidemark.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;

@Command(name = "completion", description = "Print a script that completes commands and flags in bash and zsh: source <(tidemark completion)")
final class CompletionCommand
        extends Subcommand
{
    @Override
    public Integer call()
    {
        out().print(AutoComplete.bash(command.root().name(), command.root().commandLine()));
        return ExitCode.OK;
    }
}
