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
import java.util.stream.IntStream;

/**
 * The channels of a page of records: the columns of the table, then, if it has a key, the sequence number and the row kind.
 */
@Internal
public final class RecordLayout
{
    private final List<Field> fields;
    private final int columnCount;

    public RecordLayout(TableSchema schema)
    {
        ImmutableList.Builder<Field> all = ImmutableList.<Field>builder().addAll(schema.fields());
        if (schema.hasPrimaryKey()) {
            all.add(Field.SEQUENCE_NUMBER, Field.VALUE_KIND);
        }
        this.fields = all.build();
        this.columnCount = schema.fields().size();
    }

    public static Block[] blocks(Page page, int[] channels)
    {
        Block[] blocks = new Block[channels.length];
        Arrays.setAll(blocks, index -> page.getBlock(channels[index]));
        return blocks;
    }

    public List<Field> fields()
    {
        return fields;
    }

    public int columnCount()
    {
        return columnCount;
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
        Block[] blocks = new Block[fields.size()];
        Arrays.setAll(blocks, channel -> keys == null ? batch.column(channel) : batch.column(channel).getPositions(keys, 0, keys.length));
        return new Page(blocks);
    }
}
