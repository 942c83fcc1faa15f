package dev.tidemark.conformance.release;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import javax.tools.ToolProvider;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

import static dev.tidemark.conformance.release.Installation.TODAY;
import static dev.tidemark.testing.Change.insert;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The Java that a release printed runs on today's jars: compiled afresh, and as the class files that the release's jars gave.
 */
@Tag("compatibility")
final class TestReleasedExamples
{
    @TempDir
    private Path folder;

    @ParameterizedTest
    @MethodSource("dev.tidemark.conformance.release.Installation#releases")
    void testPrintTable(Installation release)
            throws IOException
    {
        PaimonTable orders = orders().commit(insert(1, "NEW"), insert(2, "NEW")).commit(insert(1, "DONE"));
        Path catalog = Files.write(folder.resolve("paimon.properties"), List.of("connector.name=paimon", "warehouse=" + orders.warehouse().root()));
        for (Installation compiler : List.of(release, TODAY)) {
            Path classes = compile(compiler, release.home().resolve("examples/PrintTable.java"));
            assertThat(TODAY.java(List.of(classes), "examples.PrintTable", catalog, "plant", "order_state").lines())
                    .containsExactlyInAnyOrder("[1, DONE]", "[2, NEW]");
        }
    }

    @ParameterizedTest
    @MethodSource("dev.tidemark.conformance.release.Installation#releases")
    void testChangesFromJava(Installation release)
            throws IOException
    {
        PaimonTable orders = orders().commit(insert(1, "NEW"));
        String manual = Files.readString(release.home().resolve("docs/streaming.md"));
        String printed = Pattern.compile("(?ms)^```java\n(.*?)^```").matcher(manual).results().map(block -> block.group(1)).collect(joining());
        // The page has imports and statements. They get a main method, and a last line that shows what the lookup found.
        Path source = Files.writeString(folder.resolve("Printed.java"), "%s\nvoid main() {\n%s\nIO.println(order.orElseThrow().getPositionCount());\n}"
                .formatted(
                        printed.lines().filter(line -> line.startsWith("import ")).collect(joining("\n")),
                        printed.lines().filter(line -> !line.startsWith("import ")).collect(joining("\n"))
                                .replace("/path/to/lake", orders.warehouse().root().toString())));

        // Each run resumes the consumer of the run before it
        List<Path> released = List.of(compile(release, source));
        assertThat(release.java(released, "Printed").lines()).containsExactly("+I 1", "1");
        orders.commit(insert(2, "NEW"));
        assertThat(TODAY.java(released, "Printed").lines()).containsExactly("+I 2", "1");
        orders.commit(insert(3, "NEW"));
        assertThat(TODAY.java(List.of(compile(TODAY, source)), "Printed").lines()).containsExactly("+I 3", "1");
    }

    private PaimonTable orders()
    {
        return new PaimonWarehouse(folder.resolve("lake")).create("plant.order_state", "order_id BIGINT, status STRING", "primary-key=order_id", "bucket=1");
    }

    private Path compile(Installation installation, Path source)
            throws IOException
    {
        Path classes = Files.createTempDirectory(folder, "classes");
        String classPath = installation.jars().stream().map(Path::toString).collect(joining(File.pathSeparator));
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler().run(null, null, errors, "-proc:none", "-cp", classPath, "-d", classes.toString(), source.toString());
        assertThat(status).as("compiling against %s:%n%s", installation, errors).isZero();
        return classes;
    }
}
