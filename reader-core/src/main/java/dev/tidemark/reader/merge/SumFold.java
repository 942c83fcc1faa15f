package dev.tidemark.reader.merge;

import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.Bits;
import dev.tidemark.reader.keys.Blocks;
import io.trino.spi.TrinoException;
import io.trino.spi.block.Bitmap;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.IntArrayBlock;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.FixedWidthType;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_MERGE_FAILED;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.spi.type.SmallintType.SMALLINT;
import static io.trino.spi.type.TinyintType.TINYINT;
import static io.trino.spi.type.TypeUtils.writeNativeValue;

/**
 * {@code sum} of values that fit a long. Floating point is summed in its own precision, in the order of the records.
 */
final class SumFold
        implements ColumnFold
{
    private final Field field;
    private final Type type;
    private final boolean ignoreRetract;
    private final boolean isDouble;
    private final boolean isReal;
    private final int unusedBits;

    SumFold(Field field, boolean ignoreRetract)
    {
        this.field = field;
        this.type = field.type().storedType();
        this.ignoreRetract = ignoreRetract;
        this.isDouble = type == DOUBLE;
        this.isReal = type == REAL;
        this.unusedBits = Long.SIZE - Byte.SIZE * ((FixedWidthType) type).getFixedSize();
    }

    static boolean supports(Type type)
    {
        return List.of(TINYINT, SMALLINT, INTEGER, BIGINT, REAL, DOUBLE).contains(type) || (type instanceof DecimalType decimal && decimal.isShort());
    }

    @Override
    public Block fold(Window window, int column, Steps steps)
    {
        ValueBlock block = window.column(column);
        long[] validity = Blocks.validity(block);
        long[] values = Blocks.longs(block);
        int[] slots = window.slots();
        long[] sums = new long[window.keyCount()];
        if (validity == null && steps.areAllAdds() && !isDouble && !isReal) {
            addIntegers(steps, slots, values, sums);
            return toBlock(sums, null);
        }
        boolean[] present = new boolean[sums.length];
        if (isDouble || isReal) {
            // negative zero is the one value that changes nothing it is added to
            Arrays.fill(sums, negate(0));
        }
        long nothing = sums[0];
        for (int step = 0; step < steps.size(); step++) {
            int row = steps.row(step);
            int slot = slots[row];
            byte action = steps.action(step);
            boolean valid = Blocks.isValid(validity, row);
            if (action == Steps.SET) {
                sums[slot] = valid ? values[row] : nothing;
                present[slot] = valid;
            }
            else if (valid && !Steps.isRetraction(action)) {
                sums[slot] = add(sums[slot], values[row]);
                present[slot] = true;
            }
            else if (valid && !ignoreRetract) {
                sums[slot] = subtract(sums[slot], values[row]);
                present[slot] = true;
            }
        }
        return toBlock(sums, toValidity(present));
    }

    @Override
    public Optional<Block> foldLayers(Window window, int column)
    {
        long[] sums = new long[window.keyCount()];
        long[] present = new long[Bitmap.wordsForBits(sums.length)];
        if (isDouble || isReal) {
            Arrays.fill(sums, negate(0));
        }
        for (int segment = 0; segment < window.segments().size(); segment++) {
            if (!window.segments().get(segment).input().isAllNull(column)) {
                Layer layer = Layer.of(window, segment, column);
                addLayer(layer, sums);
                Bits.or(present, layer.validKeys());
            }
        }
        return Optional.of(toBlock(sums, present));
    }

    private void addLayer(Layer layer, long[] sums)
    {
        ValueBlock block = Blocks.flat(layer.values());
        if (layer.hasEveryKey() && layer.valid() == null && !isDouble && !isReal) {
            boolean overflows = block instanceof IntArrayBlock ints
                    ? addInts(ints.getRawValues(), ints.getRawValuesOffset(), sums)
                    : addLongs(Blocks.longs(block), sums);
            if (overflows) {
                throw overflow();
            }
            return;
        }
        long[] values = Blocks.longs(block);
        int[] slots = layer.slots();
        RowList rows = layer.validRows();
        for (int i = 0; i < rows.size(); i++) {
            int row = rows.get(i);
            sums[slots[row]] = add(sums[slots[row]], values[row]);
        }
    }

    // These two have no branch, so that the compiler adds several values at once. They tell whether a sum has overflowed.
    private static boolean addInts(int[] values, int offset, long[] sums)
    {
        long outside = 0;
        for (int key = 0; key < sums.length; key++) {
            long sum = sums[key] + values[offset + key];
            sums[key] = sum;
            outside |= sum - Integer.MIN_VALUE;
        }
        return (outside >>> Integer.SIZE) != 0;
    }

    private boolean addLongs(long[] values, long[] sums)
    {
        int unused = unusedBits;
        long wrapped = 0;
        long lost = 0;
        for (int key = 0; key < sums.length; key++) {
            long sum = sums[key] + values[key];
            wrapped |= (sums[key] ^ sum) & (values[key] ^ sum);
            lost |= sum ^ ((sum << unused) >> unused);
            sums[key] = sum;
        }
        return wrapped < 0 || lost != 0;
    }

    private void addIntegers(Steps steps, int[] slots, long[] values, long[] sums)
    {
        for (int step = 0; step < steps.size(); step++) {
            int row = steps.row(step);
            sums[slots[row]] = addIntegers(sums[slots[row]], values[row]);
        }
    }

    private long add(long left, long right)
    {
        if (isDouble) {
            return Double.doubleToRawLongBits(Double.longBitsToDouble(left) + Double.longBitsToDouble(right));
        }
        if (isReal) {
            return Float.floatToRawIntBits(Float.intBitsToFloat((int) left) + Float.intBitsToFloat((int) right));
        }
        return addIntegers(left, right);
    }

    private long addIntegers(long left, long right)
    {
        long sum = left + right;
        return checked(sum, (left ^ sum) & (right ^ sum));
    }

    private long subtract(long left, long right)
    {
        if (isDouble || isReal) {
            return add(left, negate(right));
        }
        long difference = left - right;
        return checked(difference, (left ^ right) & (left ^ difference));
    }

    private long negate(long floatBits)
    {
        return floatBits ^ (isDouble ? Long.MIN_VALUE : Integer.MIN_VALUE);
    }

    private long checked(long result, long wrappedIfNegative)
    {
        if (wrappedIfNegative < 0 || result != (result << unusedBits) >> unusedBits) {
            throw overflow();
        }
        return result;
    }

    private TrinoException overflow()
    {
        return error(PAIMON_MERGE_FAILED, "The sum of column '%s' overflows %s. Change the column to a wider type", field.name(), type);
    }

    private static long[] toValidity(boolean[] present)
    {
        long[] validity = new long[Bitmap.wordsForBits(present.length)];
        for (int key = 0; key < present.length; key++) {
            validity[key >>> 6] |= (present[key] ? 1L : 0L) << key;
        }
        return validity;
    }

    private Block toBlock(long[] sums, long @Nullable [] validity)
    {
        int count = sums.length;
        Optional<long[]> valid = Optional.ofNullable(validity).filter(bits -> Bitmap.hasUnsetBit(bits, 0, count));
        if (unusedBits == 0) {
            return new LongArrayBlock(count, valid, sums);
        }
        if (unusedBits == Integer.SIZE) {
            int[] ints = new int[count];
            for (int key = 0; key < count; key++) {
                ints[key] = (int) sums[key];
            }
            return new IntArrayBlock(count, valid, ints);
        }
        BlockBuilder builder = type.createBlockBuilder(null, count);
        for (int key = 0; key < count; key++) {
            writeNativeValue(type, builder, Blocks.isValid(validity, key) ? sums[key] : null);
        }
        return builder.build();
    }

    @Override
    public boolean keepsOnlyValue()
    {
        return true;
    }

    @Override
    public boolean skipsNulls()
    {
        return true;
    }
}
