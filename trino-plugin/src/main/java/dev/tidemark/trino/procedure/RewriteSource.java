package dev.tidemark.trino.procedure;

import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.trino.write.Fragments;
import dev.tidemark.writer.Optimizer;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.commit.CommitMessage;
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

import static io.airlift.concurrent.MoreFutures.getFutureValue;
import static io.airlift.concurrent.MoreFutures.toCompletableFuture;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * Rewrites the files of one split where they are read. A compaction must keep sequence numbers, retractions and key order,
 * so its rows cannot pass through the engine. The one column of this source holds commit messages instead, for a {@link RewriteSink}.
 */
@Internal
public final class RewriteSource
        implements ConnectorPageSource
{
    private final ListenableFuture<List<CommitMessage>> result;
    private final CompletableFuture<?> done;
    private boolean finished;

    public RewriteSource(Table table, RewriteSplit split, AggregatedMemoryContext memory, Executor executor)
    {
        this.result = Futures.submit(() -> {
            try {
                return Optimizer.run(table, split.task(), WriteOptions.DEFAULT, memory);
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
        Collection<Slice> fragments = Fragments.encode(getFutureValue(result));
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
