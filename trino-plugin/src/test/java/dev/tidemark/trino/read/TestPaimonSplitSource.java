package dev.tidemark.trino.read;

import com.google.common.collect.Iterators;
import dev.tidemark.trino.read.PaimonSplitSource.Planned;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.DynamicFilterSnapshot;
import io.trino.spi.metrics.Metrics;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Test;

import java.util.Collections;
import java.util.Iterator;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

import static com.google.common.util.concurrent.MoreExecutors.directExecutor;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestPaimonSplitSource
{
    private static final DynamicFilterSnapshot NO_FILTER = new DynamicFilterSnapshot(TupleDomain.all(), true);
    private static final ConnectorSplit SPLIT = new ConnectorSplit() {};

    @Test
    void testPlansOnlyWhatIsAskedFor()
    {
        AtomicInteger planned = new AtomicInteger();
        Iterator<ConnectorSplit> splits = Iterators.transform(Collections.nCopies(25, SPLIT).iterator(), split -> {
            planned.incrementAndGet();
            return split;
        });
        PaimonSplitSource source = new PaimonSplitSource(_ -> new Planned(splits, () -> Metrics.EMPTY), 0, true, directExecutor());

        assertThat(source.getNextBatch(10, NO_FILTER).join()).hasSize(10);
        assertThat(planned).hasValue(10);
        assertThat(source.isFinished()).isFalse();
        assertThat(source.getNextBatch(100, NO_FILTER).join()).hasSize(15);
        assertThat(source.isFinished()).isTrue();
        assertThat(source.getTableExecuteSplitsInfo().orElseThrow()).hasSize(25);
    }

    @Test
    void testClosingInterruptsPlanning()
            throws Exception
    {
        CountDownLatch started = new CountDownLatch(1);
        CountDownLatch interrupted = new CountDownLatch(1);
        Iterator<ConnectorSplit> splits = Stream.generate(() -> {
            started.countDown();
            assertThatThrownBy(() -> MINUTES.sleep(2)).isInstanceOf(InterruptedException.class);
            interrupted.countDown();
            return SPLIT;
        }).limit(1).iterator();
        PaimonSplitSource source = new PaimonSplitSource(_ -> new Planned(splits, () -> Metrics.EMPTY), 0, false, Thread::startVirtualThread);

        source.getNextBatch(10, NO_FILTER);
        assertThat(started.await(1, MINUTES)).isTrue();
        source.close();
        assertThat(interrupted.await(1, MINUTES)).isTrue();
        assertThat(source.getNextBatch(10, NO_FILTER).join()).isEmpty();
    }
}
