package dev.tidemark.reader.changes;

import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.KeySlots;
import dev.tidemark.reader.sorted.HistoryLimits;
import io.trino.spi.Page;
import io.trino.spi.PageBuilder;
import io.trino.spi.block.Block;
import it.unimi.dsi.fastutil.ints.IntArrays;
import it.unimi.dsi.fastutil.longs.LongArrayList;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Copies of changes, each with the number of its step.
 */
final class HeldChanges
{
    // Its step, its kind and its place in the order
    private static final int BYTES_PER_ROW = 20;

    private final List<Field> columns;
    private final long budget = HistoryLimits.current().heldBytes();
    private final PageBuilder rows;
    private final LongArrayList steps = new LongArrayList();
    private final List<RowKind> kinds = new ArrayList<>();

    HeldChanges(List<Field> columns)
    {
        this.columns = columns;
        this.rows = new PageBuilder(columns.stream().map(column -> column.type().storedType()).toList());
    }

    /**
     * @param page starts with the columns
     */
    void add(long step, RowKind kind, Page page, int position)
    {
        rows.declarePosition();
        for (int channel = 0; channel < columns.size(); channel++) {
            Block block = page.getBlock(channel);
            rows.getBlockBuilder(channel).append(block.getUnderlyingValueBlock(), block.getUnderlyingValuePosition(position));
        }
        steps.add(step);
        kinds.add(kind);
    }

    boolean isFull()
    {
        return rows.getSizeInBytes() + ((long) BYTES_PER_ROW * steps.size()) > budget;
    }

    /**
     * No change may be added after this.
     */
    Sorted sorted()
    {
        return new Sorted();
    }

    /**
     * In the order of their steps, and within a step as they were added.
     */
    final class Sorted
    {
        private final Page page = rows.build();
        private final int[] order = KeySlots.sequence(steps.size());

        private Sorted()
        {
            IntArrays.mergeSort(order, (left, right) -> Long.compare(steps.getLong(left), steps.getLong(right)));
        }

        /**
         * There must be a change.
         */
        long middleStep()
        {
            return steps.getLong(order[order.length / 2]);
        }

        HeldChanges copyUpTo(long last)
        {
            HeldChanges copy = new HeldChanges(columns);
            Arrays.stream(order, 0, countUpTo(last)).forEach(row -> copy.add(steps.getLong(row), kinds.get(row), page, row));
            return copy;
        }

        Changes.Source between(long after, long last)
        {
            return visitor -> Arrays.stream(order, countUpTo(after), countUpTo(last)).allMatch(row -> visitor.visit(kinds.get(row), page, row));
        }

        private int countUpTo(long step)
        {
            int low = 0;
            int high = order.length;
            while (low < high) {
                int middle = (low + high) >>> 1;
                if (steps.getLong(order[middle]) <= step) {
                    low = middle + 1;
                }
                else {
                    high = middle;
                }
            }
            return low;
        }
    }
}
