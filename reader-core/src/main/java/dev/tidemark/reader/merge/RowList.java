package dev.tidemark.reader.merge;

import dev.tidemark.reader.keys.KeySlots;

/**
 * A list of row numbers of a window. It is the first {@code size} entries of an array, which may be shared and must not be changed.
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
