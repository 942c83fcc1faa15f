package dev.tidemark.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;

@Command(name = "backup", hidden = true)
final class BackupCommand
        extends Subcommand
{
    @Override
    public Integer call()
    {
        log().println("error: This command is not implemented");
        return ExitCode.USAGE;
    }
}
