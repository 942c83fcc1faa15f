package dev.tidemark.reader.keys;

import dev.tidemark.Internal;

import java.util.function.IntUnaryOperator;

/**
 * Rows lined up by key. The distinct keys are numbered in ascending order, and a row's slot is the number of its key:
 * <pre>
 * keys   10 20 30 40 | 20 25
 * slots   0  1  3  4 |  1  2      5 keys
 * </pre>
 *
 * @param slots read-only, and may be longer than there are rows
 */
@Internal
public record KeySlots(int[] slots, int keyCount)
{
    private static final int[] ASCENDING = sequence(128 * 1024);

    /**
     * A stable counting sort of some rows by their key.
     *
     * @param rows gives the row for each index below {@code count}
     */
    public int[] order(IntUnaryOperator rows, int count)
    {
        int[] next = new int[keyCount + 1];
        for (int i = 0; i < count; i++) {
            next[slots[rows.applyAsInt(i)] + 1]++;
        }
        for (int key = 1; key < next.length; key++) {
            next[key] += next[key - 1];
        }
        int[] sorted = new int[count];
        for (int i = 0; i < count; i++) {
            int row = rows.applyAsInt(i);
            sorted[next[slots[row]]++] = row;
        }
        return sorted;
    }

    /**
     * A new array of 0, 1, 2 and so on.
     */
    public static int[] sequence(int count)
    {
        int[] values = new int[count];
        for (int i = 0; i < count; i++) {
            values[i] = i;
        }
        return values;
    }

    /**
     * The same, but read-only and perhaps longer.
     */
    public static int[] ascending(int count)
    {
        return count <= ASCENDING.length ? ASCENDING : sequence(count);
    }
}
