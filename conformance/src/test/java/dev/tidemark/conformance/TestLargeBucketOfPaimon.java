package dev.tidemark.conformance;

import dev.tidemark.testing.Change;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.TestLargeBucket;
import dev.tidemark.writer.WrittenTable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestLargeBucketOfPaimon
        extends TestLargeBucket
{
    // Paimon writes a checksum for each Parquet page, and Tidemark does not
    @Test
    void testFlippedBitFailsTheChecksum(@TempDir Path folder)
            throws IOException
    {
        WrittenTable table = new WrittenTable(Warehouse.inFolder(folder)
                .create("plain", "id BIGINT", "file.compression=none", "parquet.enable.dictionary=false"));
        commit(table, LongStream.range(0, 100).mapToObj(Change::insert).toList());
        try (Stream<Path> files = Files.list(Warehouse.folder(table.table()).resolve("bucket-0"))) {
            Path file = files.findFirst().orElseThrow();
            byte[] bytes = Files.readAllBytes(file);
            bytes[400] ^= 1;
            Files.write(file, bytes);
            assertThatThrownBy(table::rows).hasMessageContaining(file.getFileName().toString()).hasMessageContaining("checksum");
        }
    }

    @Override
    protected void commit(WrittenTable table, List<Change> changes)
    {
        PaimonTable.of(table).commit(changes);
    }
}
