package dev.tidemark.benchmarks;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The heap of this process, and further processes that have a smaller one.
 */
final class Jvm
{
    private Jvm() {}

    /**
     * Runs a main class with the options of this JVM.
     *
     * @param heap such as {@code -Xmx1g}
     * @return what it has printed
     */
    static String fork(String heap, Class<?> main, Object... arguments)
            throws IOException, InterruptedException
    {
        List<String> command = new ArrayList<>(List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream().filter(argument -> !argument.startsWith("-Xm")).forEach(command::add);
        command.addAll(List.of(heap, "-Dstdout.encoding=UTF-8", "-cp", System.getProperty("java.class.path"), main.getName()));
        Stream.of(arguments).map(String::valueOf).forEach(command::add);
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        String report = new String(process.getInputStream().readAllBytes(), UTF_8);
        checkState(process.waitFor() == 0, "%s failed with %s", main.getSimpleName(), heap);
        return report;
    }

    /**
     * The bytes in use after a full collection.
     */
    static long liveHeap()
    {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
