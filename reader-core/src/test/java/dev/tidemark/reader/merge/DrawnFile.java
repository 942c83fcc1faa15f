package dev.tidemark.reader.merge;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.type.Field;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.Type;
import org.roaringbitmap.RoaringBitmap;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Stream;

import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * A file of bigint columns drawn as text: {@code L0: +I 1 5 _ | -D 2 _ _}. An underscore is null, and {@code !} before a
 * record means that a deletion vector masks it. A record's sequence number follows from its place in the drawing, unless it has {@code @n}.
 */
record DrawnFile(String name, int level, List<Field> layout, List<List<Long>> rows, RoaringBitmap deletedRows)
        implements RunFile
{
    static List<DrawnFile> parse(List<Field> columns, String drawing)
    {
        List<Field> layout = ImmutableList.<Field>builder().addAll(columns).add(Field.SEQUENCE_NUMBER, Field.VALUE_KIND).build();
        List<DrawnFile> files = new ArrayList<>();
        long next = 0;
        for (String line : drawing.lines().toList()) {
            List<List<Long>> rows = new ArrayList<>();
            RoaringBitmap deleted = new RoaringBitmap();
            for (String record : Splitter.on('|').trimResults().split(line.substring(3))) {
                if (record.startsWith("!")) {
                    deleted.add(rows.size());
                }
                List<String> words = Splitter.on(' ').omitEmptyStrings().splitToList(record.replace("!", ""));
                List<Long> row = new ArrayList<>();
                words.subList(1, columns.size() + 1).forEach(word -> row.add(word.equals("_") ? null : Long.valueOf(word)));
                row.add(words.getLast().startsWith("@") ? Long.parseLong(words.getLast().substring(1)) : next++);
                row.add((long) List.of("+I", "-U", "+U", "-D").indexOf(words.getFirst()));
                rows.add(row);
            }
            files.add(new DrawnFile("file " + files.size(), line.charAt(1) - '0', layout, rows, deleted));
        }
        return files;
    }

    private Stream<Long> values(Field column)
    {
        return rows.stream().map(row -> row.get(layout.indexOf(column)));
    }

    @Override
    public int rowCount()
    {
        return rows.size();
    }

    @Override
    public long minSequenceNumber()
    {
        return values(Field.SEQUENCE_NUMBER).min(Long::compare).orElseThrow();
    }

    @Override
    public long maxSequenceNumber()
    {
        return values(Field.SEQUENCE_NUMBER).max(Long::compare).orElseThrow();
    }

    @Override
    public boolean mayRetract()
    {
        return values(Field.VALUE_KIND).anyMatch(kind -> RowKind.isRetraction(kind.intValue()));
    }

    @Override
    public OptionalLong nullCount(Field column)
    {
        return OptionalLong.of(values(column).filter(Objects::isNull).count());
    }

    Block block(Field column)
    {
        Type type = column.type().storedType();
        // Files with an even number of rows have dictionaries
        List<Long> entries = rows.size() % 2 == 0 ? values(column).distinct().toList() : values(column).toList();
        BlockBuilder builder = type.createBlockBuilder(null, rows.size());
        entries.forEach(value -> writeNativeValue(type, builder, value != null && type.equals(VARCHAR) ? utf8Slice(value.toString()) : value));
        return rows.size() % 2 == 0
                ? DictionaryBlock.create(rows.size(), builder.build(), values(column).mapToInt(entries::indexOf).toArray())
                : builder.build();
    }

    @Override
    public ColumnFile open(List<Field> columns, AggregatedMemoryContext memory)
    {
        List<Block> blocks = columns.stream().map(this::block).toList();
        return new ColumnFile()
        {
            @Override
            public int rowCount()
            {
                return rows.size();
            }

            @Override
            public RoaringBitmap candidateRows(TupleDomain<Integer> filter)
            {
                return RoaringBitmap.bitmapOfRange(0, rows.size());
            }

            @Override
            public int batchRows(int position)
            {
                return rows.size() - position;
            }

            @Override
            public ColumnBatch read(int position, int count)
            {
                return column -> blocks.get(column).getRegion(position, count);
            }

            @Override
            public long bytesRead()
            {
                return 0;
            }

            @Override
            public void close() {}
        };
    }
}
