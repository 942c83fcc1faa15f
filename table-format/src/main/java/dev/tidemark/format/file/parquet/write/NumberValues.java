package dev.tidemark.format.file.parquet.write;

import dev.tidemark.format.file.parquet.write.PageValues.PageBounds;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.airlift.slice.XxHash64;
import io.trino.spi.block.ByteArrayBlock;
import io.trino.spi.block.IntArrayBlock;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.ShortArrayBlock;
import io.trino.spi.block.ValueBlock;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.column.values.delta.DeltaBinaryPackingValuesWriterForInteger;
import org.apache.parquet.column.values.delta.DeltaBinaryPackingValuesWriterForLong;
import org.apache.parquet.format.Type;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Consumer;

import static dev.tidemark.format.file.parquet.write.ByteSink.INTS;
import static dev.tidemark.format.file.parquet.write.ByteSink.LONGS;
import static io.airlift.slice.SizeOf.sizeOf;

/**
 * Booleans, integers and the bits of floating-point numbers.
 */
final class NumberValues
        extends PageValues
{
    private final Type type;
    private final int width;

    private long[] values = new long[INITIAL_SIZE];

    private long[] dictionary = new long[INITIAL_SIZE];
    // Open addressing, at most half full; a slot holds an id plus one
    private int[] slots = new int[2 * INITIAL_SIZE];
    private int dictionarySize;
    private int maxDictionaryBytes;

    NumberValues(Type type)
    {
        this.type = type;
        this.width = type == Type.INT64 || type == Type.DOUBLE ? Long.BYTES : Integer.BYTES;
    }

    @Override
    void add(ValueBlock block, int[] positions, int added)
    {
        if (count + added > values.length) {
            values = Arrays.copyOf(values, Math.max(count + added, values.length + values.length / 2));
        }
        switch (block) {
            case LongArrayBlock longs -> {
                long[] raw = longs.getRawValues();
                int offset = longs.getRawValuesOffset();
                for (int i = 0; i < added; i++) {
                    values[count + i] = raw[offset + positions[i]];
                }
            }
            case IntArrayBlock ints -> {
                int[] raw = ints.getRawValues();
                int offset = ints.getRawValuesOffset();
                for (int i = 0; i < added; i++) {
                    values[count + i] = raw[offset + positions[i]];
                }
            }
            case ShortArrayBlock shorts -> {
                for (int i = 0; i < added; i++) {
                    values[count + i] = shorts.getShort(positions[i]);
                }
            }
            case ByteArrayBlock bytes -> {
                for (int i = 0; i < added; i++) {
                    values[count + i] = bytes.getByte(positions[i]);
                }
            }
            default -> throw new IllegalArgumentException("Not a block of numbers: " + block);
        }
        count += added;
    }

    @Override
    int plainBytes()
    {
        return type == Type.BOOLEAN ? Math.ceilDiv(count, Byte.SIZE) : count * width;
    }

    @Override
    void writePlain(ByteSink output)
    {
        if (type != Type.BOOLEAN) {
            write(values, count, output);
            return;
        }
        int start = output.claim(plainBytes());
        byte[] bytes = output.array();
        Arrays.fill(bytes, start, output.size(), (byte) 0);
        for (int i = 0; i < count; i++) {
            bytes[start + i / Byte.SIZE] |= (byte) ((values[i] == 0 ? 0 : 1) << (i % Byte.SIZE));
        }
    }

    /**
     * The page's integers as DELTA_BINARY_PACKED.
     */
    byte[] toDeltas()
            throws IOException
    {
        int bytes = plainBytes();
        try (ValuesWriter writer = type == Type.INT64
                ? new DeltaBinaryPackingValuesWriterForLong(bytes, bytes, HeapByteBufferAllocator.getInstance())
                : new DeltaBinaryPackingValuesWriterForInteger(bytes, bytes, HeapByteBufferAllocator.getInstance())) {
            for (int i = 0; i < count; i++) {
                if (type == Type.INT64) {
                    writer.writeLong(values[i]);
                }
                else {
                    writer.writeInteger((int) values[i]);
                }
            }
            ByteArrayOutputStream output = new ByteArrayOutputStream();
            writer.getBytes().writeAllTo(output);
            return output.toByteArray();
        }
    }

    @Override
    void startDictionary(int maxBytes)
    {
        dictionary = new long[INITIAL_SIZE];
        slots = new int[2 * INITIAL_SIZE];
        dictionarySize = 0;
        maxDictionaryBytes = maxBytes;
    }

    @Override
    boolean findIds()
    {
        reserveIds(count);
        // The first page does not keep a dictionary that is as large as its plain values, ids included
        int maxEntries = Math.ceilDiv(maxDictionaryBytes, width);
        if (dictionarySize == 0) {
            maxEntries = Math.min(maxEntries, count - count / Byte.SIZE * HybridEncoder.bitWidth(count / 4) / width);
        }
        for (int i = findKnown(0); i < count; i = findKnown(i + 1)) {
            if (dictionarySize >= maxEntries) {
                return false;
            }
            if (dictionarySize == dictionary.length) {
                grow();
            }
            dictionary[dictionarySize] = values[i];
            ids[i] = dictionarySize++;
            slots[find(values[i])] = dictionarySize;
        }
        return true;
    }

    @Override
    void leaveDictionary() {}

    @Override
    int dictionarySize()
    {
        return dictionarySize;
    }

    @Override
    int dictionaryBytes()
    {
        return dictionarySize * width;
    }

    @Override
    void hashPage(ChunkBloomFilter filter)
    {
        hash(values, count, filter);
    }

    @Override
    void hashDictionary(int entries, ChunkBloomFilter filter)
    {
        hash(dictionary, entries, filter);
    }

    @Override
    void writeDictionary(int entries, ByteSink output)
    {
        write(dictionary, entries, output);
    }

    @Override
    Optional<PageBounds> bounds(Consumer<Object> extremes)
    {
        if (type == Type.FLOAT || type == Type.DOUBLE) {
            return floatingPointBounds(extremes);
        }
        long min = Long.MAX_VALUE;
        long max = Long.MIN_VALUE;
        for (int i = 0; i < count; i++) {
            min = Math.min(min, values[i]);
            max = Math.max(max, values[i]);
        }
        extremes.accept(min);
        extremes.accept(max);
        return Optional.of(new PageBounds(encode(min), encode(max)));
    }

    @Override
    int compare(byte[] left, byte[] right)
    {
        if (type == Type.FLOAT || type == Type.DOUBLE) {
            return Double.compare(toDouble(decode(left)), toDouble(decode(right)));
        }
        return Long.compare(decode(left), decode(right));
    }

    @Override
    void clearPage(long maxKeptBytes)
    {
        count = 0;
    }

    @Override
    long retainedBytes()
    {
        return sizeOf(values) + sizeOf(dictionary) + sizeOf(slots) + sizeOf(ids);
    }

    private Optional<PageBounds> floatingPointBounds(Consumer<Object> extremes)
    {
        double min = Double.POSITIVE_INFINITY;
        double max = Double.NEGATIVE_INFINITY;
        for (int i = 0; i < count; i++) {
            double value = toDouble(values[i]);
            min = Math.min(min, value);
            max = Math.max(max, value);
        }
        extremes.accept(min);
        extremes.accept(max);
        if (Double.isNaN(max)) {
            return Optional.empty();
        }
        // The format asks for bounds that enclose both zeros
        return Optional.of(new PageBounds(encode(toBits(min == 0 ? -0.0 : min)), encode(toBits(max == 0 ? 0.0 : max))));
    }

    /**
     * Fills in ids up to the first value that the dictionary lacks.
     *
     * @return the position of that value, or the count
     */
    private int findKnown(int from)
    {
        for (int i = from; i < count; i++) {
            int entry = slots[find(values[i])];
            if (entry == 0) {
                return i;
            }
            ids[i] = entry - 1;
        }
        return count;
    }

    private int find(long value)
    {
        int mask = slots.length - 1;
        // The highest bits of this product spread neighbouring numbers evenly, so that they hardly collide
        int slot = (int) (((value ^ (value >>> 32)) * 0x9E3779B97F4A7C15L) >>> Long.numberOfLeadingZeros(mask));
        while (slots[slot] != 0 && dictionary[slots[slot] - 1] != value) {
            slot = (slot + 1) & mask;
        }
        return slot;
    }

    private void grow()
    {
        dictionary = Arrays.copyOf(dictionary, 4 * dictionary.length);
        slots = new int[2 * dictionary.length];
        for (int id = 0; id < dictionarySize; id++) {
            slots[find(dictionary[id])] = id + 1;
        }
    }

    private void write(long[] source, int length, ByteSink output)
    {
        int start = output.claim(length * width);
        byte[] bytes = output.array();
        if (width == Long.BYTES) {
            for (int i = 0; i < length; i++) {
                LONGS.set(bytes, start + i * Long.BYTES, source[i]);
            }
        }
        else {
            for (int i = 0; i < length; i++) {
                INTS.set(bytes, start + i * Integer.BYTES, (int) source[i]);
            }
        }
    }

    private void hash(long[] source, int length, ChunkBloomFilter filter)
    {
        Slice bytes = Slices.allocate(Long.BYTES);
        for (int i = 0; i < length; i++) {
            bytes.setLong(0, source[i]);
            filter.add(XxHash64.hash(bytes, 0, width));
        }
    }

    private double toDouble(long bits)
    {
        return type == Type.FLOAT ? Float.intBitsToFloat((int) bits) : Double.longBitsToDouble(bits);
    }

    private long toBits(double value)
    {
        return type == Type.FLOAT ? Float.floatToIntBits((float) value) : Double.doubleToLongBits(value);
    }

    private byte[] encode(long value)
    {
        byte[] bytes = new byte[Long.BYTES];
        LONGS.set(bytes, 0, value);
        return Arrays.copyOf(bytes, type == Type.BOOLEAN ? 1 : width);
    }

    private static long decode(byte[] bytes)
    {
        return switch (bytes.length) {
            case Long.BYTES -> (long) LONGS.get(bytes, 0);
            case Integer.BYTES -> (int) INTS.get(bytes, 0);
            default -> bytes[0];
        };
    }
}
