package dev.tidemark.reader.merge;

import dev.tidemark.reader.keys.KeySlots;

/**
 * Rows of a window: the first {@code size} of a read-only array.
 */
record RowList(int[] rows, int size)
{
    static RowList all(int size)
    {
        return new RowList(KeySlots.ascending(size), size);
    }

    int get(int index)
    {
        return rows[index];
    }
}
