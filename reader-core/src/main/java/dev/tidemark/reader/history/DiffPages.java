package dev.tidemark.reader.history;

import dev.tidemark.format.type.Field;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.ReadStatistics;
import io.airlift.slice.Slice;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.connector.SourcePage;
import org.jspecify.annotations.Nullable;

import java.util.List;

import static io.airlift.slice.Slices.utf8Slice;
import static java.util.Objects.requireNonNull;

/**
 * Holds the rows of the first state, lets each row of the second claim the one with its key, and then returns those left
 * over. Each call does one page's worth of work. Rows that are too large to hold are compared one {@link KeyShare} at a time.
 */
final class DiffPages
        implements PageStream
{
    static final Slice INSERT = utf8Slice("insert");
    static final Slice DELETE = utf8Slice("delete");
    static final Slice UPDATE_BEFORE = utf8Slice("update_before");
    static final Slice UPDATE_AFTER = utf8Slice("update_after");

    private final RowShape shape;
    private final ComparedRows before;
    private final ComparedRows after;
    private final boolean onlyNewRows;
    private final int trailingColumns;
    private final AggregatedMemoryContext memory;
    private final RowOutput output;
    private final KeyShare.Queue shares = new KeyShare.Queue();
    private @Nullable KeyShare share;
    private HeldRows held;
    private Page compared = new Page(0);
    private int nextCompared;
    private int nextDeleted;

    DiffPages(RowShape shape, ComparedRows before, ComparedRows after, boolean onlyNewRows, AggregatedMemoryContext memory)
    {
        this(shape, before, after, List.of(), onlyNewRows, memory);
    }

    /**
     * @param trailing the columns that the second state has beyond the shape. They are null in the rows of the first.
     */
    DiffPages(RowShape shape, ComparedRows before, ComparedRows after, List<Field> trailing, boolean onlyNewRows, AggregatedMemoryContext memory)
    {
        this.trailingColumns = trailing.size();
        this.shape = shape;
        this.before = before;
        this.after = after;
        this.onlyNewRows = onlyNewRows;
        this.memory = memory;
        this.held = newHeldRows();
        this.output = new RowOutput(List.of(TableDiff.CHANGE), shape.columns(), trailing);
    }

    @Override
    public @Nullable SourcePage nextPage()
    {
        if (share == null && !startNextShare()) {
            return null;
        }
        Page page = before.next();
        if (page != null) {
            held.add(page);
            if (shares.takeBack(requireNonNull(share), held)) {
                share = null;
            }
            return output.flush();
        }
        page = nextCompared < compared.getPositionCount() ? compared : after.next();
        if (page != null) {
            compare(page);
            return output.flush();
        }
        int row = held.nextUnclaimed(nextDeleted);
        if (onlyNewRows || row == HeldRows.NONE) {
            share = null;
            return output.flush();
        }
        for (; row != HeldRows.NONE && !output.isFull(); row = held.nextUnclaimed(nextDeleted)) {
            addHeld(row, DELETE);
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

    private boolean startNextShare()
    {
        held.close();
        held = newHeldRows();
        nextDeleted = 0;
        share = shares.next();
        if (share == null) {
            return false;
        }
        before.restart(share);
        after.restart(share);
        return true;
    }

    private HeldRows newHeldRows()
    {
        return new HeldRows(shape, memory.newLocalMemoryContext(DiffPages.class.getSimpleName()));
    }

    private void addHeld(int row, Slice change)
    {
        output.add(held.page(row), held.position(row), change);
        for (int column = 0; column < trailingColumns; column++) {
            output.trailing(column).appendNull();
        }
    }

    // It stops when the output is full, since small new rows may replace large old ones
    private void compare(Page page)
    {
        nextCompared = nextCompared < compared.getPositionCount() ? nextCompared : 0;
        compared = page;
        while (nextCompared < page.getPositionCount() && !output.isFull()) {
            int position = nextCompared++;
            int row = held.claim(page, position);
            if (row == HeldRows.NONE) {
                output.add(page, position, INSERT);
            }
            else if (!shape.sameValues(held.page(row), held.position(row), page, position)) {
                if (!onlyNewRows) {
                    addHeld(row, UPDATE_BEFORE);
                }
                output.add(page, position, UPDATE_AFTER);
            }
        }
    }
}
