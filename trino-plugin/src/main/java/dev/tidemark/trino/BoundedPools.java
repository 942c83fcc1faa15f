package dev.tidemark.trino;

import dev.tidemark.format.memory.Heap;
import io.trino.spi.catalog.CatalogName;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

import static dev.tidemark.format.Errors.error;
import static io.airlift.concurrent.Threads.daemonThreadsNamed;
import static io.trino.spi.StandardErrorCode.GENERIC_INSUFFICIENT_RESOURCES;
import static io.trino.spi.StandardErrorCode.SERVER_SHUTTING_DOWN;
import static java.lang.Math.clamp;
import static java.lang.Math.max;

/**
 * The connector's own threads. Each pool has a fixed number, which end when idle, and a queue of fixed length.
 */
final class BoundedPools
{
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    // A rewrite holds a merge window, a page of every run and a row group: up to 100 MB or so
    private static final long HEAP_BYTES_PER_REWRITE = 512 << 20;
    // A waiting task is a few hundred bytes. Trino's own limits on queries and splits keep a queue far shorter than this.
    private static final int MAX_WAITING = 100_000;

    private BoundedPools() {}

    /**
     * At least 32 threads whatever the cores, since planning mostly waits for the store.
     */
    static ExecutorService planning(CatalogName catalog)
    {
        return create("paimon-" + catalog + "-planning", max(32, 4 * CORES), MAX_WAITING);
    }

    static ExecutorService rewrites(CatalogName catalog)
    {
        return create("paimon-" + catalog + "-rewrite", clamp(Heap.BYTES / HEAP_BYTES_PER_REWRITE, 1, 2 * CORES), MAX_WAITING);
    }

    static ExecutorService create(String name, int threads, int maxWaiting)
    {
        RejectedExecutionHandler refusal = (_, full) -> {
            if (full.isShutdown()) {
                throw error(SERVER_SHUTTING_DOWN, "The threads %s have been stopped", name);
            }
            throw error(GENERIC_INSUFFICIENT_RESOURCES, "%s tasks are waiting for the threads %s; try again when less is running", maxWaiting, name);
        };
        ThreadFactory factory = daemonThreadsNamed(name + "-%s");
        ThreadPoolExecutor pool = new ThreadPoolExecutor(threads, threads, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(maxWaiting), factory, refusal);
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
