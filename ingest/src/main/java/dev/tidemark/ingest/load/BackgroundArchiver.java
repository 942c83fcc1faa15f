package dev.tidemark.ingest.load;

import com.google.common.util.concurrent.Futures;
import dev.tidemark.format.Table;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.ingest.watch.LoadMetrics;
import dev.tidemark.ingest.watch.Monitor;
import dev.tidemark.writer.upkeep.Upkeep;

import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Archives the history of a load's table beside its commits, so that none of them waits. The upkeep after a commit asks for that when snapshots are due
 * to expire. While one run is under way further requests are dropped, since the upkeep after a later commit asks again.
 * <p>
 * A failure does not stop the load: the snapshots that are not archived just stay. It is logged, and tried again after a pause.
 */
final class BackgroundArchiver
        implements Executor, AutoCloseable
{
    // Shared by all loads, so that those of a database with many tables take turns
    private static final ExecutorService THREADS = Executors.newFixedThreadPool(
            Heap.CONCURRENT_REWRITES, Thread.ofPlatform().daemon().name("archive-", 1).factory());
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(30);

    private final Table table;
    private final LoadMetrics metrics;
    private final Monitor monitor;
    private Future<?> running = CompletableFuture.completedFuture(null);
    private long requests;
    private volatile long notBeforeNanos = System.nanoTime();

    BackgroundArchiver(Table table, LoadMetrics metrics, Monitor monitor)
    {
        this.table = table;
        this.metrics = metrics;
        this.monitor = monitor;
    }

    @Override
    public synchronized void execute(Runnable archiving)
    {
        requests++;
        if (running.isDone() && System.nanoTime() - notBeforeNanos >= 0) {
            running = THREADS.submit(() -> run(archiving));
        }
    }

    /**
     * Finishes the archiving that is due, and the expiries that had to wait for it. The load's commits must have ended.
     */
    @Override
    public synchronized void close()
    {
        Futures.getUnchecked(running);
        Upkeep upkeep = new Upkeep(table, Clock.systemUTC(), archiving -> Futures.getUnchecked(THREADS.submit(() -> run(archiving))));
        // One run expires only 'snapshot.expire.limit' snapshots, so there is one for each that was put off
        for (; requests > 0; requests--) {
            Optional<Long> earliest = earliestId();
            upkeep.afterCommit();
            if (earliestId().equals(earliest)) {
                break;
            }
        }
    }

    private Optional<Long> earliestId()
    {
        return table.snapshots().earliest().map(Snapshot::id);
    }

    private void run(Runnable archiving)
    {
        long start = System.nanoTime();
        try {
            archiving.run();
        }
        catch (RuntimeException | OutOfMemoryError e) {
            notBeforeNanos = System.nanoTime() + PAUSE_AFTER_FAILURE.toNanos();
            metrics.archiveFailed();
            monitor.warn("The history of table %s was not archived, so its snapshots stay until a later try succeeds".formatted(table), e);
        }
        finally {
            metrics.archived(System.nanoTime() - start);
        }
    }
}
