package dev.tidemark.trino.procedure;

import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import dev.tidemark.Internal;
import io.airlift.slice.Slice;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.SourcePage;
import org.jspecify.annotations.Nullable;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

import static io.airlift.concurrent.MoreFutures.getFutureValue;
import static io.airlift.concurrent.MoreFutures.toCompletableFuture;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * Rewrites or archives the files of one split where they are read. A compaction must keep sequence numbers, retractions and key order,
 * so its rows cannot pass through the engine. The one column of this source holds what the coordinator is to commit instead, for a {@link RewriteSink}.
 */
@Internal
public final class RewriteSource
        implements ConnectorPageSource
{
    private final ListenableFuture<Collection<Slice>> result;
    private final CompletableFuture<?> done;
    private boolean finished;

    public RewriteSource(Supplier<Collection<Slice>> work, AggregatedMemoryContext memory, Executor executor)
    {
        this.result = Futures.submit(() -> {
            try {
                return work.get();
            }
            finally {
                memory.close();
            }
        }, executor);
        this.done = toCompletableFuture(result).exceptionally(_ -> List.of());
    }

    @Override
    public CompletableFuture<?> isBlocked()
    {
        return done;
    }

    @Override
    public @Nullable SourcePage getNextSourcePage()
    {
        if (finished || !result.isDone()) {
            return null;
        }
        finished = true;
        Collection<Slice> fragments = getFutureValue(result);
        BlockBuilder column = VARCHAR.createBlockBuilder(null, fragments.size());
        fragments.forEach(fragment -> VARCHAR.writeSlice(column, fragment));
        return SourcePage.create(column.build());
    }

    @Override
    public boolean isFinished()
    {
        return finished;
    }

    @Override
    public long getCompletedBytes()
    {
        return 0;
    }

    @Override
    public long getReadTimeNanos()
    {
        return 0;
    }

    @Override
    public void close()
    {
        finished = true;
        result.cancel(true);
    }
}
