package dev.tidemark.reader;

import com.google.common.collect.Iterators;
import dev.tidemark.Internal;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.plan.Limit;
import dev.tidemark.reader.plan.Split;
import dev.tidemark.reader.scan.SplitPages;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.TupleDomain;
import org.jspecify.annotations.Nullable;

import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The pages of several streams, one stream after another. Each stream is opened when the one before has ended.
 * A failure goes through {@link TableState#explain}, so that an expired snapshot does not read as a missing file.
 */
@Internal
public final class PageChain
        implements PageStream
{
    private final TableState state;
    private final Iterator<PageStream> streams;
    private Function<SourcePage, @Nullable SourcePage> mapping = page -> page;
    private @Nullable PageStream current;
    private ReadStatistics done = new ReadStatistics(0, 0, 0, 0);
    private boolean closed;

    public <T> PageChain(TableState state, Iterator<T> sources, Function<T, PageStream> opener)
    {
        this.state = state;
        this.streams = Iterators.transform(sources, opener::apply);
    }

    /**
     * Reads each split under the schema of its own branch. The other parameters are those of {@link SplitReader#read}.
     */
    public static PageChain ofSplits(
            SplitReader reader,
            TableState state,
            Iterator<Split> splits,
            List<Field> columns,
            TupleDomain<Integer> filter,
            ReadOptions options,
            AggregatedMemoryContext memory)
    {
        return new PageChain(state, splits, split -> reader.read(state.table(), state.schemaOf(split.branch()), split, columns, filter, options, memory));
    }

    /**
     * The same without a filter, and of each split perhaps only the rows that a limit needs.
     */
    public static PageChain ofEnds(
            SplitReader reader,
            TableState state,
            Iterator<Split> splits,
            List<Field> columns,
            Limit limit,
            AggregatedMemoryContext memory)
    {
        return new PageChain(state, splits, split -> {
            PageStream pages = reader.read(state.table(), state.schemaOf(split.branch()), split, columns, TupleDomain.all(), ReadOptions.DEFAULT, memory);
            if (pages instanceof SplitPages plain && Limit.appliesTo(state, split)) {
                plain.limitTo(limit);
            }
            return pages;
        });
    }

    /**
     * Sets what each page is replaced with. A page that is mapped to null is dropped.
     */
    PageChain map(Function<SourcePage, @Nullable SourcePage> mapping)
    {
        this.mapping = mapping;
        return this;
    }

    @Override
    public @Nullable SourcePage nextPage()
    {
        try {
            while (!closed && (current != null || streams.hasNext())) {
                if (current == null) {
                    current = streams.next();
                }
                SourcePage page = current.nextPage();
                SourcePage mapped = page == null ? null : mapping.apply(page);
                if (mapped != null) {
                    return mapped;
                }
                if (page == null) {
                    closeCurrent();
                }
                Cancellation.check();
            }
            return null;
        }
        catch (RuntimeException e) {
            throw state.explain(e);
        }
    }

    /**
     * Visits all pages, and closes the chain.
     */
    public void forEach(Consumer<SourcePage> action)
    {
        forEachWhile(page -> {
            action.accept(page);
            return true;
        });
    }

    /**
     * Visits pages until the visitor answers false, closes the chain, and returns the last answer.
     */
    public boolean forEachWhile(Predicate<SourcePage> visitor)
    {
        try (PageChain _ = this) {
            for (SourcePage page = nextPage(); page != null; page = nextPage()) {
                try {
                    if (!visitor.test(page)) {
                        return false;
                    }
                }
                catch (RuntimeException e) {
                    // Columns are decoded as the visitor asks for them
                    throw state.explain(e);
                }
            }
            return true;
        }
    }

    @Override
    public ReadStatistics statistics()
    {
        return current == null ? done : done.plus(current.statistics());
    }

    @Override
    public void close()
    {
        closed = true;
        closeCurrent();
    }

    private void closeCurrent()
    {
        done = statistics();
        try (PageStream _ = current) {
            current = null;
        }
    }
}
