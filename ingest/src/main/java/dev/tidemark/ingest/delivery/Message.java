package dev.tidemark.ingest.delivery;

import dev.tidemark.Internal;

/**
 * One change of one row.
 */
@Internal
public interface Message
{
    /**
     * The same whenever this change is sent again, and that of no other.
     */
    String id();

    /**
     * The same for all changes of the row.
     */
    String key();

    /**
     * A JSON object on one line.
     */
    String line();

    /**
     * The line with what a receiver of several tails needs besides: the id, the table and the consumer.
     */
    String body();
}
