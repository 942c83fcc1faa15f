package dev.tidemark.trino;

import com.google.inject.BindingAnnotation;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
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

/**
 * The connector's own threads. Each pool has a fixed number, which end when idle, and a queue of fixed length.
 */
final class BoundedPools
{
    private BoundedPools() {}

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

    /**
     * Marks the threads on which {@code optimize} and {@code rescale} rewrite files.
     */
    @Retention(RetentionPolicy.RUNTIME)
    @BindingAnnotation
    @interface ForRewrites {}
}
