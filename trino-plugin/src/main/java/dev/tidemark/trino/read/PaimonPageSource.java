package dev.tidemark.trino.read;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.Internal;
import dev.tidemark.reader.PageChain;
import dev.tidemark.reader.ReadStatistics;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.plugin.base.metrics.LongCount;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.metrics.Metrics;
import org.jspecify.annotations.Nullable;

import static java.util.Objects.requireNonNull;

/**
 * Gives Trino the pages of a chain, in the columns of the query.
 */
@Internal
public final class PaimonPageSource
        implements ConnectorPageSource
{
    private final PageChain pages;
    private final Projection projection;
    private final AggregatedMemoryContext memory;
    private long readNanos;
    private boolean finished;

    public PaimonPageSource(PageChain pages, Projection projection, AggregatedMemoryContext memory)
    {
        this.pages = requireNonNull(pages, "pages is null");
        this.projection = requireNonNull(projection, "projection is null");
        this.memory = requireNonNull(memory, "memory is null");
    }

    @Override
    public @Nullable SourcePage getNextSourcePage()
    {
        long start = System.nanoTime();
        SourcePage page = pages.nextPage();
        readNanos += System.nanoTime() - start;
        finished = page == null;
        return page == null || page.getPositionCount() == 0 ? null : projection.apply(page);
    }

    @Override
    public boolean isFinished()
    {
        return finished;
    }

    @Override
    public long getCompletedBytes()
    {
        return pages.statistics().bytesRead();
    }

    @Override
    public long getReadTimeNanos()
    {
        return readNanos;
    }

    @Override
    public Metrics getMetrics()
    {
        ReadStatistics statistics = pages.statistics();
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
            pages.close();
        }
        finally {
            memory.close();
        }
    }
}
