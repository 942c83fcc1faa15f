package dev.tidemark.reader.history;

import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.ReadStatistics;
import io.airlift.slice.Slice;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.connector.SourcePage;
import org.jspecify.annotations.Nullable;

import java.util.List;

import static io.airlift.slice.Slices.utf8Slice;

/**
 * Holds the rows of the first state, lets each row of the second claim the one with its key, and then returns those left
 * over. Each call does one page's worth of work.
 */
final class DiffPages
        implements PageStream
{
    private static final Slice INSERT = utf8Slice("insert");
    private static final Slice DELETE = utf8Slice("delete");
    private static final Slice UPDATE_BEFORE = utf8Slice("update_before");
    private static final Slice UPDATE_AFTER = utf8Slice("update_after");

    private final RowShape shape;
    private final StateRows before;
    private final StateRows after;
    private final boolean onlyNewRows;
    private final HeldRows held;
    private final RowOutput output;
    private int nextDeleted;

    DiffPages(RowShape shape, StateRows before, StateRows after, boolean onlyNewRows, AggregatedMemoryContext memory)
    {
        this.shape = shape;
        this.before = before;
        this.after = after;
        this.onlyNewRows = onlyNewRows;
        this.held = new HeldRows(shape, memory.newLocalMemoryContext(DiffPages.class.getSimpleName()));
        this.output = new RowOutput(List.of(TableDiff.CHANGE), shape);
    }

    @Override
    public @Nullable SourcePage nextPage()
    {
        Page page = before.next();
        if (page != null) {
            held.add(page);
            return output.flush();
        }
        page = after.next();
        if (page != null) {
            compare(page);
            return output.flush();
        }
        int row = held.nextUnclaimed(nextDeleted);
        if (onlyNewRows || row == HeldRows.NONE) {
            return null;
        }
        for (; row != HeldRows.NONE && !output.isFull(); row = held.nextUnclaimed(nextDeleted)) {
            output.add(held.page(row), held.position(row), DELETE);
            nextDeleted = row + 1;
        }
        return output.flush();
    }

    @Override
    public ReadStatistics statistics()
    {
        return new ReadStatistics(before.bytesRead() + after.bytesRead(), 0, 0, 0);
    }

    @Override
    public void close()
    {
        try (before; after) {
            held.close();
        }
    }

    private void compare(Page page)
    {
        for (int position = 0; position < page.getPositionCount(); position++) {
            int row = held.claim(page, position);
            if (row == HeldRows.NONE) {
                output.add(page, position, INSERT);
            }
            else if (!shape.sameValues(held.page(row), held.position(row), page, position)) {
                if (!onlyNewRows) {
                    output.add(held.page(row), held.position(row), UPDATE_BEFORE);
                }
                output.add(page, position, UPDATE_AFTER);
            }
        }
    }
}
