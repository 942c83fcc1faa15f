package dev.tidemark.trino.read;

import dev.tidemark.Internal;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.metrics.Metrics;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

import static java.util.Objects.requireNonNull;

/**
 * Opens its source only once a future is done, and holds no thread until then.
 */
@Internal
public final class DeferredPageSource
        implements ConnectorPageSource
{
    private final CompletableFuture<?> ready;
    private final Supplier<ConnectorPageSource> opener;
    private @Nullable ConnectorPageSource source;
    private boolean closed;

    public DeferredPageSource(CompletableFuture<?> ready, Supplier<ConnectorPageSource> opener)
    {
        // Trino may cancel what it waits for, and other sources wait for the same
        this.ready = ready.copy();
        this.opener = requireNonNull(opener, "opener is null");
    }

    @Override
    public CompletableFuture<?> isBlocked()
    {
        return source == null ? ready : source.isBlocked();
    }

    @Override
    public @Nullable SourcePage getNextSourcePage()
    {
        if (source == null && ready.isDone() && !closed) {
            source = opener.get();
        }
        return source == null ? null : source.getNextSourcePage();
    }

    @Override
    public boolean isFinished()
    {
        return source == null ? closed : source.isFinished();
    }

    @Override
    public long getCompletedBytes()
    {
        return source == null ? 0 : source.getCompletedBytes();
    }

    @Override
    public long getReadTimeNanos()
    {
        return source == null ? 0 : source.getReadTimeNanos();
    }

    @Override
    public Metrics getMetrics()
    {
        return source == null ? Metrics.EMPTY : source.getMetrics();
    }

    @Override
    public void close()
            throws IOException
    {
        closed = true;
        if (source != null) {
            source.close();
        }
    }
}
