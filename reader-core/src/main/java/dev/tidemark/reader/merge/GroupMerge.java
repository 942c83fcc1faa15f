package dev.tidemark.reader.merge;

import dev.tidemark.Internal;
import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.file.Selections;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.Lineup;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;

/**
 * Runs the table's engine on records that are in memory and that the caller has put into groups. A group is merged as the records of one key
 * are. A record may be in several groups, so one call can give a key's row in many states of the table.
 */
@Internal
public final class GroupMerge
{
    private final MergeRules rules;
    private final int[] channels;

    /**
     * Some records of one file.
     *
     * @param positions in the page, without the rows that a deletion vector masks
     * @param groups for each of the positions
     */
    public record Records(Origin file, Page page, IntArrayList positions, IntArrayList groups) {}

    /**
     * @param layout the columns of the pages: all that the table can read, {@link Field#SEQUENCE_NUMBER} and {@link Field#VALUE_KIND}
     */
    public GroupMerge(TableSchema schema, List<Field> layout, List<Field> outputs)
    {
        rules = MergeRules.bind(schema, outputs);
        channels = rules.columns().fields().stream().mapToInt(layout::indexOf).toArray();
    }

    /**
     * The groups are the keys of the result. Each must have a record.
     *
     * @param records by the least sequence number of their files
     * @param memory is told of the bytes that the merge is about to allocate
     */
    public MergedBatch merge(List<Records> records, int groupCount, LongConsumer memory)
    {
        List<Segment> segments = new ArrayList<>();
        IntArrayList slots = new IntArrayList();
        AggregatedMemoryContext unused = newSimpleAggregatedMemoryContext();
        for (Records some : records) {
            int count = some.positions().size();
            @Nullable Block[] blocks = new Block[channels.length];
            ColumnBatch batch = column -> {
                Block block = blocks[column];
                if (block == null) {
                    block = Selections.select(some.page().getBlock(channels[column]), some.positions().elements(), count);
                    blocks[column] = block;
                }
                return block;
            };
            segments.add(new Segment(new MergeInput(some.file(), rules.columns(), 0, unused), 0, count, batch, 0));
            slots.addAll(some.groups());
        }
        Lineup lineup = Lineup.ofSlots(segments.stream().mapToInt(Segment::size).toArray(), groupCount, slots.elements());
        return new MergedBatch(rules, new Window(rules.columns(), segments, false, lineup, memory));
    }

    /**
     * What the engine needs to know of a file whose records are in memory.
     */
    public record Origin(String name, int level, long minSequenceNumber, long maxSequenceNumber, boolean mayRetract)
            implements RunFile
    {
        @Override
        public int rowCount()
        {
            return Integer.MAX_VALUE;
        }

        @Override
        public ColumnFile open(List<Field> columns, AggregatedMemoryContext memory)
        {
            throw new IllegalStateException("records in memory are never opened");
        }
    }
}
