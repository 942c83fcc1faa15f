package dev.tidemark.reader.history;

import com.google.common.math.IntMath;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.Page;
import it.unimi.dsi.fastutil.ints.IntArrayList;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * The rows of one state, in memory and numbered. Each can be claimed once by a row of the next state that has its key;
 * those left over have been deleted.
 */
final class HeldRows
{
    static final int NONE = -1;

    // The page number, the chain link and up to two table slots
    private static final int BYTES_PER_ROW = 4 * Integer.BYTES;

    private final RowShape shape;
    private final LocalMemoryContext memory;
    private final List<Page> pages = new ArrayList<>();
    private final IntArrayList firstRows = new IntArrayList();
    private final IntArrayList pageNumbers = new IntArrayList();
    private final BitSet claimed = new BitSet();
    private int rowsWithFirstKey;
    private int[] heads = {};
    private int[] links = {};

    HeldRows(RowShape shape, LocalMemoryContext memory)
    {
        this.shape = shape;
        this.memory = memory;
    }

    /**
     * All pages must be added before the first claim.
     */
    void add(Page page)
    {
        if (page.getPositionCount() == 0) {
            return;
        }
        Page owned = page.getRegion(0, page.getPositionCount());
        owned.compact();
        firstRows.add(pageNumbers.size());
        for (int position = 0; position < page.getPositionCount(); position++) {
            pageNumbers.add(pages.size());
        }
        pages.add(owned);
        memory.addBytes(owned.getRetainedSizeInBytes() + (long) BYTES_PER_ROW * page.getPositionCount());
    }

    int rowCount()
    {
        return pageNumbers.size();
    }

    long retainedBytes()
    {
        return memory.getBytes();
    }

    boolean hasSeveralKeys()
    {
        while (rowsWithFirstKey < rowCount() && shape.sameKey(page(0), 0, page(rowsWithFirstKey), position(rowsWithFirstKey))) {
            rowsWithFirstKey++;
        }
        return rowsWithFirstKey < rowCount();
    }

    /**
     * The unclaimed row with the key of the given one, or {@link #NONE}.
     */
    int claim(Page page, int position)
    {
        return claim(page, position, _ -> true);
    }

    /**
     * The same among some rows. Of several it is the one that was added last.
     */
    int claim(Page page, int position, IntPredicate rows)
    {
        if (heads.length == 0) {
            buildIndex();
        }
        int slot = (int) shape.keyHash(page, position) & (heads.length - 1);
        int previous = NONE;
        for (int row = heads[slot]; row != NONE; row = links[row]) {
            if (rows.test(row) && shape.sameKey(page(row), position(row), page, position)) {
                // Unlinking keeps a claim cheap among the many equal rows of an append table
                if (previous == NONE) {
                    heads[slot] = links[row];
                }
                else {
                    links[previous] = links[row];
                }
                claimed.set(row);
                return row;
            }
            previous = row;
        }
        return NONE;
    }

    /**
     * The first unclaimed row from this one on, or {@link #NONE}.
     */
    int nextUnclaimed(int from)
    {
        int row = claimed.nextClearBit(from);
        return row < pageNumbers.size() ? row : NONE;
    }

    Page page(int row)
    {
        return pages.get(pageNumbers.getInt(row));
    }

    int position(int row)
    {
        return row - firstRows.getInt(pageNumbers.getInt(row));
    }

    void close()
    {
        memory.close();
    }

    private void buildIndex()
    {
        links = new int[pageNumbers.size()];
        heads = new int[IntMath.ceilingPowerOfTwo(Math.max(1, links.length))];
        Arrays.fill(heads, NONE);
        for (int row = 0; row < links.length; row++) {
            int slot = (int) shape.keyHash(page(row), position(row)) & (heads.length - 1);
            links[row] = heads[slot];
            heads[slot] = row;
        }
    }
}
