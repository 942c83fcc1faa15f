package dev.tidemark.reader.keys;

import dev.tidemark.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Which rows of some spans have which key, in two forms. Each form is worked out from the other when it is first asked for.
 * <pre>
 * keys      10 20 30 40 | 20 25
 * slots      0  1  3  4 |  1  2
 * key bits   1 1 0 1 1  |  0 1 1 0 0      one bit for each of the 5 keys
 * </pre>
 * Bits let a merge decide on 64 keys at once. They exist only for spans that have their keys in order and once. All arrays are read-only.
 */
@Internal
public final class Lineup
{
    private final int keyCount;
    private final int[] firstRows;
    private final long[] @Nullable [] keyBits;
    private final int[] @Nullable [] slotsOfSpans;
    private int @Nullable [] slots;

    private Lineup(int[] sizes, int keyCount, long[] @Nullable [] keyBits, int @Nullable [] slots)
    {
        this.keyCount = keyCount;
        this.keyBits = keyBits;
        this.slots = slots;
        this.slotsOfSpans = new int[sizes.length][];
        this.firstRows = new int[sizes.length + 1];
        for (int span = 0; span < sizes.length; span++) {
            firstRows[span + 1] = firstRows[span] + sizes[span];
        }
    }

    /**
     * @param slots as in {@link KeySlots}
     */
    public static Lineup ofSlots(int[] sizes, int keyCount, int[] slots)
    {
        return new Lineup(sizes, keyCount, new long[sizes.length][], slots);
    }

    /**
     * @param keyBits may be null for a span that has every key
     */
    public static Lineup ofKeyBits(int[] sizes, int keyCount, long[] @Nullable [] keyBits)
    {
        return new Lineup(sizes, keyCount, keyBits, null);
    }

    public int keyCount()
    {
        return keyCount;
    }

    /**
     * The slots of all rows, and perhaps more entries.
     */
    public int[] slots()
    {
        if (slots == null) {
            int[] all = new int[firstRows[keyBits.length]];
            for (int span = 0; span < keyBits.length; span++) {
                if (size(span) == keyCount) {
                    System.arraycopy(KeySlots.ascending(keyCount), 0, all, firstRows[span], keyCount);
                }
                else {
                    Bits.positions(keyBits(span), 0, keyCount, all, firstRows[span]);
                }
            }
            slots = all;
        }
        return slots;
    }

    /**
     * The slots of one span's rows, and perhaps more entries.
     */
    public int[] slots(int span)
    {
        int[] some = slotsOfSpans[span];
        if (some == null) {
            some = size(span) == keyCount ? KeySlots.ascending(keyCount) : Bits.positions(keyBits(span), 0, keyCount);
            slotsOfSpans[span] = some;
        }
        return some;
    }

    public long[] keyBits(int span)
    {
        long[] bits = keyBits[span];
        if (bits == null) {
            bits = size(span) == keyCount ? Bits.all(keyCount) : Bits.of(slots(), firstRows[span], firstRows[span + 1], keyCount);
            keyBits[span] = bits;
        }
        return bits;
    }

    private int size(int span)
    {
        return firstRows[span + 1] - firstRows[span];
    }
}
