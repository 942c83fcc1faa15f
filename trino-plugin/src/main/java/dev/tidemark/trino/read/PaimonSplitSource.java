package dev.tidemark.trino.read;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterators;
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
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.Supplier;

import static com.google.common.util.concurrent.Futures.immediateFuture;
import static io.airlift.concurrent.MoreFutures.toCompletableFuture;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

/**
 * Plans one batch of splits each time Trino asks, off the scheduler's thread. Trino delays the first batch until the dynamic filter is complete
 * or the wait is over. It closes the source when a {@code LIMIT} is met or the query is cancelled, which interrupts the batch under way.
 */
@Internal
public final class PaimonSplitSource
        implements ConnectorSplitSource
{
    private final Function<TupleDomain<PaimonColumnHandle>, Planned> planner;
    private final long dynamicFilterWaitMillis;
    private final Optional<List<Object>> recordedSplits;
    private final Executor executor;

    private volatile @Nullable Planned plan;
    private @Nullable Future<?> running;
    private Metrics metrics = Metrics.EMPTY;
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
        ListenableFuture<List<ConnectorSplit>> batch = finished ? immediateFuture(List.of()) : Futures.submit(() -> take(maxSize, dynamicFilter), executor);
        running = batch;
        return toCompletableFuture(batch);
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
        if (running != null) {
            running.cancel(true);
        }
        plan = null;
    }

    // Trino asks for one batch at a time. No lock is held while planning, so that close() can interrupt it.
    private List<ConnectorSplit> take(int maxSize, DynamicFilterSnapshot dynamicFilter)
    {
        Planned planned = requireNonNullElseGet(plan, () -> planner.apply(Filters.cast(dynamicFilter.currentPredicate()))).withSplitsIfAny();
        List<ConnectorSplit> batch = ImmutableList.copyOf(Iterators.limit(planned.splits(), maxSize));
        boolean drained = batch.size() < maxSize;
        synchronized (this) {
            finished |= drained && planned.later().isEmpty();
            plan = finished ? null : planned;
            metrics = planned.metrics().get();
            recordedSplits.ifPresent(splits -> splits.addAll(batch));
            if (finished) {
                recordedSplits.ifPresent(splits -> splits.addAll(planned.notes()));
            }
        }
        return batch;
    }

    /**
     * @param metrics of the splits that have been taken so far
     * @param notes are recorded after the splits, for the last step of a table procedure. They stay on the coordinator.
     * @param later plans further splits, once Trino has these to work on
     */
    public record Planned(Iterator<? extends ConnectorSplit> splits, Supplier<Metrics> metrics, List<Object> notes, Optional<Supplier<Planned>> later)
    {
        public Planned(Iterator<? extends ConnectorSplit> splits, Supplier<Metrics> metrics, List<Object> notes)
        {
            this(splits, metrics, notes, Optional.empty());
        }

        public Planned(Iterator<? extends ConnectorSplit> splits, Supplier<Metrics> metrics)
        {
            this(splits, metrics, List.of());
        }

        private Planned withSplitsIfAny()
        {
            Planned stage = this;
            while (!stage.splits().hasNext() && stage.later().isPresent()) {
                stage = stage.later().orElseThrow().get();
            }
            return stage;
        }
    }
}
