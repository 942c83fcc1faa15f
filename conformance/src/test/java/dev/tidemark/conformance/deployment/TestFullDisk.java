package dev.tidemark.conformance.deployment;

import com.google.common.reflect.Reflection;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.io.Storage;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.filesystem.TrinoOutputFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_COMMIT_FAILED;
import static io.trino.testing.assertions.TrinoExceptionAssert.assertTrinoExceptionThrownBy;
import static org.assertj.core.api.Assertions.assertThat;

final class TestFullDisk
{
    @TempDir
    Path folder;

    @Test
    void testCommitOnFullDiskFailsPlainly()
    {
        AtomicBoolean full = new AtomicBoolean();
        TrinoFileSystem disk = Storage.local().fileSystem();
        TrinoFileSystem filling = Reflection.newProxy(TrinoFileSystem.class, (_, method, arguments) -> {
            if (full.get() && method.getName().equals("newOutputFile") && arguments[0].toString().contains("/snapshot/")) {
                return Reflection.newProxy(TrinoOutputFile.class, (_, _, _) -> {
                    throw new IOException("No space left on device");
                });
            }
            try {
                return method.invoke(disk, arguments);
            }
            catch (InvocationTargetException e) {
                throw e.getCause();
            }
        });
        NumberStream stream = NumberStream.create(new Storage(filling, Optional.empty(), new MetadataCache(0)), folder.toString(), Map.of());
        stream.commit(1);

        full.set(true);
        assertTrinoExceptionThrownBy(() -> stream.commit(2))
                .hasErrorCode(PAIMON_COMMIT_FAILED)
                .hasMessageContainingAll("Nothing was committed to table plant.numbers", "snapshot-2", "No space left on device", "Free some space");

        full.set(false);
        stream.commit(3);
        assertThat(stream.numbers()).containsExactly(1L, 3L);
    }

    @Test
    void testAnyFailureToWriteTheTemporaryFileIsPlain()
            throws IOException
    {
        NumberStream stream = NumberStream.create(Storage.local(), folder.toString(), Map.of());
        Files.createSymbolicLink(folder.resolve("plant.db/numbers/snapshot"), folder.resolve("unmounted"));

        assertTrinoExceptionThrownBy(() -> stream.commit(1)).hasErrorCode(PAIMON_COMMIT_FAILED).hasMessageContaining("Not a directory");
        assertThat(stream.table().storage().listFiles(folder.toString())).extracting(file -> file.location().fileName()).noneMatch(name -> name.startsWith("manifest"));
    }
}
