package dev.tidemark.reader.keys;

/**
 * Rows lined up by key. The distinct keys are numbered in ascending order, and a row's slot is the number of its key:
 * <pre>
 * keys   10 20 30 40 | 20 25
 * slots   0  1  3  4 |  1  2      5 keys
 * </pre>
 */
public record KeySlots(int[] slots, int keyCount)
{
    public static int[] sequence(int count)
    {
        int[] values = new int[count];
        for (int i = 0; i < count; i++) {
            values[i] = i;
        }
        return values;
    }
}
