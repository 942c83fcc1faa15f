package dev.tidemark.writer.file;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.merge.MergedBatch;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.type.TinyintType;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * The channels of a page of records: the columns of the table, then, if it has a key, the sequence number and the row kind.
 */
@Internal
public record RecordLayout(List<Field> fields, int columnCount)
{
    static RecordLayout of(TableSchema schema)
    {
        List<Field> system = schema.hasPrimaryKey() ? List.of(Field.SEQUENCE_NUMBER, Field.VALUE_KIND) : List.of();
        return new RecordLayout(ImmutableList.<Field>builder().addAll(schema.fields()).addAll(system).build(), schema.fields().size());
    }

    public static Block[] blocks(Page page)
    {
        return blocks(page.getChannelCount(), page::getBlock);
    }

    public static Block[] blocks(Page page, int[] channels)
    {
        return blocks(channels.length, index -> page.getBlock(channels[index]));
    }

    public static Block[] blocks(int count, IntFunction<Block> block)
    {
        Block[] blocks = new Block[count];
        Arrays.setAll(blocks, block);
        return blocks;
    }

    public int sequenceChannel()
    {
        return columnCount;
    }

    public int kindChannel()
    {
        return columnCount + 1;
    }

    public int[] channels(List<Field> columns)
    {
        return columns.stream().mapToInt(fields::indexOf).toArray();
    }

    /**
     * The columns of the table alone.
     */
    public Page rows(Page records)
    {
        return records.getColumns(IntStream.range(0, columnCount).toArray());
    }

    public byte[] kinds(Page records)
    {
        Block block = records.getBlock(kindChannel());
        byte[] kinds = new byte[block.getPositionCount()];
        for (int position = 0; position < kinds.length; position++) {
            kinds[position] = TinyintType.TINYINT.getByte(block, position);
        }
        return kinds;
    }

    /**
     * The results of a merge whose outputs are this layout.
     *
     * @param keys null for all
     */
    public Page results(MergedBatch batch, int @Nullable [] keys)
    {
        Page all = new Page(blocks(fields.size(), batch::column));
        return keys == null ? all : Gather.select(all, keys);
    }
}
