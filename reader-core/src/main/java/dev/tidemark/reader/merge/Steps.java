package dev.tidemark.reader.merge;

/**
 * What to do to a column's state, record by record. An engine works these out once for many columns, and a {@link ColumnFold}
 * plays them.
 */
final class Steps
{
    /**
     * The state becomes the record's value.
     */
    static final byte SET = 0;
    static final byte ADD = 1;
    static final byte RETRACT = 2;
    /**
     * An add whose sequence group is older than the state's.
     */
    static final byte ADD_OLDER = 3;
    static final byte RETRACT_OLDER = 4;

    private final int[] rows;
    private final byte[] actions;
    private int size;

    Steps(int capacity)
    {
        rows = new int[capacity];
        actions = new byte[capacity];
    }

    void add(int row, byte action)
    {
        rows[size] = row;
        actions[size] = action;
        size++;
    }

    int size()
    {
        return size;
    }

    int row(int step)
    {
        return rows[step];
    }

    byte action(int step)
    {
        return actions[step];
    }

    static boolean isRetraction(byte action)
    {
        return action == RETRACT || action == RETRACT_OLDER;
    }
}
