package dev.tidemark.reader.history;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.primitives.Booleans;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.PageChain;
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

import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * The rows that one state has in a scope. They are merged under the state's own schema, and only then given the columns of the comparison.
 */
final class StateRows
        implements ComparedRows
{
    private final TableState state;
    private final RowShape shape;
    private final KeyScope scope;
    private final PageEvolution evolution;
    private final List<Field> inputs;
    private final Supplier<PageChain> opener;
    // For each column that is read, whether it is part of the key
    private final boolean[] keyInputs;

    private PageChain pages;
    private KeyShare share = KeyShare.ALL;
    private long bytesRead;

    /**
     * @param trailing columns of {@link SplitReader}, such as the row's position, that follow those of the shape and are not compared
     */
    StateRows(
            SplitReader reader,
            TableState state,
            List<Split> splits,
            RowShape shape,
            List<Field> trailing,
            KeyScope scope,
            TupleDomain<Integer> filter,
            AggregatedMemoryContext memory)
    {
        this.state = state;
        this.shape = shape;
        this.scope = scope;
        this.evolution = new PageEvolution(state.table(), state.schema(), shape.columns());
        this.inputs = ImmutableList.copyOf(Iterables.concat(evolution.inputs(), trailing));
        this.opener = () -> PageChain.ofSplits(reader, state, splits.iterator(), inputs, filter, ReadOptions.DEFAULT, memory);
        this.pages = opener.get();
        this.keyInputs = Booleans.toArray(Lists.transform(inputs, shape::isKey));
    }

    @Override
    public void restart(KeyShare newShare)
    {
        close();
        bytesRead = bytesRead();
        pages = opener.get();
        share = newShare;
    }

    /**
     * Whole files and sections, since a scope is never read in parts.
     */
    static List<Split> plan(TableState state, TupleDomain<Integer> filter)
    {
        return Planner.plan(state, filter, new PlanOptions(Long.MAX_VALUE, false)).splits();
    }

    @Override
    public @Nullable Page next()
    {
        SourcePage page = pages.nextPage();
        try {
            return page == null ? null : inShare(page);
        }
        catch (TrinoException e) {
            throw state.explain(e);
        }
    }

    @Override
    public long bytesRead()
    {
        return bytesRead + pages.statistics().bytesRead();
    }

    @Override
    public void close()
    {
        pages.close();
    }

    private Page inShare(SourcePage page)
    {
        if (scope.parts() == 1 && share.isAll()) {
            return convert(page.getPage());
        }
        // The other columns are not decoded unless the page has a row of the share
        Block[] blocks = new Block[inputs.size()];
        int count = page.getPositionCount();
        for (int input = 0; input < blocks.length; input++) {
            blocks[input] = keyInputs[input] ? page.getBlock(input) : RunLengthEncodedBlock.create(inputs.get(input).type().storedType(), null, count);
        }
        Page keys = convert(new Page(count, blocks));
        int[] positions = IntStream.range(0, count).filter(position -> {
            long hash = shape.keyHash(keys, position);
            return scope.holds(hash) && share.holds(hash);
        }).toArray();
        return (positions.length == 0 ? keys : convert(page.getPage())).copyPositions(positions, 0, positions.length);
    }

    private Page convert(Page page)
    {
        Page converted = evolution.convert(page);
        for (int channel = evolution.inputs().size(); channel < inputs.size(); channel++) {
            converted = converted.appendColumn(page.getBlock(channel));
        }
        return converted;
    }
}
