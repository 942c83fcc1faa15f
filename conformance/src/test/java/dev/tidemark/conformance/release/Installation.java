package dev.tidemark.conformance.release;

import com.google.common.collect.Lists;
import com.google.common.io.MoreFiles;
import dev.tidemark.conformance.deployment.Processes;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import static com.google.common.base.Preconditions.checkState;
import static dev.tidemark.conformance.deployment.Processes.ROOT;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.util.stream.Collectors.joining;

/**
 * A built Tidemark, laid out like its archive. It runs in processes of its own, so that classes of two versions never meet.
 */
record Installation(String name, Path home)
{
    static final Installation TODAY = today();

    /**
     * The releases that have a list in {@code releases/}. Each is built from its commit, unless it is cached.
     */
    static List<Installation> releases()
            throws IOException
    {
        List<Installation> releases = new ArrayList<>();
        try (DirectoryStream<Path> lists = Files.newDirectoryStream(ROOT.resolve("releases"), "*.names")) {
            lists.forEach(list -> releases.add(release(MoreFiles.getNameWithoutExtension(list))));
        }
        return releases;
    }

    static Installation release(String commit)
    {
        return new Installation(commit, Path.of(Child.start(List.of(ROOT.resolve("bin/releases"), "install", commit), Map.of()).output().strip()));
    }

    /**
     * Runs {@code bin/tidemark} to its end, and returns its standard output.
     */
    String run(Object... arguments)
    {
        return start(Map.of(), arguments).output();
    }

    Child start(Map<String, String> environment, Object... arguments)
    {
        return Child.start(Lists.asList(home.resolve("bin/tidemark"), arguments), environment);
    }

    /**
     * Runs a class or a source file on this version's jars and then {@code more}, and returns its standard output.
     */
    String java(List<Path> more, Object... arguments)
    {
        String classPath = Stream.concat(jars().stream(), more.stream()).map(Path::toString).collect(joining(File.pathSeparator));
        Stream<String> java = Stream.of(Processes.JAVA, "--add-modules=jdk.incubator.vector", "--sun-misc-unsafe-memory-access=allow", "-cp", classPath);
        return Child.start(Stream.concat(java, Stream.of(arguments)).toList(), Map.of()).output();
    }

    /**
     * Runs a program of this package, which must use only the API of the oldest release, with Trino's server on its class path too.
     */
    String probe(Class<?> program, Object... arguments)
    {
        return java(List.of(home.resolve("server/*"), testClasses()), Lists.asList(program.getName(), arguments).toArray());
    }

    /**
     * The class path that the manual gives for using Tidemark as a library.
     */
    List<Path> jars()
    {
        return Stream.of("cli", "plugins/paimon").flatMap(folder -> jarsIn(folder).stream()).toList();
    }

    Path jar(String artifact)
    {
        return jars().stream().filter(jar -> jar.getFileName().toString().matches(artifact + "-\\d.*")).findFirst()
                .orElseThrow(() -> new AssertionError("%s has no jar of %s".formatted(name, artifact)));
    }

    @Override
    public String toString()
    {
        return name;
    }

    private List<Path> jarsIn(String folder)
    {
        try (Stream<Path> files = Files.list(home.resolve(folder))) {
            return files.filter(file -> file.toString().endsWith(".jar")).sorted().toList();
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Path testClasses()
    {
        return Path.of(URI.create(Installation.class.getProtectionDomain().getCodeSource().getLocation().toString()));
    }

    // The launcher takes a folder without a pom.xml for an unpacked archive, and so builds nothing
    private static Installation today()
    {
        Path home = Path.of(System.getProperty("tidemark.home"));
        checkState(Files.isDirectory(home.resolve("cli")), "%s is not built. Run bin/releases check", home);
        try {
            for (String script : List.of("bin/environment.sh", "bin/tidemark")) {
                Files.createDirectories(home.resolve(script).getParent());
                Files.copy(ROOT.resolve(script), home.resolve(script), COPY_ATTRIBUTES, REPLACE_EXISTING);
            }
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new Installation("today's build", home);
    }
}
