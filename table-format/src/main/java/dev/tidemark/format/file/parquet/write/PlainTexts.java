package dev.tidemark.format.file.parquet.write;

import io.airlift.slice.Slice;
import io.airlift.slice.Slices;

import java.util.Arrays;
import java.util.stream.IntStream;

import static dev.tidemark.format.file.parquet.write.ByteSink.INTS;
import static dev.tidemark.format.file.parquet.write.ByteSink.LONGS;
import static io.airlift.slice.SizeOf.sizeOf;

/**
 * A list of byte strings in Parquet's plain encoding. Most values are short, so they are copied and compared a word at a time,
 * which is several times faster than a call for each.
 */
final class PlainTexts
{
    private static final int SHORT_BYTES = 2 * Long.BYTES;
    // By the number of bytes to keep, from -8 to 8
    private static final long[] MASKS = IntStream.rangeClosed(-Long.BYTES, Long.BYTES)
            .mapToLong(length -> length <= 0 ? 0 : -1L >>> (Long.SIZE - length * Byte.SIZE))
            .toArray();

    // The bytes before each value, which hold its length
    private final int header;
    private final ByteSink bytes = new ByteSink();

    private int[] starts = new int[PageValues.INITIAL_SIZE + 1];
    private int count;

    PlainTexts(int header)
    {
        this.header = header;
    }

    void add(byte[] source, int offset, int length)
    {
        int start = bytes.claim(header + length);
        byte[] target = bytes.array();
        INTS.set(target, start, length);
        if (length <= SHORT_BYTES && offset <= source.length - SHORT_BYTES) {
            LONGS.set(target, start + header, (long) LONGS.get(source, offset));
            LONGS.set(target, start + header + Long.BYTES, (long) LONGS.get(source, offset + Long.BYTES));
        }
        else {
            System.arraycopy(source, offset, target, start + header, length);
        }
        count++;
        if (count == starts.length) {
            starts = Arrays.copyOf(starts, count + count / 2);
        }
        starts[count] = bytes.size();
    }

    void add(PlainTexts other, int index)
    {
        add(other.bytes.array(), other.offset(index), other.length(index));
    }

    int count()
    {
        return count;
    }

    int encodedBytes()
    {
        return bytes.size();
    }

    int length(int index)
    {
        return starts[index + 1] - starts[index] - header;
    }

    /**
     * Valid until the list changes.
     */
    Slice get(int index)
    {
        return Slices.wrappedBuffer(bytes.array(), offset(index), length(index));
    }

    /**
     * Eight bytes of a value, as {@link #word(byte[], int, int)} gives them.
     *
     * @param skip at most its length
     */
    long word(int index, int skip)
    {
        return (long) LONGS.get(bytes.array(), offset(index) + skip) & mask(length(index) - skip);
    }

    boolean equals(int index, byte[] other, int offset, int length)
    {
        return Arrays.equals(bytes.array(), offset(index), starts[index + 1], other, offset, offset + length);
    }

    /**
     * By unsigned bytes.
     */
    int compare(int left, int right)
    {
        int shorter = Math.min(length(left), length(right));
        for (int skip = 0; skip < shorter; skip += Long.BYTES) {
            long first = word(left, skip);
            long second = word(right, skip);
            if (first != second) {
                return Long.compareUnsigned(Long.reverseBytes(first), Long.reverseBytes(second));
            }
        }
        return Integer.compare(length(left), length(right));
    }

    void writeTo(int values, ByteSink output)
    {
        output.write(bytes.array(), 0, starts[values]);
    }

    void clear(long maxKeptBytes)
    {
        bytes.clear(maxKeptBytes);
        count = 0;
    }

    long retainedBytes()
    {
        return sizeOf(bytes.array()) + sizeOf(starts);
    }

    /**
     * Up to eight bytes, little-endian and filled with zeros. The length may be as low as -8.
     */
    static long word(byte[] source, int offset, int length)
    {
        if (offset <= source.length - Long.BYTES) {
            return (long) LONGS.get(source, offset) & mask(length);
        }
        long word = 0;
        for (int index = 0; index < length; index++) {
            word |= (source[offset + index] & 0xFFL) << (index * Byte.SIZE);
        }
        return word;
    }

    // It has no branch, since lengths vary at random
    private static long mask(int length)
    {
        return MASKS[Math.min(length, Long.BYTES) + Long.BYTES];
    }

    private int offset(int index)
    {
        return starts[index] + header;
    }
}
