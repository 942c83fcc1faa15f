package dev.tidemark.format.file;

import dev.tidemark.Internal;
import dev.tidemark.format.row.KeyOrder;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.TypeKind;
import io.airlift.slice.Slice;
import io.trino.spi.block.Block;
import io.trino.spi.block.IntArrayBlock;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.block.VariableWidthBlock;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.Comparator;
import java.util.Optional;

import static io.trino.spi.type.TypeUtils.isFloatingPointNaN;
import static io.trino.spi.type.TypeUtils.readNativeValue;

/**
 * The least and greatest value and the null count of the blocks of one atomic column.
 */
@Internal
public final class ColumnBounds
{
    private final Type type;
    private final TypeKind kind;
    private final int keptBytes;
    private final Comparator<@Nullable Object> order;

    private @Nullable Object min;
    private @Nullable Object max;
    private long nullCount;

    public ColumnBounds(DataType.Atomic type)
    {
        this(type, Integer.MAX_VALUE);
    }

    /**
     * @param keptBytes how much of the start of text and bytes is kept, for a caller that will cut the bounds shorter still
     */
    public ColumnBounds(DataType.Atomic type, int keptBytes)
    {
        this.keptBytes = keptBytes;
        this.type = type.storedType();
        this.kind = type.kind();
        this.order = KeyOrder.ofValues(type);
    }

    public void add(Block block)
    {
        if (block instanceof RunLengthEncodedBlock run && run.getValue() instanceof VariableWidthBlock value && !value.isNull(0)) {
            add(kept(value.getSlice(0)), run.getPositionCount());
        }
        else if (block instanceof RunLengthEncodedBlock run) {
            add(readNativeValue(type, run.getValue(), 0), run.getPositionCount());
        }
        else if (block.getUnderlyingValueBlock() instanceof VariableWidthBlock values) {
            addBytes(block, values);
        }
        else if (kind == TypeKind.DOUBLE) {
            addDoubles(block);
        }
        else if (type.getJavaType() == long.class && kind != TypeKind.FLOAT) {
            addLongs(block);
        }
        else {
            for (int position = 0; position < block.getPositionCount(); position++) {
                add(readNativeValue(type, block, position), 1);
            }
        }
    }

    /**
     * @param value a native value, which is not kept
     */
    public void addValue(Object value)
    {
        add(value instanceof Slice bytes ? kept(bytes) : value, 1);
    }

    public void addNulls(int count)
    {
        add(null, count);
    }

    /**
     * Empty if there is no value, or if one is NaN, which readers compare in different ways.
     */
    public Optional<Range> range()
    {
        return min == null || max == null || isFloatingPointNaN(type, max) ? Optional.empty() : Optional.of(new Range(min, max));
    }

    public long nullCount()
    {
        return nullCount;
    }

    private void addLongs(Block block)
    {
        ValueBlock values = block.getUnderlyingValueBlock();
        long least = Long.MAX_VALUE;
        long greatest = Long.MIN_VALUE;
        for (int position = 0; position < block.getPositionCount(); position++) {
            int index = block.getUnderlyingValuePosition(position);
            if (values.isNull(index)) {
                nullCount++;
                continue;
            }
            long value = switch (values) {
                case LongArrayBlock longs -> longs.getLong(index);
                case IntArrayBlock ints -> ints.getInt(index);
                default -> type.getLong(values, index);
            };
            least = Math.min(least, value);
            greatest = Math.max(greatest, value);
        }
        if (least <= greatest) {
            add(least, 1);
            add(greatest, 1);
        }
    }

    private void addDoubles(Block block)
    {
        LongArrayBlock values = (LongArrayBlock) block.getUnderlyingValueBlock();
        long nullsBefore = nullCount;
        double least = Double.POSITIVE_INFINITY;
        double greatest = Double.NEGATIVE_INFINITY;
        for (int position = 0; position < block.getPositionCount(); position++) {
            int index = block.getUnderlyingValuePosition(position);
            if (values.isNull(index)) {
                nullCount++;
                continue;
            }
            double value = Double.longBitsToDouble(values.getLong(index));
            least = Math.min(least, value);
            greatest = Math.max(greatest, value);
        }
        if (nullCount - nullsBefore < block.getPositionCount()) {
            add(least, 1);
            add(greatest, 1);
        }
    }

    private void addBytes(Block block, VariableWidthBlock values)
    {
        Slice bytes = values.getRawSlice();
        int least = -1;
        int greatest = -1;
        for (int position = 0; position < block.getPositionCount(); position++) {
            int index = block.getUnderlyingValuePosition(position);
            if (values.isNull(index)) {
                nullCount++;
            }
            else if (least < 0) {
                least = index;
                greatest = index;
            }
            else if (compare(bytes, values, index, greatest) > 0) {
                greatest = index;
            }
            else if (compare(bytes, values, index, least) < 0) {
                least = index;
            }
        }
        if (least >= 0) {
            add(kept(values.getSlice(least)), 1);
            add(kept(values.getSlice(greatest)), 1);
        }
    }

    private Slice kept(Slice value)
    {
        return value.copy(0, Math.min(value.length(), keptBytes));
    }

    private static int compare(Slice bytes, VariableWidthBlock values, int left, int right)
    {
        int start = values.getRawSliceOffset(left);
        return left == right ? 0 : bytes.compareTo(start, values.getSliceLength(left), bytes, values.getRawSliceOffset(right), values.getSliceLength(right));
    }

    private void add(@Nullable Object value, int count)
    {
        if (value == null) {
            nullCount += count;
        }
        else if (count > 0) {
            min = min == null || order.compare(value, min) < 0 ? value : min;
            max = max == null || order.compare(value, max) > 0 ? value : max;
        }
    }

    public record Range(Object min, Object max) {}
}
