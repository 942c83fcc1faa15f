package dev.tidemark.conformance.ingest;

import dev.tidemark.cli.Tidemark;
import dev.tidemark.conformance.PaimonTable;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Runs the commands of {@code bin/tidemark} on one table, in this process or in one that can be killed.
 */
public final class Commands
{
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private Commands() {}

    public record Result(int status, String out, String log)
    {
        Result succeeded()
        {
            assertThat(status).as(log).isZero();
            return this;
        }

        String untimed()
        {
            return withoutTimes(out);
        }

        void failedWith(String... fragments)
        {
            assertThat(log).contains(fragments).contains("error: ").doesNotContain("\tat ");
            assertThat(status).isNotZero();
        }
    }

    /**
     * The lines of a tail without the times of their commits.
     */
    public static String withoutTimes(String lines)
    {
        return lines.replaceAll("(\"snapshot\":\\d+),\"time\":\"[^\"]+\"", "$1");
    }

    static Result run(String command, PaimonTable table, Object... arguments)
    {
        return run(arguments(command, table, arguments));
    }

    public static Result run(List<String> arguments)
    {
        StringWriter out = new StringWriter();
        StringWriter log = new StringWriter();
        int status = Tidemark.commandLine().setOut(new PrintWriter(out)).setErr(new PrintWriter(log)).execute(arguments.toArray(String[]::new));
        return new Result(status, out.toString(), log.toString());
    }

    static List<String> arguments(String command, PaimonTable table, Object... arguments)
    {
        return Stream.concat(
                        Stream.of(command, "--warehouse", table.warehouse().root(), "--table", table.database() + "." + table.name()), Stream.of(arguments))
                .map(Object::toString)
                .toList();
    }

    /**
     * @param log takes the output and the log
     */
    public static Process start(List<String> arguments, Path log)
            throws IOException
    {
        return prepare(arguments, log).start();
    }

    static ProcessBuilder prepare(List<String> arguments, Path log)
    {
        List<String> command = new ArrayList<>(List.of(
                ProcessHandle.current().info().command().orElseThrow(),
                "-Xmx512m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "--add-modules=jdk.incubator.vector",
                "--sun-misc-unsafe-memory-access=allow",
                "--enable-native-access=ALL-UNNAMED",
                "-Djava.io.tmpdir=" + log.getParent(),
                "-cp",
                System.getProperty("java.class.path"),
                Tidemark.class.getName()));
        command.addAll(arguments);
        return new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
    }

    public interface Check
    {
        void run()
                throws Exception;
    }

    public static void eventually(Check check)
            throws Exception
    {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            try {
                check.run();
                return;
            }
            catch (AssertionError e) {
                if (System.nanoTime() > deadline) {
                    throw e;
                }
                Thread.sleep(100);
            }
        }
    }
}
