package dev.tidemark.conformance.deployment;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Runs commands in a folder, as a user would.
 */
record Terminal(Path folder, Map<String, String> environment)
{
    record Result(int status, String out, String log)
    {
        String succeeded()
        {
            assertThat(status).as("%s%s", out, log).isZero();
            return out;
        }

        String failed()
        {
            assertThat(status).as("%s%s", out, log).isNotZero();
            assertThat(log).startsWith("error: ").doesNotContain("\tat ");
            return log;
        }
    }

    Result run(String... command)
            throws IOException, InterruptedException
    {
        Path out = Files.createTempFile("terminal", ".out");
        Path log = Files.createTempFile("terminal", ".log");
        try {
            Process process = Processes.start(builder(List.of(command)).redirectOutput(out.toFile()).redirectError(log.toFile()));
            process.getOutputStream().close();
            return new Result(process.waitFor(), Files.readString(out), Files.readString(log));
        }
        finally {
            Files.delete(out);
            Files.delete(log);
        }
    }

    ProcessBuilder builder(List<String> command)
    {
        ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
        builder.environment().putAll(environment);
        return builder;
    }
}
