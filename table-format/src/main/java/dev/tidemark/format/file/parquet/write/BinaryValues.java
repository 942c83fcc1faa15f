package dev.tidemark.format.file.parquet.write;

import dev.tidemark.format.file.Truncation;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.block.VariableWidthBlock;

import java.util.Arrays;
import java.util.Optional;

import static dev.tidemark.format.file.parquet.write.ByteSink.INTS;
import static dev.tidemark.format.file.parquet.write.ByteSink.LONGS;
import static io.airlift.slice.SizeOf.sizeOf;

/**
 * Text, bytes, wide decimals and INT96 timestamps. Values and dictionary are both kept in their plain encoding.
 */
final class BinaryValues
        extends PageValues
{
    private static final int MAX_BOUND_LENGTH = 128;

    enum Kind
    {
        TEXT,
        BYTES,
        DECIMAL,
        INT96,
    }

    private final Kind kind;
    // The bytes before each value, which hold its length
    private final int header;

    private final ByteSink plain = new ByteSink();
    private int[] starts = new int[INITIAL_SIZE + 1];

    private ByteSink dictionary = new ByteSink();
    private int[] dictionaryStarts = new int[INITIAL_SIZE + 1];
    // Open addressing, at most half full; a slot holds a hash in its high half and an id plus one in its low half
    private long[] slots = new long[2 * INITIAL_SIZE];

    BinaryValues(Kind kind)
    {
        this.kind = kind;
        this.header = kind == Kind.TEXT || kind == Kind.BYTES ? Integer.BYTES : 0;
    }

    @Override
    void add(ValueBlock block, int[] positions, int added)
    {
        if (count + added >= starts.length) {
            starts = Arrays.copyOf(starts, Math.max(count + added + 1, starts.length + starts.length / 2));
        }
        VariableWidthBlock values = (VariableWidthBlock) block;
        int[] offsets = values.getRawOffsets();
        int base = values.getRawArrayBase();
        for (int i = 0; i < added; i++) {
            starts[count + i + 1] = starts[count + i] + header + offsets[base + positions[i] + 1] - offsets[base + positions[i]];
        }
        plain.claim(starts[count + added] - starts[count]);

        byte[] target = plain.array();
        byte[] source = values.getRawSlice().byteArray();
        int sourceOffset = values.getRawSlice().byteArrayOffset();
        for (int i = 0; i < added; i++) {
            int start = starts[count + i];
            int length = starts[count + i + 1] - start - header;
            INTS.set(target, start, length);
            System.arraycopy(source, sourceOffset + offsets[base + positions[i]], target, start + header, length);
        }
        count += added;
    }

    @Override
    int plainBytes()
    {
        return plain.size();
    }

    @Override
    void writePlain(ByteSink output)
    {
        output.write(plain.array(), 0, plain.size());
    }

    @Override
    boolean toDictionaryIds(int[] ids, int maxDictionaryBytes)
    {
        byte[] bytes = plain.array();
        for (int i = 0; i < count; i++) {
            int start = starts[i];
            int end = starts[i + 1];
            int hash = hash(bytes, start, end);
            int mask = slots.length - 1;
            int slot = hash & mask;
            while (slots[slot] != 0 && ((int) (slots[slot] >>> 32) != hash || !isEntry((int) slots[slot] - 1, bytes, start, end))) {
                slot = (slot + 1) & mask;
            }
            if (slots[slot] != 0) {
                ids[i] = (int) slots[slot] - 1;
                continue;
            }
            if (end - start > maxDictionaryBytes - dictionary.size()) {
                return false;
            }
            ids[i] = dictionarySize++;
            dictionary.write(bytes, start, end - start);
            dictionaryStarts[dictionarySize] = dictionary.size();
            slots[slot] = (long) hash << 32 | dictionarySize;
            if (dictionarySize == dictionaryStarts.length - 1) {
                grow();
            }
        }
        return true;
    }

    @Override
    int dictionaryBytes()
    {
        return dictionary.size();
    }

    @Override
    void writeDictionary(int entries, ByteSink output)
    {
        output.write(dictionary.array(), 0, dictionaryStarts[entries]);
    }

    @Override
    Optional<Bounds> bounds()
    {
        if (kind == Kind.INT96) {
            return Optional.empty();
        }
        int min = 0;
        int max = 0;
        long minPrefix = prefix(0);
        long maxPrefix = minPrefix;
        for (int i = 1; i < count; i++) {
            long prefix = prefix(i);
            if (prefix > maxPrefix || (prefix == maxPrefix && compareValues(i, max) > 0)) {
                max = i;
                maxPrefix = prefix;
            }
            else if (prefix < minPrefix || (prefix == minPrefix && compareValues(i, min) < 0)) {
                min = i;
                minPrefix = prefix;
            }
        }
        boolean text = kind == Kind.TEXT;
        Slice least = Truncation.lowerBound(value(min), MAX_BOUND_LENGTH, text);
        // Bytes that begin with 128 times 0xFF have no short upper bound, and the page then has none
        return Truncation.upperBound(value(max), MAX_BOUND_LENGTH, text).map(greatest -> new Bounds(least.getBytes(), greatest.getBytes()));
    }

    @Override
    int compare(byte[] left, byte[] right)
    {
        return kind == Kind.DECIMAL && left[0] != right[0] ? Byte.compare(left[0], right[0]) : Arrays.compareUnsigned(left, right);
    }

    @Override
    void clearPage(long maxKeptBytes)
    {
        plain.clear(maxKeptBytes);
        count = 0;
    }

    @Override
    void clearDictionary()
    {
        dictionary = new ByteSink();
        dictionaryStarts = new int[INITIAL_SIZE + 1];
        slots = new long[2 * INITIAL_SIZE];
        dictionarySize = 0;
    }

    @Override
    long retainedBytes()
    {
        return sizeOf(plain.array()) + sizeOf(starts) + sizeOf(dictionary.array()) + sizeOf(dictionaryStarts) + sizeOf(slots);
    }

    /**
     * The first eight bytes as a number that orders as the values do, unless it ties.
     */
    private long prefix(int index)
    {
        int start = starts[index] + header;
        long bytes = Long.reverseBytes(word(plain.array(), start, starts[index + 1] - start));
        return kind == Kind.DECIMAL ? bytes : bytes ^ Long.MIN_VALUE;
    }

    private int compareValues(int left, int right)
    {
        return Arrays.compareUnsigned(plain.array(), starts[left] + header, starts[left + 1], plain.array(), starts[right] + header, starts[right + 1]);
    }

    private Slice value(int index)
    {
        return Slices.wrappedBuffer(plain.array(), starts[index] + header, starts[index + 1] - starts[index] - header);
    }

    private boolean isEntry(int id, byte[] bytes, int start, int end)
    {
        return Arrays.equals(dictionary.array(), dictionaryStarts[id], dictionaryStarts[id + 1], bytes, start, end);
    }

    private void grow()
    {
        dictionaryStarts = Arrays.copyOf(dictionaryStarts, 4 * dictionarySize + 1);
        long[] old = slots;
        slots = new long[8 * dictionarySize];
        for (long entry : old) {
            if (entry != 0) {
                int slot = (int) (entry >>> 32) & (slots.length - 1);
                while (slots[slot] != 0) {
                    slot = (slot + 1) & (slots.length - 1);
                }
                slots[slot] = entry;
            }
        }
    }

    private static int hash(byte[] bytes, int start, int end)
    {
        long hash = 0;
        for (int offset = start; offset < end; offset += Long.BYTES) {
            hash = (hash ^ word(bytes, offset, end - offset)) * 0x9E3779B97F4A7C15L;
            hash ^= hash >>> 32;
        }
        return (int) ((hash * 0x9E3779B97F4A7C15L) >>> 32);
    }

    /**
     * Up to eight bytes, filled with zeros.
     */
    private static long word(byte[] bytes, int offset, int length)
    {
        long word = (long) LONGS.get(bytes, offset);
        return length >= Long.BYTES ? word : word & ((1L << (length * Byte.SIZE)) - 1);
    }
}
