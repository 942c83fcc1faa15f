package dev.tidemark.ingest.delivery;

import dev.tidemark.Internal;

import java.util.function.BooleanSupplier;

/**
 * Takes messages in order. A method returns false if it gave way to a request to stop, or if the reader of a pipe has gone, and throws if the
 * receiver refuses for good. Either way, what was sent since the last successful {@link #flush} may not have arrived.
 */
@Internal
public interface Destination
        extends AutoCloseable
{
    /**
     * Waits until a receiver that can be asked without a message is ready for them.
     */
    default boolean open(BooleanSupplier stopped)
    {
        return true;
    }

    boolean send(Message message, BooleanSupplier stopped);

    /**
     * Waits until the receiver has acknowledged every message so far.
     */
    boolean flush(BooleanSupplier stopped);

    @Override
    void close();
}
