package dev.tidemark.reader.keys;

import dev.tidemark.Internal;
import dev.tidemark.reader.keys.KeyPart.Bytes;
import dev.tidemark.reader.keys.KeyPart.Longs;
import io.airlift.slice.Slice;
import io.trino.spi.block.Block;
import io.trino.spi.block.ByteArrayBlock;
import io.trino.spi.block.Fixed12Block;
import io.trino.spi.block.Int128ArrayBlock;
import io.trino.spi.block.IntArrayBlock;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.ShortArrayBlock;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.block.VariableWidthBlock;
import io.trino.spi.type.DoubleType;
import io.trino.spi.type.RealType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;

import static dev.tidemark.format.Errors.unsupported;
import static io.trino.spi.type.DateTimeEncoding.unpackMillisUtc;
import static io.trino.spi.type.TypeUtils.writeNativeValue;

/**
 * The keys of a batch of rows. A null has some value or other here: callers that allow nulls test for them first.
 */
@Internal
public final class Keys
{
    private final KeyPart[] parts;
    private final int size;

    private Keys(KeyPart[] parts, int size)
    {
        this.parts = parts;
        this.size = size;
    }

    public static Keys of(List<Type> types, IntFunction<Block> columns)
    {
        List<KeyPart> parts = new ArrayList<>();
        int size = 0;
        for (int column = 0; column < types.size(); column++) {
            Block block = columns.apply(column);
            size = block.getPositionCount();
            addParts(parts, types.get(column), block);
        }
        return new Keys(parts.toArray(KeyPart[]::new), size);
    }

    public static Keys of(Type type, Block block)
    {
        return of(List.of(type), _ -> block);
    }

    public static Keys single(List<Type> types, List<? extends @Nullable Object> values)
    {
        return of(types, column -> writeNativeValue(types.get(column), values.get(column)));
    }

    private static void addParts(List<KeyPart> parts, Type type, Block block)
    {
        if (block.getUnderlyingValueBlock() instanceof VariableWidthBlock text) {
            Slice slice = text.getRawSlice();
            int[] ids = block == text ? null : Blocks.valuePositions(block);
            parts.add(new Bytes(slice.byteArray(), slice.byteArrayOffset(), text.getRawOffsets(), text.getRawArrayBase(), ids));
            return;
        }
        ValueBlock values = Blocks.flat(block);
        int count = values.getPositionCount();
        switch (values) {
            case Int128ArrayBlock wide -> {
                parts.add(longs(count, wide::getInt128High));
                parts.add(longs(count, row -> wide.getInt128Low(row) ^ Long.MIN_VALUE));
            }
            case Fixed12Block precise -> {
                boolean zoned = type instanceof TimestampWithTimeZoneType;
                parts.add(longs(count, row -> zoned ? unpackMillisUtc(precise.getFixed12First(row)) : precise.getFixed12First(row)));
                parts.add(longs(count, precise::getFixed12Second));
            }
            case LongArrayBlock _, IntArrayBlock _, ShortArrayBlock _, ByteArrayBlock _ -> parts.add(ordered(type, Blocks.longs(values), count));
            default -> throw unsupported("Values of type %s cannot order the records of a table", type);
        }
    }

    private static Longs ordered(Type type, long[] raw, int count)
    {
        return switch (type) {
            case DoubleType _ -> longs(count, row -> totalOrder(Double.doubleToLongBits(Double.longBitsToDouble(raw[row]))));
            case RealType _ -> longs(count, row -> totalOrder(Float.floatToIntBits(Float.intBitsToFloat((int) raw[row]))));
            case TimestampWithTimeZoneType _ -> longs(count, row -> unpackMillisUtc(raw[row]));
            default -> new Longs(raw);
        };
    }

    /**
     * IEEE bits order like signed integers once the magnitudes of negative values are reversed.
     */
    private static long totalOrder(long bits)
    {
        return bits ^ ((bits >> 63) & Long.MAX_VALUE);
    }

    private static Longs longs(int count, IntToLongFunction value)
    {
        long[] values = new long[count];
        for (int row = 0; row < count; row++) {
            values[row] = value.applyAsLong(row);
        }
        return new Longs(values);
    }

    public int size()
    {
        return size;
    }

    /**
     * Whether no key is less than the one before it.
     */
    public boolean ascends()
    {
        for (int row = 1; row < size; row++) {
            if (compare(row - 1, this, row) > 0) {
                return false;
            }
        }
        return true;
    }

    public int compare(int row, Keys other, int otherRow)
    {
        for (int i = 0; i < parts.length; i++) {
            int order = parts[i] instanceof Longs longs
                    ? Long.compare(longs.values()[row], ((Longs) other.parts[i]).values()[otherRow])
                    : ((Bytes) parts[i]).compare(row, (Bytes) other.parts[i], otherRow);
            if (order != 0) {
                return order;
            }
        }
        return 0;
    }

    /**
     * The first of the sorted rows {@code [from, to)} that is not below a key, or {@code to}.
     */
    public int firstAtLeast(int from, int to, Keys key, int keyRow)
    {
        return search(from, to, key, keyRow, 0);
    }

    /**
     * The first of the sorted rows {@code [from, to)} that is above a key, or {@code to}.
     */
    public int firstAbove(int from, int to, Keys key, int keyRow)
    {
        return search(from, to, key, keyRow, 1);
    }

    private int search(int from, int to, Keys key, int keyRow, int leastOrder)
    {
        int low = from;
        int high = to;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (compare(middle, key, keyRow) < leastOrder) {
                low = middle + 1;
            }
            else {
                high = middle;
            }
        }
        return low;
    }

    public long retainedBytes()
    {
        long bytes = 0;
        for (KeyPart part : parts) {
            bytes += part.retainedBytes();
        }
        return bytes;
    }

    int partCount()
    {
        return parts.length;
    }

    KeyPart part(int index)
    {
        return parts[index];
    }
}
