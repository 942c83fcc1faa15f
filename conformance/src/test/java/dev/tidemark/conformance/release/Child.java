package dev.tidemark.conformance.release;

import dev.tidemark.conformance.deployment.Processes;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A process whose output is kept in temporary files.
 */
record Child(List<String> command, Process process, Path out, Path err)
        implements AutoCloseable
{
    private static final Duration PATIENCE = Duration.ofMinutes(15);

    static Child start(List<?> arguments, Map<String, String> environment)
    {
        List<String> command = arguments.stream().map(Object::toString).toList();
        try {
            Path out = Files.createTempFile("tidemark-child", ".out");
            Path err = Files.createTempFile("tidemark-child", ".err");
            out.toFile().deleteOnExit();
            err.toFile().deleteOnExit();
            ProcessBuilder builder = new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
            builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
            // These processes live for seconds, in which the optimizing compiler only takes a core away
            builder.environment().put("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1");
            builder.environment().putAll(environment);
            return new Child(command, Processes.start(builder), out, err);
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    int status()
    {
        return process.onExit().orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join().exitValue();
    }

    /**
     * Waits for the process to succeed, and returns its standard output.
     */
    String output()
    {
        assertThat(status()).as("exit status of %s, which printed:%n%s", command.getFirst(), log()).isZero();
        return read(out);
    }

    String log()
    {
        return read(err) + read(out);
    }

    /**
     * Waits until the running process has printed a match, and returns its first group.
     */
    String await(String regex)
            throws Exception
    {
        Matcher matcher = Pattern.compile(regex).matcher("");
        Processes.await(regex, () -> {
            checkState(process.isAlive(), "The process has ended:\n%s", log());
            return matcher.reset(log()).find();
        });
        return matcher.group(1);
    }

    @Override
    public void close()
    {
        Processes.kill(process);
    }

    private static String read(Path file)
    {
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
