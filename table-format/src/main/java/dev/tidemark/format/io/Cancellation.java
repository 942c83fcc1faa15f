package dev.tidemark.format.io;

import dev.tidemark.Internal;
import io.trino.spi.TrinoException;

import static io.trino.spi.StandardErrorCode.USER_CANCELED;

/**
 * Lets long work over metadata end early. Trino cancels a query by interrupting its threads, which a read from a local disk or from a cache never notices.
 */
@Internal
public final class Cancellation
{
    private Cancellation() {}

    /**
     * Fails if this thread has been interrupted, and leaves it so.
     */
    public static void check()
    {
        if (Thread.currentThread().isInterrupted()) {
            throw failure();
        }
    }

    static TrinoException failure()
    {
        return new TrinoException(USER_CANCELED, "The statement was cancelled");
    }
}
