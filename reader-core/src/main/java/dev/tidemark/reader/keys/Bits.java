package dev.tidemark.reader.keys;

import dev.tidemark.Internal;
import io.trino.spi.block.Bitmap;

import java.util.Arrays;

import static java.lang.Math.min;

/**
 * Sets of rows as plain words, for the loops in which a compressed bitmap's iterator would be most of the cost.
 */
@Internal
public final class Bits
{
    private Bits() {}

    /**
     * Writes the set bits of {@code [from, from + length)}, counted from {@code from}, and returns the offset after the last.
     */
    public static int positions(long[] words, int from, int length, int[] target, int offset)
    {
        int next = offset;
        for (int base = 0; base < length; base += Long.SIZE) {
            long word = Bitmap.getBits(words, 0, from + base, min(Long.SIZE, length - base));
            for (int end = next + Long.bitCount(word); next < end; next++) {
                target[next] = base + Long.numberOfTrailingZeros(word);
                word &= word - 1;
            }
        }
        return next;
    }

    public static int[] positions(long[] words, int from, int length)
    {
        int[] positions = new int[count(words, from, length)];
        positions(words, from, length, positions, 0);
        return positions;
    }

    /**
     * Those of some positions, counted from {@code from}, whose bits are set. It overwrites the array.
     */
    public static int[] retain(long[] words, int from, int[] positions)
    {
        int kept = 0;
        for (int position : positions) {
            positions[kept] = position;
            kept += Bitmap.isSet(words, 0, from + position) ? 1 : 0;
        }
        return Arrays.copyOf(positions, kept);
    }

    public static int count(long[] words, int from, int length)
    {
        int count = 0;
        for (int base = 0; base < length; base += Long.SIZE) {
            count += Long.bitCount(Bitmap.getBits(words, 0, from + base, min(Long.SIZE, length - base)));
        }
        return count;
    }
}
