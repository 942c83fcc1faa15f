package dev.tidemark.format.io;

import com.google.common.reflect.Reflection;
import dev.tidemark.testing.Warehouse;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.filesystem.local.LocalFileSystem;
import io.trino.filesystem.memory.MemoryFileSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestStorage
{
    @TempDir
    Path directory;

    @Test
    void testCreateIfAbsentHasOneWinner()
            throws InterruptedException, ExecutionException
    {
        Storage storage = Storage.local();
        try (ExecutorService executor = Executors.newFixedThreadPool(4)) {
            for (int race = 0; race < 25; race++) {
                String path = directory + "/snapshot-" + race;
                List<Future<Boolean>> outcomes = executor.invokeAll(IntStream.range(0, 4)
                        .<Callable<Boolean>>mapToObj(writer -> () -> storage.createIfAbsent(path, new byte[] {(byte) writer}))
                        .toList());
                for (int writer = 0; writer < outcomes.size(); writer++) {
                    assertThat(outcomes.get(writer).get()).isEqualTo(storage.read(path)[0] == writer);
                }
            }
        }
        assertThat(storage.listFiles(directory.toString())).hasSize(25);
    }

    @Test
    void testStoreWithoutAnAtomicCreateIsRefused()
    {
        TrinoFileSystem plain = new LocalFileSystem(directory);
        assertThatThrownBy(() -> Warehouse.uncached(plain).createIfAbsent("local:///snapshot-1", new byte[1])).hasMessageContaining("no atomic way");
        assertThat(new Storage(plain, Optional.of(directory), new MetadataCache(0)).createIfAbsent("local:///snapshot-1", new byte[1])).isTrue();
        assertThat(directory.resolve("snapshot-1")).exists();
    }

    @Test
    void testOverwriteThatIsCutShortOnHdfs()
    {
        AtomicBoolean killed = new AtomicBoolean();
        // HDFS empties the file before the first new byte arrives
        TrinoFileSystem disk = Storage.local().fileSystem();
        TrinoFileSystem hdfs = Reflection.newProxy(TrinoFileSystem.class, (_, method, arguments) -> {
            Location file = Storage.location(directory + "/" + ((Location) arguments[0]).path());
            if (killed.get() && method.getName().equals("newOutputFile") && file.fileName().equals("position")) {
                disk.newOutputFile(file).createOrOverwrite(new byte[0]);
                throw new UncheckedIOException(new IOException("killed"));
            }
            return method.invoke(disk, file);
        });
        Storage storage = Warehouse.uncached(hdfs);
        String path = "hdfs://cluster/position";

        storage.overwrite(path, new byte[] {1});
        killed.set(true);
        assertThatThrownBy(() -> storage.overwrite(path, new byte[] {2})).hasMessageContaining("killed");
        assertThat(storage.readOverwritten(path, bytes -> bytes[0])).contains((byte) 2);

        killed.set(false);
        storage.overwrite(path, new byte[] {3});
        assertThat(storage.readOverwritten(path, bytes -> bytes[0])).contains((byte) 3);
        assertThat(directory.toFile().list()).containsExactly("position");
    }

    @Test
    void testUnusedFilesAreDeletedInBatches()
    {
        List<Integer> requests = new ArrayList<>();
        TrinoFileSystem memory = new MemoryFileSystem();
        Storage storage = Warehouse.uncached(Reflection.newProxy(TrinoFileSystem.class, (_, method, arguments) -> {
            if (method.getName().startsWith("delete")) {
                requests.add(arguments[0] instanceof List<?> files ? files.size() : 1);
                if (arguments[0].toString().contains("locked")) {
                    throw new IOException("access denied");
                }
            }
            return method.invoke(memory, arguments);
        }));
        List<String> paths = IntStream.range(0, 2500).mapToObj(file -> "memory:///t/" + file).toList();
        paths.forEach(path -> storage.writeNew(path, new byte[1]));
        assertThat(storage.deleteUnused(paths)).isEqualTo(2500);
        assertThat(requests).containsExactly(1000, 1000, 500);

        List<String> few = List.of("memory:///t/a", "memory:///t/locked", "memory:///t/b");
        few.forEach(path -> storage.writeNew(path, new byte[1]));
        assertThat(storage.deleteUnused(few)).isEqualTo(2);
        assertThat(storage.listByPrefix("memory:///t", "")).containsOnlyKeys("locked");
    }

    @Test
    void testPathsAreNotDecoded()
    {
        Storage.local().writeNew(directory + "/k=a b%2Fc/file", new byte[1]);
        assertThat(directory.resolve("k=a b%2Fc/file")).exists();
        assertThatThrownBy(() -> Storage.local().read(directory + "/k=a b/c/file")).hasMessageContaining("/k=a b/c/file is missing");
    }
}
