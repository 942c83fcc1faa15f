package dev.tidemark.reader.history;

import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.ReadOptions;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.evolution.PageEvolution;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.reader.plan.Planner;
import dev.tidemark.reader.plan.Split;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.TupleDomain;
import org.jspecify.annotations.Nullable;

import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;

import static dev.tidemark.format.file.ColumnFile.MAX_BATCH_ROWS;

/**
 * The rows that one state has in a scope. They are merged under the state's own schema, and only then given the columns of the comparison.
 */
final class StateRows
        implements AutoCloseable
{
    private final SplitReader reader;
    private final TableState state;
    private final Iterator<Split> splits;
    private final RowShape shape;
    private final KeyScope scope;
    private final TupleDomain<Integer> filter;
    private final AggregatedMemoryContext memory;
    private final PageEvolution evolution;

    private @Nullable PageStream current;
    private long bytesRead;

    StateRows(SplitReader reader, TableState state, List<Split> splits, RowShape shape, KeyScope scope, TupleDomain<Integer> filter, AggregatedMemoryContext memory)
    {
        this.reader = reader;
        this.state = state;
        this.splits = splits.iterator();
        this.shape = shape;
        this.scope = scope;
        this.filter = filter;
        this.memory = memory;
        this.evolution = new PageEvolution(state.table(), state.schema(), shape.columns());
    }

    /**
     * Whole files and sections, since a scope is never read in parts.
     */
    static List<Split> plan(TableState state, TupleDomain<Integer> filter)
    {
        return Planner.plan(state, filter, new PlanOptions(Long.MAX_VALUE, false)).splits();
    }

    /**
     * Null at the end. A page may have no rows.
     */
    @Nullable
    Page next()
    {
        try {
            while (current != null || splits.hasNext()) {
                if (current == null) {
                    Split split = splits.next();
                    current = reader.read(state.table(), state.schemaOf(split.branch()), split, evolution.inputs(), filter, new ReadOptions(false, MAX_BATCH_ROWS), memory);
                }
                SourcePage page = current.nextPage();
                if (page != null) {
                    return inScope(evolution.convert(page.getPage()));
                }
                close();
            }
            return null;
        }
        catch (TrinoException e) {
            throw state.explain(e);
        }
    }

    long bytesRead()
    {
        return bytesRead + (current == null ? 0 : current.statistics().bytesRead());
    }

    @Override
    public void close()
    {
        PageStream open = current;
        if (open != null) {
            bytesRead = bytesRead();
            current = null;
            open.close();
        }
    }

    private Page inScope(Page page)
    {
        if (scope.parts() == 1) {
            return page;
        }
        int[] positions = IntStream.range(0, page.getPositionCount()).filter(position -> scope.holds(shape.keyHash(page, position))).toArray();
        return page.copyPositions(positions, 0, positions.length);
    }
}
