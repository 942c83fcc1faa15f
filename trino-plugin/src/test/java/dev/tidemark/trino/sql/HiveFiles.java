package dev.tidemark.trino.sql;

import dev.tidemark.format.type.DecimalValues;
import dev.tidemark.format.type.Instants;
import io.trino.filesystem.local.LocalOutputFile;
import io.trino.orc.OrcWriteValidation.OrcWriteValidationMode;
import io.trino.orc.OrcWriter;
import io.trino.orc.OrcWriterOptions;
import io.trino.orc.OrcWriterStats;
import io.trino.orc.OutputStreamOrcDataSink;
import io.trino.orc.metadata.CompressionKind;
import io.trino.orc.metadata.OrcType;
import io.trino.parquet.writer.ParquetSchemaConverter;
import io.trino.parquet.writer.ParquetWriter;
import io.trino.parquet.writer.ParquetWriterOptions;
import io.trino.spi.Page;
import io.trino.spi.PageBuilder;
import io.trino.spi.block.ArrayBlockBuilder;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.MapBlockBuilder;
import io.trino.spi.block.RowBlockBuilder;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.CharType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.SqlDate;
import io.trino.spi.type.SqlDecimal;
import io.trino.spi.type.SqlTimestamp;
import io.trino.spi.type.SqlVarbinary;
import io.trino.spi.type.Type;
import io.trino.testing.MaterializedResult;
import io.trino.testing.MaterializedRow;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.schema.MessageType;
import org.joda.time.DateTimeZone;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

import static dev.tidemark.trino.sql.Sql.SQL;
import static io.airlift.slice.Slices.utf8Slice;
import static io.airlift.slice.Slices.wrappedBuffer;
import static io.trino.spi.type.TypeUtils.writeNativeValue;

/**
 * Writes the result of a query with the writers and settings of Trino's Hive connector: no field ids, INT96 timestamps, and decimals as bytes.
 */
public final class HiveFiles
{
    private HiveFiles() {}

    public static Path parquet(Path file, String query)
            throws IOException
    {
        return parquet(file, "UTC", query);
    }

    public static Path parquet(Path file, String zone, String query)
            throws IOException
    {
        return parquet(file, zone, Optional.empty(), query);
    }

    /**
     * @param declared for types that Trino does not write
     */
    public static Path parquet(Path file, MessageType declared, String query)
            throws IOException
    {
        return parquet(file, "UTC", Optional.of(declared), query);
    }

    private static Path parquet(Path file, String zone, Optional<MessageType> declared, String query)
            throws IOException
    {
        MaterializedResult rows = SQL.result(query);
        ParquetSchemaConverter schema = new ParquetSchemaConverter(rows.getTypes(), rows.getColumnNames(), true, true);
        Files.createDirectories(file.getParent());
        try (ParquetWriter writer = new ParquetWriter(
                Files.newOutputStream(file),
                declared.orElseGet(schema::getMessageType),
                schema.getPrimitiveTypes(),
                ParquetWriterOptions.builder().build(),
                CompressionCodec.GZIP,
                "test",
                Optional.of(DateTimeZone.forID(zone)),
                Optional.empty())) {
            writer.write(page(rows));
        }
        return file;
    }

    public static Path orc(Path file, String query)
            throws IOException
    {
        MaterializedResult rows = SQL.result(query);
        Files.createDirectories(file.getParent());
        try (OrcWriter writer = new OrcWriter(
                OutputStreamOrcDataSink.create(new LocalOutputFile(file.toFile())),
                rows.getColumnNames(),
                rows.getTypes(),
                OrcType.createRootOrcType(rows.getColumnNames(), rows.getTypes()),
                CompressionKind.ZLIB,
                new OrcWriterOptions(),
                Map.of(),
                false,
                OrcWriteValidationMode.BOTH,
                new OrcWriterStats())) {
            writer.write(page(rows));
        }
        return file;
    }

    private static Page page(MaterializedResult rows)
    {
        PageBuilder page = new PageBuilder(rows.getTypes());
        for (MaterializedRow row : rows) {
            page.declarePosition();
            for (int column = 0; column < row.getFieldCount(); column++) {
                append(rows.getTypes().get(column), page.getBlockBuilder(column), row.getField(column));
            }
        }
        return page.build();
    }

    private static void append(Type type, BlockBuilder block, @Nullable Object value)
    {
        switch (value) {
            case null -> block.appendNull();
            case List<?> items when type instanceof ArrayType array -> ((ArrayBlockBuilder) block).buildEntry(elements -> items.forEach(
                    item -> append(array.getElementType(), elements, item)));
            case Map<?, ?> entries -> ((MapBlockBuilder) block).buildEntry((keys, values) -> entries.forEach((key, item) -> {
                append(((MapType) type).getKeyType(), keys, key);
                append(((MapType) type).getValueType(), values, item);
            }));
            case List<?> row -> ((RowBlockBuilder) block).buildEntry(members -> IntStream.range(0, members.size())
                    .forEach(member -> append(type.getTypeParameters().get(member), members.get(member), row.get(member))));
            case SqlDecimal decimal -> writeNativeValue(type, block, DecimalValues.of((DecimalType) type).encode(decimal.toBigDecimal()));
            case Float real -> type.writeLong(block, Float.floatToIntBits(real));
            case Double number -> type.writeDouble(block, number);
            case Number integer -> type.writeLong(block, integer.longValue());
            case SqlDate date -> type.writeLong(block, date.getDays());
            case SqlTimestamp time -> writeNativeValue(type, block, Instants.fromInstant(type, time.toLocalDateTime().toInstant(ZoneOffset.UTC)));
            case String text -> type.writeSlice(block, utf8Slice(type instanceof CharType ? text.stripTrailing() : text));
            case SqlVarbinary bytes -> type.writeSlice(block, wrappedBuffer(bytes.getBytes()));
            default -> type.writeBoolean(block, (Boolean) value);
        }
    }
}
