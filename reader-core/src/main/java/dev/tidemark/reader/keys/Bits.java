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

    public static long[] all(int count)
    {
        long[] words = new long[Bitmap.wordsForBits(count)];
        Bitmap.setBits(words, 0, 0, count);
        return words;
    }

    /**
     * The set of the ascending positions {@code [from, to)} of an array, which are below a limit.
     */
    public static long[] of(int[] positions, int from, int to, int limit)
    {
        long[] words = new long[Bitmap.wordsForBits(limit)];
        // The word is kept in a register, or each position would wait for the store of the one before
        long word = 0;
        int previous = 0;
        for (int i = from; i < to; i++) {
            int index = positions[i] >>> 6;
            word = (word & ((index - previous - 1) >> 31)) | (1L << positions[i]);
            words[index] = word;
            previous = index;
        }
        return words;
    }

    /**
     * Writes the bits that a mask selects side by side, from a bit of the target on. Those bits must be clear.
     */
    public static void compress(long[] bits, long[] mask, int words, long[] target, int from)
    {
        int next = from;
        for (int word = 0; word < words; word++) {
            long packed = Long.compress(bits[word], mask[word]);
            if (packed != 0) {
                target[next >>> 6] |= packed << next;
                long carried = (packed >>> 1) >>> ~next;
                if (carried != 0) {
                    target[(next >>> 6) + 1] |= carried;
                }
            }
            next += Long.bitCount(mask[word]);
        }
    }

    /**
     * The reverse: it spreads consecutive bits over the set bits of a mask.
     */
    public static long[] expand(long[] bits, long[] mask)
    {
        long[] spread = new long[mask.length];
        int next = 0;
        for (int word = 0; word < mask.length; word++) {
            int count = Long.bitCount(mask[word]);
            if (count > 0) {
                spread[word] = Long.expand(Bitmap.getBits(bits, 0, next, count), mask[word]);
            }
            next += count;
        }
        return spread;
    }

    public static void or(long[] target, long[] bits)
    {
        for (int word = 0; word < target.length; word++) {
            target[word] |= bits[word];
        }
    }

    public static long[] andNot(long[] bits, long[] removed)
    {
        long[] left = new long[bits.length];
        for (int word = 0; word < left.length; word++) {
            left[word] = bits[word] & ~removed[word];
        }
        return left;
    }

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
