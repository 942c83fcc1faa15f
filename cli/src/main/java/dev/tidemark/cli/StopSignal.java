package dev.tidemark.cli;

import com.google.common.util.concurrent.Uninterruptibles;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.function.BooleanSupplier;

/**
 * Turns SIGTERM and Ctrl-C into a request to stop, and keeps the process alive until the command has wound up.
 */
final class StopSignal
        implements BooleanSupplier, AutoCloseable
{
    private static final Duration GRACE = Duration.ofSeconds(60);

    private final CountDownLatch finished = new CountDownLatch(1);
    private final Thread hook = new Thread(this::stopAndWait, "stop");
    private volatile boolean stopped;

    StopSignal()
    {
        Runtime.getRuntime().addShutdownHook(hook);
    }

    void stop()
    {
        stopped = true;
    }

    @Override
    public boolean getAsBoolean()
    {
        return stopped;
    }

    @Override
    public void close()
    {
        finished.countDown();
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        }
        catch (IllegalStateException _) {
            // The hook is what is running
        }
    }

    private void stopAndWait()
    {
        stop();
        if (!Uninterruptibles.awaitUninterruptibly(finished, GRACE)) {
            System.err.println("error: gave up waiting for the command to stop. What it has not committed is discarded");
        }
    }
}
