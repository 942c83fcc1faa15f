package dev.tidemark.writer.commit;

import com.google.common.reflect.Reflection;
import dev.tidemark.format.io.Storage;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.NumberTable;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.filesystem.TrinoOutputFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.concurrent.atomic.AtomicBoolean;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_COMMIT_FAILED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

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
        NumberTable orders = new NumberTable(new Warehouse(Warehouse.uncached(filling), folder.toString()), Clock.systemUTC()).create("n");
        orders.write("1");

        full.set(true);
        assertThatThrownBy(() -> orders.write("2"))
                .hasFieldOrPropertyWithValue("errorCode", PAIMON_COMMIT_FAILED.toErrorCode())
                .hasMessageContainingAll("Nothing was committed to table plant.orders", "snapshot-2", "No space left on device", "Free some space");

        full.set(false);
        orders.write("3");
        assertThat(orders.rows()).containsExactly("1", "3");
    }

    @Test
    void testAnyFailureToWriteTheTemporaryFileIsPlain()
            throws IOException
    {
        NumberTable orders = new NumberTable(Warehouse.inFolder(folder), Clock.systemUTC()).create("n");
        Files.createSymbolicLink(folder.resolve("plant.db/orders/snapshot"), folder.resolve("unmounted"));

        assertThatThrownBy(() -> orders.write("1"))
                .hasFieldOrPropertyWithValue("errorCode", PAIMON_COMMIT_FAILED.toErrorCode())
                .hasMessageContaining("Not a directory");
        assertThat(orders.storage().listFiles(folder.toString())).extracting(file -> file.location().fileName()).noneMatch(name -> name.startsWith("manifest"));
    }
}
