package dev.tidemark.format.file;

import dev.tidemark.format.memory.FlatSizes;
import dev.tidemark.format.type.Field;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.MemoryFiles;
import dev.tidemark.testing.PlainValues;
import io.airlift.slice.Slices;
import io.trino.parquet.writer.ParquetSchemaConverter;
import io.trino.parquet.writer.ParquetWriter;
import io.trino.parquet.writer.ParquetWriterOptions;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import org.apache.parquet.format.CompressionCodec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

import static dev.tidemark.testing.Change.row;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestFileRules
{
    /**
     * The blocks come from the type's own builder, so they are of whichever class this Trino uses for booleans.
     */
    @ParameterizedTest
    @EnumSource(FileFormat.class)
    void testBooleans(FileFormat format)
    {
        List<Field> columns = Definitions.fields("required BOOLEAN NOT NULL, optional BOOLEAN, list ARRAY<BOOLEAN>, member ROW<flag BOOLEAN>");
        List<List<Object>> rows = IntStream.range(0, 2_503)
                .mapToObj(n -> row(n % 3 == 0, n % 5 == 0 ? null : n % 2 == 0, row(n % 7 == 0, null, n % 11 == 0), n % 4 == 0 ? null : row(n % 13 < 6)))
                .toList();
        assertThat(MemoryFiles.read(MemoryFiles.write(format, columns, rows), format, columns)).isEqualTo(rows);
    }

    @ParameterizedTest
    @EnumSource(FileFormat.class)
    void testBooleansInEveryKindOfBlock(FileFormat format)
    {
        List<Field> columns = Definitions.fields("flag BOOLEAN");
        Block flags = PlainValues.block(BOOLEAN, row(true, true, true, false, null, true, false, false, false, true, null));
        List<Page> pages = List.of(
                new Page(flags.getRegion(3, 7)),
                new Page(DictionaryBlock.create(4, flags, new int[] {9, 4, 8, 9})),
                new Page(RunLengthEncodedBlock.create(BOOLEAN, true, 2)),
                new Page(RunLengthEncodedBlock.create(BOOLEAN, null, 2)));
        assertThat(MemoryFiles.read(MemoryFiles.writePages(format, columns, pages), format, columns))
                .extracting(List::getFirst)
                .containsExactly(false, null, true, false, false, false, true, true, null, false, true, true, true, null, null);
    }

    @Test
    void testWhatAFormatCannotHoldIsRefused()
    {
        List<List<Object>> lastSecond = List.of(row(LocalDateTime.parse("1969-12-31T23:59:59.5")));
        assertThatThrownBy(() -> MemoryFiles.write(FileFormat.ORC, Definitions.fields("t TIMESTAMP(3)"), lastSecond))
                .hasMessageContaining("last second of 1969");
        assertThatThrownBy(() -> MemoryFiles.write(FileFormat.ORC, Definitions.fields("n INT"), List.of(row(1)), "file.compression=lzo"))
                .hasMessageContaining("compression 'lzo' is not supported");
    }

    @Test
    void testDictionaryIsMeasuredWhereTheFooterHasNoSizes()
            throws IOException
    {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        ParquetSchemaConverter schema = new ParquetSchemaConverter(List.of(VARCHAR), List.of("v"), false, false);
        ParquetWriterOptions options = ParquetWriterOptions.builder().build();
        try (ParquetWriter writer = new ParquetWriter(
                bytes, schema.getMessageType(), schema.getPrimitiveTypes(), options, CompressionCodec.ZSTD, "test", Optional.empty(), Optional.empty())) {
            writer.write(new Page(RunLengthEncodedBlock.create(VARCHAR, Slices.utf8Slice("x".repeat(100_000)), 300)));
        }
        try (ColumnFile file = MemoryFiles.open(bytes.toByteArray(), FileFormat.PARQUET, Definitions.fields("v STRING"))) {
            int rows = file.batchRows(0);
            assertThat(FlatSizes.of(file.read(0, rows).column(0))).isBetween(1L << 20, 12L << 20);
        }
    }
}
