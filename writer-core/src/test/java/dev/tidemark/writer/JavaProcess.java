package dev.tidemark.writer;

import com.google.common.collect.Lists;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * Runs the {@code main} of a test class in a small JVM of its own, so that it can be killed.
 */
public final class JavaProcess
{
    private JavaProcess() {}

    public static Process start(Class<?> main, Path log, String... arguments)
            throws IOException
    {
        List<String> command = Lists.newArrayList(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "--add-modules=jdk.incubator.vector",
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName());
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    }
}
