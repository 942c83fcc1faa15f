package dev.tidemark.reader.merge;

import static dev.tidemark.reader.merge.Window.NO_ROW;

/**
 * Follows one sequence group through a window. For each key it remembers the record with the highest sequence values so far,
 * which decides whether the next record may change the columns that the group guards.
 */
final class GroupState
{
    private final Window window;
    private final RowOrder order;
    private final int[] current;

    GroupState(Window window, int[] sequenceColumns)
    {
        this.window = window;
        this.order = new RowOrder(window, sequenceColumns, false);
        this.current = window.noRows();
    }

    int[] current()
    {
        return current;
    }

    boolean isNewest(int row, int slot)
    {
        return !order.isAllNull(row) && (current[slot] == NO_ROW || order.compare(row, current[slot]) >= 0);
    }

    void set(int row, int slot)
    {
        current[slot] = row;
    }

    /**
     * The steps for the guarded columns. A record with lower sequence values becomes an "older" step, and one with none is left out.
     */
    Steps play(Steps records)
    {
        int[] slots = window.slots();
        Steps steps = new Steps(records.size());
        for (int step = 0; step < records.size(); step++) {
            int row = records.row(step);
            byte action = records.action(step);
            if (action == Steps.SET || isNewest(row, slots[row])) {
                current[slots[row]] = row;
                steps.add(row, action);
            }
            else if (!order.isAllNull(row)) {
                steps.add(row, action == Steps.ADD ? Steps.ADD_OLDER : Steps.RETRACT_OLDER);
            }
        }
        return steps;
    }
}
