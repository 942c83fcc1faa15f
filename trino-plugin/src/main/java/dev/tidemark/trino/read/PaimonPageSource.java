package dev.tidemark.trino.read;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterators;
import dev.tidemark.Internal;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.ReadOptions;
import dev.tidemark.reader.ReadStatistics;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.plan.Split;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.plugin.base.metrics.LongCount;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.metrics.Metrics;
import io.trino.spi.predicate.TupleDomain;
import org.jspecify.annotations.Nullable;

import java.util.Iterator;
import java.util.List;

import static java.util.Objects.requireNonNull;

/**
 * The pages of some streams, one stream after another.
 */
@Internal
public final class PaimonPageSource
        implements ConnectorPageSource
{
    private final Iterator<PageStream> streams;
    private final Projection projection;
    private final TableState state;
    private final AggregatedMemoryContext memory;

    private @Nullable PageStream current;
    private ReadStatistics done = new ReadStatistics(0, 0, 0, 0);
    private long readNanos;
    private boolean finished;

    /**
     * @param streams opens each stream when asked for it
     */
    public PaimonPageSource(Iterator<PageStream> streams, Projection projection, TableState state, AggregatedMemoryContext memory)
    {
        this.streams = requireNonNull(streams, "streams is null");
        this.projection = requireNonNull(projection, "projection is null");
        this.state = requireNonNull(state, "state is null");
        this.memory = requireNonNull(memory, "memory is null");
    }

    public static PaimonPageSource ofSplits(
            SplitReader reader,
            TableState state,
            List<Split> splits,
            Projection projection,
            TupleDomain<Integer> filter,
            ReadOptions options,
            AggregatedMemoryContext memory)
    {
        Iterator<PageStream> streams = Iterators.transform(
                splits.iterator(),
                split -> reader.read(
                        state.table().onBranch(split.branch()), state.schemaOf(split.branch()), split, projection.fields(), filter, options, memory));
        return new PaimonPageSource(streams, projection, state, memory);
    }

    @Override
    public @Nullable SourcePage getNextSourcePage()
    {
        if (finished) {
            return null;
        }
        long start = System.nanoTime();
        try {
            if (current == null) {
                if (!streams.hasNext()) {
                    finished = true;
                    return null;
                }
                current = streams.next();
            }
            SourcePage page = current.nextPage();
            if (page == null) {
                closeCurrent();
                return null;
            }
            return page.getPositionCount() == 0 ? null : projection.apply(page);
        }
        catch (RuntimeException e) {
            throw state.explain(e);
        }
        finally {
            readNanos += System.nanoTime() - start;
        }
    }

    @Override
    public boolean isFinished()
    {
        return finished;
    }

    @Override
    public long getCompletedBytes()
    {
        return statistics().bytesRead();
    }

    @Override
    public long getReadTimeNanos()
    {
        return readNanos;
    }

    @Override
    public Metrics getMetrics()
    {
        ReadStatistics statistics = statistics();
        return new Metrics(ImmutableMap.of(
                "rowsSuperseded", new LongCount(statistics.rowsSuperseded()),
                "mergeCacheHits", new LongCount(statistics.cacheHits()),
                "mergeCacheMisses", new LongCount(statistics.cacheMisses())));
    }

    @Override
    public void close()
    {
        finished = true;
        try {
            closeCurrent();
        }
        finally {
            memory.close();
        }
    }

    private void closeCurrent()
    {
        if (current != null) {
            done = statistics();
            PageStream stream = current;
            current = null;
            stream.close();
        }
    }

    private ReadStatistics statistics()
    {
        if (current == null) {
            return done;
        }
        ReadStatistics open = current.statistics();
        return new ReadStatistics(
                done.bytesRead() + open.bytesRead(),
                done.rowsSuperseded() + open.rowsSuperseded(),
                done.cacheHits() + open.cacheHits(),
                done.cacheMisses() + open.cacheMisses());
    }
}
