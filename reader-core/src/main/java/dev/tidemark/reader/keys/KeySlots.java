package dev.tidemark.reader.keys;

import dev.tidemark.Internal;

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
