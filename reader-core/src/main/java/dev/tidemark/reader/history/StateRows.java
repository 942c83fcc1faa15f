package dev.tidemark.reader.history;

import com.google.common.primitives.Booleans;
import dev.tidemark.format.type.Field;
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
import io.trino.spi.block.Block;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.TupleDomain;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static dev.tidemark.format.file.ColumnFile.MAX_BATCH_ROWS;

/**
 * The rows that one state has in a scope. They are merged under the state's own schema, and only then given the columns of the comparison.
 */
final class StateRows
        implements AutoCloseable
{
    private final SplitReader reader;
    private final TableState state;
    private final List<Split> allSplits;
    private final RowShape shape;
    private final KeyScope scope;
    private final TupleDomain<Integer> filter;
    private final AggregatedMemoryContext memory;
    private final PageEvolution evolution;

    // For each column that is read, whether it is part of the key
    private final boolean[] keyInputs;
    private Iterator<Split> splits;
    private KeyShare share = KeyShare.ALL;
    private @Nullable PageStream current;
    private long bytesRead;

    StateRows(
            SplitReader reader,
            TableState state,
            List<Split> splits,
            RowShape shape,
            KeyScope scope,
            TupleDomain<Integer> filter,
            AggregatedMemoryContext memory)
    {
        this.reader = reader;
        this.state = state;
        this.allSplits = splits;
        this.splits = splits.iterator();
        this.shape = shape;
        this.scope = scope;
        this.filter = filter;
        this.memory = memory;
        this.evolution = new PageEvolution(state.table(), state.schema(), shape.columns());
        Set<Integer> keyIds = IntStream.range(0, shape.columns().size()).filter(shape::isKey).mapToObj(channel -> shape.columns().get(channel).id())
                .collect(toImmutableSet());
        this.keyInputs = Booleans.toArray(evolution.inputs().stream().map(input -> keyIds.contains(input.id())).toList());
    }

    /**
     * Starts from the first row, and gives only those of a share.
     */
    void restart(KeyShare newShare)
    {
        close();
        splits = allSplits.iterator();
        share = newShare;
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
                    current = reader.read(
                            state.table(), state.schemaOf(split.branch()), split, evolution.inputs(), filter, new ReadOptions(false, MAX_BATCH_ROWS), memory);
                }
                SourcePage page = current.nextPage();
                if (page != null) {
                    return inShare(page);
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

    private Page inShare(SourcePage page)
    {
        if (scope.parts() == 1 && share.isAll()) {
            return evolution.convert(page.getPage());
        }
        // The other columns are not decoded unless the page has a row of the share
        List<Field> inputs = evolution.inputs();
        Block[] blocks = new Block[inputs.size()];
        int count = page.getPositionCount();
        Arrays.setAll(
                blocks, input -> keyInputs[input] ? page.getBlock(input) : RunLengthEncodedBlock.create(inputs.get(input).type().storedType(), null, count));
        Page keys = evolution.convert(new Page(count, blocks));
        int[] positions = IntStream.range(0, count).filter(position -> {
            long hash = shape.keyHash(keys, position);
            return scope.holds(hash) && share.holds(hash);
        }).toArray();
        return (positions.length == 0 ? keys : evolution.convert(page.getPage())).copyPositions(positions, 0, positions.length);
    }
}
