package dev.tidemark.writer.buffer;

import dev.tidemark.Internal;

/**
 * The kinds of input of a bucket, in the order in which they take effect, whatever the order in which they arrive.
 * A plain write has only the last.
 */
@Internal
public enum Lane
{
    /**
     * Rows that SQL deletes, or updates.
     */
    DELETE,
    /**
     * Rows as an update leaves them. They take the place of the key's state and are not merged with it.
     */
    REPLACE,
    /**
     * Records for the table's engine.
     */
    UPSERT,
}
