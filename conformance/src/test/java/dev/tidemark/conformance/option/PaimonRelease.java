package dev.tidemark.conformance.option;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import io.airlift.slice.Slice;
import org.apache.paimon.CoreOptions;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static com.google.common.base.Preconditions.checkState;

/**
 * Runs a class of the tests against one of Paimon's published jars. Only slices and types of the JDK can be passed to it and back.
 */
enum PaimonRelease
{
    CORE_2_0(origin(CoreOptions.class)),
    CORE_2_1(Path.of("target/new-paimon/paimon-bundle.jar")),
    // The build copies these two under the profile interop
    FLINK_2_1(Path.of("target/engines/paimon-flink.jar")),
    SPARK_2_1(Path.of("target/engines/paimon-spark.jar"));

    @SuppressWarnings("ImmutableEnumChecker")
    private final Supplier<ClassLoader> loader = Suppliers.memoize(this::newLoader);
    private final Path jar;

    PaimonRelease(Path jar)
    {
        this.jar = jar;
    }

    Path jar()
    {
        return jar;
    }

    @SuppressWarnings("unchecked")
    <A, R> R run(Class<? extends Function<A, R>> task, A argument)
    {
        ClassLoader previous = Thread.currentThread().getContextClassLoader();
        Thread.currentThread().setContextClassLoader(loader.get());
        try {
            return ((Function<A, R>) loader.get().loadClass(task.getName()).getConstructor().newInstance()).apply(argument);
        }
        catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
        finally {
            Thread.currentThread().setContextClassLoader(previous);
        }
    }

    private ClassLoader newLoader()
    {
        if (this == CORE_2_0) {
            return PaimonRelease.class.getClassLoader();
        }
        checkState(Files.exists(jar), "%s is missing; the build copies it there", jar);
        Stream<Path> others = Splitter.on(File.pathSeparatorChar).splitToStream(System.getProperty("java.class.path"))
                .map(Path::of)
                .filter(entry -> !entry.toString().replace(File.separatorChar, '/').contains("org/apache/paimon/"));
        return new URLClassLoader(
                Stream.concat(Stream.of(jar, origin(PaimonRelease.class)), others).map(PaimonRelease::url).toArray(URL[]::new),
                ClassLoader.getPlatformClassLoader())
        {
            @Override
            protected Class<?> findClass(String name)
                    throws ClassNotFoundException
            {
                return name.startsWith(Slice.class.getPackageName()) ? Slice.class.getClassLoader().loadClass(name) : super.findClass(name);
            }
        };
    }

    private static Path origin(Class<?> type)
    {
        return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
    }

    private static URL url(Path path)
    {
        try {
            return path.toUri().toURL();
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
