package dev.tidemark.writer;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.format.io.Storage;
import dev.tidemark.testing.Seeds;
import io.airlift.slice.Slices;
import io.trino.spi.TrinoException;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Util;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.Consumer;

import static java.lang.Math.toIntExact;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Each file of an archive is lost, cut short or changed in turn. A query then gives the right rows, or an error that names the file.
 */
@Tag("long")
final class TestDamagedArchive
{
    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void testEveryFile(int kind)
    {
        ArchiveScene start = ArchiveScene.of(ArchiveScene.KINDS.get(kind), 5, 1);
        start.checkCleanable();
        Random random = Seeds.random();
        List<String> paths = start.archiveFiles();
        List<String> failures = new ArrayList<>();
        for (String path : paths) {
            String name = Storage.location(path).fileName();
            byte[] bytes = start.table().storage().read(path);
            byte[] noise = new byte[bytes.length];
            random.nextBytes(noise);
            Map<String, Consumer<Storage>> damages = ImmutableMap.of(
                    "lost", storage -> storage.delete(path),
                    "empty", storage -> storage.overwrite(path, new byte[0]),
                    "cut short", storage -> storage.overwrite(path, Arrays.copyOf(bytes, bytes.length / 2)),
                    "overwritten", storage -> storage.overwrite(path, noise),
                    "one bit changed", storage -> storage.overwrite(path, name.endsWith(".parquet") ? withLastValueChanged(bytes) : bytes));
            damages.forEach((what, damage) -> {
                ArchiveScene scene = start.copy();
                damage.accept(scene.table().storage());
                List<ThrowingCallable> queries = List.of(
                        () -> scene.history().instants().forEach(scene.history()::check),
                        scene.history()::checkHistoryTables,
                        scene::expire,
                        () -> scene.elsewhere().history().checkAll());
                List<Throwable> errors = queries.stream().map(Assertions::catchThrowable).filter(Objects::nonNull).toList();
                errors.stream()
                        .filter(error -> !(error instanceof TrinoException && error.getMessage().contains(name)))
                        .forEach(error -> failures.add("%s, %s: %s".formatted(name, what, error)));
                if (errors.isEmpty() && name.endsWith(".parquet")) {
                    failures.add("%s, %s: not noticed".formatted(name, what));
                }
            });
        }
        assertThat(failures).isEmpty();
    }

    // The file stays valid Parquet, but for its checksum
    private static byte[] withLastValueChanged(byte[] file)
    {
        int footerEnd = file.length - 2 * Integer.BYTES;
        int footerSize = Slices.wrappedBuffer(file).getInt(footerEnd);
        try {
            RowGroup rows = Util.readFileMetaData(new ByteArrayInputStream(file, footerEnd - footerSize, footerSize)).getRow_groups().getLast();
            byte[] changed = file.clone();
            changed[toIntExact(rows.getFile_offset() + rows.getTotal_compressed_size()) - 1] ^= 1;
            return changed;
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
