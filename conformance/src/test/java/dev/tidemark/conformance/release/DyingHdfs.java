package dev.tidemark.conformance.release;

import com.google.common.reflect.Reflection;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.io.Storage;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.filesystem.TrinoOutputFile;

import java.lang.reflect.InvocationTargetException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * The local disk under {@code hdfs://} paths, for a process that dies at a chosen write. As on HDFS, a file that is being
 * replaced at that moment is left empty. It runs on a release's jars, so it cannot use the fixtures of other modules.
 */
final class DyingHdfs
{
    static final String AUTHORITY = "hdfs://cluster";

    private static final Set<String> WRITES = Set.of("create", "createOrOverwrite", "renameFile", "deleteFile");

    private final AtomicInteger writesLeft;

    DyingHdfs(int writes)
    {
        writesLeft = new AtomicInteger(writes);
    }

    boolean isDead()
    {
        return writesLeft.get() < 0;
    }

    Storage storage()
    {
        return new Storage(wrap(TrinoFileSystem.class, Storage.local().fileSystem()), Optional.empty(), new MetadataCache(0));
    }

    private <T> T wrap(Class<T> type, T target)
    {
        return Reflection.newProxy(type, (_, method, arguments) -> {
            if (isDead()) {
                throw new IllegalStateException("The process has died");
            }
            if (WRITES.contains(method.getName()) && writesLeft.decrementAndGet() < 0) {
                if (target instanceof TrinoOutputFile file && method.getName().equals("createOrOverwrite")) {
                    file.createOrOverwrite(new byte[0]);
                }
                throw new IllegalStateException("The process has died");
            }
            try {
                Object result = method.invoke(target, Stream.ofNullable(arguments).flatMap(Stream::of).map(DyingHdfs::onDisk).toArray());
                return result instanceof TrinoOutputFile file ? wrap(TrinoOutputFile.class, file) : result;
            }
            catch (InvocationTargetException e) {
                throw e.getCause();
            }
        });
    }

    private static Object onDisk(Object argument)
    {
        return argument instanceof Location location ? Location.of("file:///" + location.path()) : argument;
    }
}
