package dev.tidemark.conformance.deployment;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

public final class Processes
{
    public static final Path ROOT = Path.of(requireNonNull(System.getProperty("tidemark.root"), "bin/mvn sets tidemark.root"));
    public static final String JAVA = Path.of(System.getProperty("java.home"), "bin", "java").toString();

    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private Processes() {}

    /**
     * Starts a process that does not outlive this one.
     */
    public static Process start(ProcessBuilder builder)
            throws IOException
    {
        builder.environment().put("AWS_EC2_METADATA_DISABLED", "true");
        Process process = builder.start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> kill(process)));
        return process;
    }

    public static void kill(Process process)
    {
        List<ProcessHandle> descendants = process.descendants().toList();
        process.destroyForcibly().onExit().join();
        descendants.forEach(ProcessHandle::destroyForcibly);
    }

    public static int freePort()
            throws IOException
    {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    public static void awaitLine(Process process, Path log, String text)
            throws Exception
    {
        await(text, () -> {
            String output = new String(Files.readAllBytes(log), UTF_8);
            checkState(process.isAlive(), "The process has ended:\n%s", output);
            return output.contains(text);
        });
    }

    public static void await(String what, Callable<Boolean> condition)
            throws Exception
    {
        Instant deadline = Instant.now().plus(PATIENCE);
        while (!condition.call()) {
            assertThat(Instant.now()).as("waiting for %s", what).isBefore(deadline);
            Thread.sleep(100);
        }
    }
}
