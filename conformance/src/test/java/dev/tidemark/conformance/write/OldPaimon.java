package dev.tidemark.conformance.write;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.utils.InternalRowUtils;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.base.Preconditions.checkState;

/**
 * Reads a table of integers and text with Paimon 1.0, whose jar the build puts beside the tests.
 */
public final class OldPaimon
        implements Function<Path, List<List<Object>>>
{
    private static final Supplier<ClassLoader> LOADER = Suppliers.memoize(OldPaimon::newLoader);

    @SuppressWarnings("unchecked")
    static List<List<Object>> rows(Path table)
            throws ReflectiveOperationException
    {
        ClassLoader previous = Thread.currentThread().getContextClassLoader();
        Thread.currentThread().setContextClassLoader(LOADER.get());
        try {
            return ((Function<Path, List<List<Object>>>) LOADER.get().loadClass(OldPaimon.class.getName()).getConstructor().newInstance()).apply(table);
        }
        finally {
            Thread.currentThread().setContextClassLoader(previous);
        }
    }

    @Override
    public List<List<Object>> apply(Path location)
    {
        FileStoreTable table = FileStoreTableFactory.create(LocalFileIO.create(), new org.apache.paimon.fs.Path(location.toString()));
        ReadBuilder builder = table.newReadBuilder();
        List<List<Object>> rows = new ArrayList<>();
        try (RecordReader<InternalRow> reader = builder.newRead().createReader(builder.newScan().plan())) {
            reader.forEachRemaining(record -> rows.add(IntStream.range(0, record.getFieldCount())
                    .mapToObj(column -> InternalRowUtils.get(record, column, table.rowType().getTypeAt(column)))
                    .<Object>map(value -> value instanceof Number number ? (Object) number.longValue() : Objects.toString(value, null))
                    .toList()));
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return rows;
    }

    /**
     * The class path of the tests, with the old jar in place of the current one.
     */
    private static ClassLoader newLoader()
    {
        Path jar = Path.of(System.getProperty("tidemark.old-paimon", "target/old-paimon/paimon-bundle.jar"));
        checkState(Files.exists(jar), "%s is missing; the build copies it there", jar);
        Stream<Path> others = Splitter.on(File.pathSeparatorChar).splitToStream(System.getProperty("java.class.path"))
                .filter(entry -> !entry.contains("paimon-")).map(Path::of);
        Path tests = Path.of(java.net.URI.create(OldPaimon.class.getProtectionDomain().getCodeSource().getLocation().toString()));
        return new URLClassLoader(Stream.concat(Stream.of(jar, tests), others).map(OldPaimon::url).toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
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
