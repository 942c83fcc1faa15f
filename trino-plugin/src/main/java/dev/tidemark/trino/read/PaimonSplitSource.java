package dev.tidemark.trino.read;

import com.google.common.collect.ImmutableList;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import dev.tidemark.Internal;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorSplitSource;
import io.trino.spi.connector.DynamicFilterSnapshot;
import io.trino.spi.metrics.Metrics;
import io.trino.spi.predicate.TupleDomain;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

import static com.google.common.util.concurrent.MoreExecutors.directExecutor;
import static io.airlift.concurrent.MoreFutures.toCompletableFuture;
import static java.lang.Math.min;
import static java.util.Objects.requireNonNull;

/**
 * Plans when the first batch is asked for, which Trino delays until the dynamic filter is complete or the wait is over.
 */
@Internal
public final class PaimonSplitSource
        implements ConnectorSplitSource
{
    private final Function<TupleDomain<PaimonColumnHandle>, Planned> planner;
    private final long dynamicFilterWaitMillis;
    private final Optional<List<Object>> recordedSplits;
    private final Executor executor;

    private @Nullable ListenableFuture<Planned> plan;
    private Metrics metrics = Metrics.EMPTY;
    private int nextSplit;
    private boolean finished;

    public PaimonSplitSource(Function<TupleDomain<PaimonColumnHandle>, Planned> planner, long dynamicFilterWaitMillis, boolean recordsSplits, Executor executor)
    {
        this.planner = requireNonNull(planner, "planner is null");
        this.dynamicFilterWaitMillis = dynamicFilterWaitMillis;
        this.recordedSplits = recordsSplits ? Optional.of(new ArrayList<>()) : Optional.empty();
        this.executor = requireNonNull(executor, "executor is null");
    }

    @Override
    public synchronized CompletableFuture<List<ConnectorSplit>> getNextBatch(int maxSize, DynamicFilterSnapshot dynamicFilter)
    {
        if (plan == null) {
            plan = Futures.submit(() -> planner.apply(Filters.cast(dynamicFilter.currentPredicate())), executor);
        }
        return toCompletableFuture(Futures.transform(plan, planned -> take(planned, maxSize), directExecutor()));
    }

    @Override
    public long getRequestedDynamicFilterWaitTimeoutMillis()
    {
        return dynamicFilterWaitMillis;
    }

    @Override
    public synchronized boolean isFinished()
    {
        return finished;
    }

    @Override
    public synchronized Optional<List<Object>> getTableExecuteSplitsInfo()
    {
        return recordedSplits.map(ImmutableList::copyOf);
    }

    @Override
    public synchronized Metrics getMetrics()
    {
        return metrics;
    }

    @Override
    public synchronized void close()
    {
        finished = true;
        if (plan != null) {
            plan.cancel(true);
        }
        plan = Futures.immediateFuture(new Planned(List.of(), metrics));
        nextSplit = 0;
    }

    private synchronized List<ConnectorSplit> take(Planned planned, int maxSize)
    {
        if (finished) {
            return List.of();
        }
        metrics = planned.metrics();
        int start = nextSplit;
        nextSplit += min(maxSize, planned.splits().size() - start);
        finished = nextSplit == planned.splits().size();
        List<ConnectorSplit> batch = ImmutableList.copyOf(planned.splits().subList(start, nextSplit));
        recordedSplits.ifPresent(splits -> splits.addAll(batch));
        return batch;
    }

    public record Planned(List<? extends ConnectorSplit> splits, Metrics metrics) {}
}
