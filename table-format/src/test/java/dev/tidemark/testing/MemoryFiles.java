package dev.tidemark.testing;

import com.google.common.collect.Lists;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.file.ColumnFileWriter;
import dev.tidemark.format.file.Compression;
import dev.tidemark.format.file.FileFormat;
import dev.tidemark.format.file.open.ColumnFiles;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.type.Field;
import io.airlift.slice.Slices;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoInputFile;
import io.trino.filesystem.memory.MemoryInputFile;
import io.trino.spi.Page;
import io.trino.spi.block.Block;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;

/**
 * Single data files in memory, written from {@link PlainValues plain values}.
 */
public final class MemoryFiles
{
    private MemoryFiles() {}

    /**
     * @param options table options; without {@code file.compression} the file is compressed with zstd
     */
    public static byte[] write(FileFormat format, List<Field> columns, List<List<Object>> rows, String... options)
    {
        return writePages(format, columns, Lists.transform(Lists.partition(rows, 1000), part -> PlainValues.page(PlainValues.types(columns), part)), options);
    }

    public static byte[] writePages(FileFormat format, List<Field> columns, List<Page> pages, String... options)
    {
        Map<String, String> values = Definitions.options(options);
        Compression compression = new Compression(values.getOrDefault("file.compression", "zstd"), 1);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            ColumnFileWriter writer = ColumnFiles.create(bytes, format, columns, compression, Options.of(values));
            for (Page page : pages) {
                writer.write(page);
            }
            writer.finish();
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    public static List<List<Object>> read(byte[] bytes, FileFormat format, List<Field> columns)
    {
        List<List<Object>> rows = new ArrayList<>();
        try (ColumnFile file = open(bytes, format, columns)) {
            while (rows.size() < file.rowCount()) {
                int count = file.batchRows(rows.size());
                Block[] blocks = IntStream.range(0, columns.size()).mapToObj(file.read(rows.size(), count)::column).toArray(Block[]::new);
                rows.addAll(PlainValues.rows(PlainValues.types(columns), new Page(count, blocks)));
            }
        }
        return rows;
    }

    public static ColumnFile open(byte[] bytes, FileFormat format, List<Field> columns)
    {
        return ColumnFiles.open(input(bytes), format, columns, Options.EMPTY, newSimpleAggregatedMemoryContext());
    }

    /**
     * A file whose name is {@code the-file}.
     */
    public static TrinoInputFile input(byte[] bytes)
    {
        return new MemoryInputFile(Location.of("memory:///the-file"), Slices.wrappedBuffer(bytes));
    }
}
