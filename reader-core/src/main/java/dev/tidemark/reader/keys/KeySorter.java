package dev.tidemark.reader.keys;

import dev.tidemark.Internal;
import it.unimi.dsi.fastutil.ints.IntArrays;

import java.util.List;

/**
 * Lines up rows that come in any order, by a radix sort of their codes.
 */
@Internal
public final class KeySorter
{
    private static final int DIGIT_BITS = 11;
    private static final int DIGIT_MASK = (1 << DIGIT_BITS) - 1;

    private long[] codes;
    private int[] rows;

    private KeySorter(long[] codes)
    {
        this.codes = codes;
        this.rows = KeySlots.sequence(codes.length);
    }

    public static KeySlots sort(Keys keys)
    {
        KeyCodes packed = new KeyCodes(List.of(new KeySpan(keys, 0, keys.size())), false, new long[keys.size()]);
        KeySorter sorter = new KeySorter(packed.codes());
        if (!sorter.isSorted()) {
            sorter.sortCodes(packed.bits());
        }
        return sorter.number(keys, packed.exact());
    }

    private boolean isSorted()
    {
        for (int i = 1; i < codes.length; i++) {
            if (codes[i] < codes[i - 1]) {
                return false;
            }
        }
        return true;
    }

    private void sortCodes(int bits)
    {
        long[] spareCodes = new long[codes.length];
        int[] spareRows = new int[codes.length];
        for (int shift = 0; shift < bits; shift += DIGIT_BITS) {
            long[] sourceCodes = codes;
            int[] sourceRows = rows;
            int[] next = new int[DIGIT_MASK + 2];
            for (long code : sourceCodes) {
                next[((int) (code >>> shift) & DIGIT_MASK) + 1]++;
            }
            for (int digit = 1; digit < next.length; digit++) {
                next[digit] += next[digit - 1];
            }
            for (int i = 0; i < sourceCodes.length; i++) {
                int target = next[(int) (sourceCodes[i] >>> shift) & DIGIT_MASK]++;
                spareCodes[target] = sourceCodes[i];
                spareRows[target] = sourceRows[i];
            }
            codes = spareCodes;
            rows = spareRows;
            spareCodes = sourceCodes;
            spareRows = sourceRows;
        }
    }

    private KeySlots number(Keys keys, boolean exact)
    {
        int[] slots = new int[rows.length];
        int slot = -1;
        int start = 0;
        while (start < rows.length) {
            int end = start + 1;
            while (end < rows.length && codes[end] == codes[start]) {
                end++;
            }
            if (!exact && end - start > 1) {
                IntArrays.quickSort(rows, start, end, (left, right) -> keys.compare(left, keys, right));
            }
            for (int i = start; i < end; i++) {
                if (i == start || (!exact && keys.compare(rows[i - 1], keys, rows[i]) != 0)) {
                    slot++;
                }
                slots[rows[i]] = slot;
            }
            start = end;
        }
        return new KeySlots(slots, slot + 1);
    }
}
