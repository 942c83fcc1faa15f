package dev.tidemark.format.file.parquet.write;

import dev.tidemark.format.file.ColumnBounds;
import dev.tidemark.format.file.Compression;
import dev.tidemark.format.file.FileFormat;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.MemoryFiles;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.testing.Seeds;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import org.junit.jupiter.api.Test;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

import static io.trino.spi.type.VarbinaryType.VARBINARY;
import static org.assertj.core.api.Assertions.assertThat;

final class TestTextColumns
{
    private static final List<Field> COLUMNS = Definitions.fields("copy BYTES, v BYTES");

    /**
     * The values differ in one byte, or only in how many zeros they end with. Dictionaries fill up in the middle of a page.
     */
    @Test
    void testValuesAndBounds()
    {
        Seeds.repeat(40, (_, random, _) -> {
            Options options = Options.of(Definitions.options(
                    "parquet.page.size=" + (1 << random.nextInt(8, 17)),
                    "parquet.page.row.count.limit=" + random.nextInt(50, 2000),
                    "parquet.block.size=" + (1 << random.nextInt(12, 22))));
            ColumnBounds fed = new ColumnBounds((DataType.Atomic) DataType.BYTES);
            ColumnBounds expected = new ColumnBounds((DataType.Atomic) DataType.BYTES);
            List<List<Object>> rows = new ArrayList<>();
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (ParquetFileWriter writer = new ParquetFileWriter(bytes, COLUMNS, new Compression("zstd", 1), options)) {
                writer.expectCopy(0, 1);
                assertThat(writer.feed(1, fed)).isTrue();
                Block values = randomValues(random);
                for (int step = 0; step < 12; step++) {
                    values = random.nextBoolean() ? values : randomValues(random);
                    int[] ids = random.ints(random.nextInt(1, 500), 0, values.getPositionCount()).toArray();
                    Block block = random.nextBoolean() ? values.getPositions(ids, 0, ids.length) : values.copyPositions(ids, 0, ids.length);
                    writer.write(new Page(block, block));
                    expected.add(block);
                    rows.addAll(PlainValues.rows(PlainValues.types(COLUMNS), new Page(block, block)));
                }
                writer.finish();
            }
            catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            assertThat(MemoryFiles.read(bytes.toByteArray(), FileFormat.PARQUET, COLUMNS)).isEqualTo(rows);
            assertThat(fed.range()).isEqualTo(expected.range());
            assertThat(fed.nullCount()).isEqualTo(expected.nullCount());
        });
    }

    private static Block randomValues(Random random)
    {
        List<Slice> values = new ArrayList<>();
        for (int count = 1 << random.nextInt(9); count >= 0; count--) {
            Slice value = Slices.allocate(random.nextInt(34));
            if (value.length() > 0 && random.nextBoolean()) {
                value.setByte(random.nextInt(value.length()), random.nextInt(256));
            }
            values.add(random.nextInt(20) == 0 ? null : value);
        }
        return PlainValues.block(VARBINARY, values).getRegion(1, values.size() - 1);
    }
}
