package dev.tidemark.reader.history;

import dev.tidemark.Internal;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.archive.Validity;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.Page;
import it.unimi.dsi.fastutil.longs.LongArrayList;

import java.util.List;
import java.util.stream.IntStream;

/**
 * Rows that were deleted from an append table, held until each has found the archived row that it ends.
 */
@Internal
public final class DeletedRows
        implements AutoCloseable
{
    private final HeldRows held;
    private final LongArrayList steps = new LongArrayList();
    private int unmatched;

    /**
     * @param pages the step and then the columns, in ascending order of steps
     */
    public DeletedRows(List<Field> columns, List<Page> pages, LocalMemoryContext memory)
    {
        held = new HeldRows(new RowShape(columns, _ -> true, true), memory);
        int[] values = IntStream.rangeClosed(1, columns.size()).toArray();
        // Of equal rows the one that was added last is claimed first, and that must be the earliest
        for (Page page : pages.reversed()) {
            held.add(page.getColumns(values));
            steps.addElements(steps.size(), Validity.steps(page.getBlock(0)), 0, page.getPositionCount());
        }
        unmatched = steps.size();
    }

    /**
     * The first step after its start at which a row like this one was deleted, or {@link Validity#OPEN}. Each deletion is given once.
     */
    public long takeEnd(Page rows, int position, long from)
    {
        int row = held.claim(rows, position, candidate -> steps.getLong(candidate) > from);
        if (row == HeldRows.NONE) {
            return Validity.OPEN;
        }
        unmatched--;
        return steps.getLong(row);
    }

    public boolean areAllMatched()
    {
        return unmatched == 0;
    }

    @Override
    public void close()
    {
        held.close();
    }
}
