package dev.tidemark.format.index;

import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.IndexEntry;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.testing.Definitions;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.roaringbitmap.RoaringBitmap;

import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestDeletionVectors
{
    @ParameterizedTest
    @CsvSource({
            "false, 24, 01000000185e43f2d03a30000001000000000001001000000001000300da2d59d3",
            "true, 44, 0100000024d1d339640100000000000000000000003a30000001000000000001001000000001000300683497a9",
    })
    void testBytesAreThoseOfPaimon(String wide, int length, String bytes, @TempDir Path directory)
    {
        Storage storage = Storage.local();
        Table table = new Table(storage, new TableName("plant", "orders"), directory.toString());
        TableSchema schema = Definitions.schema("k", "deletion-vectors.bitmap64=" + wide);
        BucketId bucket = new BucketId(BinaryRow.EMPTY, 0);
        IndexEntry entry = DeletionVectors.write(table, schema, bucket, Map.of("data", RoaringBitmap.bitmapOf(1, 3)));

        DeletionFile file = DeletionVectors.locate(table.paths(schema), List.of(entry)).get(bucket).get("data");
        byte[] content = storage.read(file.path());
        assertThat(HexFormat.of().formatHex(content)).isEqualTo(bytes);
        assertThat(file).isEqualTo(new DeletionFile(file.path(), 1, length, OptionalLong.of(2)));
        assertThat(DeletionVectors.read(storage, file)).containsExactly(1, 3);

        assertThatThrownBy(() -> DeletionVectors.read(storage, new DeletionFile(file.path(), 1, Integer.MAX_VALUE - 8, OptionalLong.empty())))
                .hasMessageContaining("wrong length");
        content[content.length - 6] ^= 4;
        storage.overwrite(file.path(), content);
        assertThatThrownBy(() -> DeletionVectors.read(storage, file)).hasMessageContainingAll(file.path(), "checksum");
    }
}
