package dev.tidemark.reader.merge;

import org.jspecify.annotations.Nullable;

import static java.util.Objects.requireNonNull;

/**
 * A list of (row, action) that says what each record does to the value of its key. It is worked out once for a window, and a {@link ColumnFold}
 * applies it to each of many columns.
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
    // null if all are adds
    private final byte @Nullable [] actions;
    private int size;

    Steps(int capacity)
    {
        this(new int[capacity], new byte[capacity], 0);
    }

    private Steps(int[] rows, byte @Nullable [] actions, int size)
    {
        this.rows = rows;
        this.actions = actions;
        this.size = size;
    }

    static Steps adding(RowList rows)
    {
        return new Steps(rows.rows(), null, rows.size());
    }

    void add(int row, byte action)
    {
        requireNonNull(actions)[size] = action;
        rows[size] = row;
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
        return actions == null ? ADD : actions[step];
    }

    boolean areAllAdds()
    {
        return actions == null;
    }

    static boolean isRetraction(byte action)
    {
        return action == RETRACT || action == RETRACT_OLDER;
    }
}
