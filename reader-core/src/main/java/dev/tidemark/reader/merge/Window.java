package dev.tidemark.reader.merge;

import com.google.common.base.Suppliers;
import com.google.common.primitives.Ints;
import dev.tidemark.format.memory.FlatSizes;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.reader.keys.Blocks;
import dev.tidemark.reader.keys.KeySlots;
import dev.tidemark.reader.keys.Lineup;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.ByteArrayBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.block.VariableWidthBlock;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

/**
 * All the records that the files hold for some consecutive keys: one {@link Segment} from each file, older files first. Rows are numbered
 * through the segments, so with segments of 4 and 2 rows, row 5 is the second of the newer file. A column is decoded when it is first asked for.
 */
final class Window
{
    static final int NO_ROW = -1;
    static final int SEVERAL = -2;

    private final MergeColumns columns;
    private final List<Segment> segments;
    private final int[] firstRows;
    private final int keyCount;
    private final boolean sorted;
    private final Lineup lineup;
    private final Supplier<Optional<byte[]>> kinds = Suppliers.memoize(this::readKinds);
    private final @Nullable ValueBlock[] blocks;
    private final LongConsumer memory;

    /**
     * @param sorted whether each segment has its keys in order and once, as files do and a write buffer does not
     * @param memory is told of bytes before they are allocated
     */
    Window(MergeColumns columns, List<Segment> segments, boolean sorted, Lineup lineup, LongConsumer memory)
    {
        this.memory = memory;
        this.sorted = sorted;
        this.columns = columns;
        this.segments = segments;
        this.keyCount = lineup.keyCount();
        this.lineup = lineup;
        this.blocks = new ValueBlock[columns.fields().size()];
        this.firstRows = new int[segments.size() + 1];
        for (int i = 0; i < segments.size(); i++) {
            firstRows[i + 1] = firstRows[i] + segments.get(i).size();
        }
        // The codes, slots and steps of each row
        reserve((long) rowCount() * 4 * Long.BYTES);
    }

    void reserve(long bytes)
    {
        memory.accept(bytes);
    }

    MergeColumns columns()
    {
        return columns;
    }

    List<Segment> segments()
    {
        return segments;
    }

    boolean isSorted()
    {
        return sorted;
    }

    /**
     * Whether a segment's rows are exactly the window's keys.
     */
    boolean isCoveredBy(Segment segment)
    {
        return sorted && segment.size() == keyCount;
    }

    int firstRow(int segment)
    {
        return firstRows[segment];
    }

    int segmentOf(int row)
    {
        int index = Arrays.binarySearch(firstRows, row);
        return index >= 0 ? index : -index - 2;
    }

    int rowCount()
    {
        return firstRows[segments.size()];
    }

    int keyCount()
    {
        return keyCount;
    }

    /**
     * The key of each row, as in {@link KeySlots}: read-only, and perhaps longer.
     */
    int[] slots()
    {
        return lineup.slots();
    }

    /**
     * Its spans are the segments.
     */
    Lineup lineup()
    {
        return lineup;
    }

    /**
     * A row kind for each row that tells adds from retractions, or nothing if all are adds.
     */
    Optional<byte[]> kinds()
    {
        return kinds.get();
    }

    private Optional<byte[]> readKinds()
    {
        byte[] codes = null;
        int seen = 0;
        for (int i = 0; i < segments.size(); i++) {
            Segment segment = segments.get(i);
            if (segment.file().mayRetract()) {
                codes = codes == null ? new byte[rowCount()] : codes;
                ByteArrayBlock block = (ByteArrayBlock) Blocks.flat(segment.column(columns.kind()));
                System.arraycopy(block.getRawValues(), block.getRawValuesOffset(), codes, firstRows[i], segment.size());
                for (int row = firstRows[i]; row < firstRows[i + 1]; row++) {
                    seen |= codes[row];
                }
            }
        }
        return RowKind.isRetraction(seen) ? Optional.ofNullable(codes) : Optional.empty();
    }

    void forEachRetraction(IntConsumer action)
    {
        byte[] codes = kinds().orElse(null);
        for (int i = 0; codes != null && i < segments.size(); i++) {
            int end = segments.get(i).file().mayRetract() ? firstRows[i + 1] : 0;
            for (int row = firstRows[i]; row < end; row++) {
                if (RowKind.isRetraction(codes[row])) {
                    action.accept(row);
                }
            }
        }
    }

    ValueBlock column(int column)
    {
        ValueBlock block = blocks[column];
        if (block == null) {
            block = segments.size() == 1 && segments.getFirst().column(column) instanceof ValueBlock values ? values : concatenate(column);
            blocks[column] = block;
        }
        return block;
    }

    private ValueBlock concatenate(int column)
    {
        Type type = columns.type(column);
        long bytes = 0;
        for (Segment segment : segments) {
            bytes += segment.input().isAllNull(column) ? 0 : FlatSizes.of(segment.column(column));
        }
        reserve(bytes);
        if (segments.size() == 1) {
            return Blocks.flat(segments.getFirst().column(column));
        }
        BlockBuilder builder = Blocks.newBuilder(type, rowCount(), bytes);
        for (Segment segment : segments) {
            if (segment.input().isAllNull(column)) {
                builder.appendRepeated(type.createNullBlock(), 0, segment.size());
            }
            else {
                builder.appendBlockRange(segment.column(column), 0, segment.size());
            }
        }
        return builder.buildValueBlock();
    }

    /**
     * A column's values in the given rows, and null for {@link #NO_ROW}.
     */
    Block gather(int column, int[] rows)
    {
        if (blocks[column] != null || segments.size() == 1 || columns.type(column).getValueBlockType() != VariableWidthBlock.class) {
            return gather(column(column), rows);
        }
        List<Block> sources = segments.stream().map(segment -> valuesOf(segment, column)).toList();
        return columns.palette(column).number(sources, Ints.contains(rows, NO_ROW), memory).select(rows);
    }

    private Block valuesOf(Segment segment, int column)
    {
        return segment.input().isAllNull(column) ? RunLengthEncodedBlock.create(columns.type(column), null, segment.size()) : segment.column(column);
    }

    private static Block gather(Block block, int[] rows)
    {
        int signs = 0;
        for (int row : rows) {
            signs |= row;
        }
        if (signs >= 0) {
            return block.getPositions(rows, 0, rows.length);
        }
        int nullRow = block.getPositionCount();
        int[] positions = new int[rows.length];
        for (int i = 0; i < rows.length; i++) {
            positions[i] = rows[i] < 0 ? nullRow : rows[i];
        }
        return Blocks.withNull(block).getPositions(positions, 0, positions.length);
    }

    /**
     * By statistics, the only segment that has values in a column, {@link #NO_ROW} if none has, or {@link #SEVERAL}.
     */
    int soleSource(int column)
    {
        int source = NO_ROW;
        for (int i = 0; i < segments.size(); i++) {
            if (!segments.get(i).input().isAllNull(column)) {
                if (source != NO_ROW) {
                    return SEVERAL;
                }
                source = i;
            }
        }
        return source;
    }

    /**
     * {@link #NO_ROW} for each key.
     */
    int[] noRows()
    {
        int[] rows = new int[keyCount];
        Arrays.fill(rows, NO_ROW);
        return rows;
    }
}
