package dev.tidemark.reader.scan;

import org.jspecify.annotations.Nullable;

/**
 * One way of finding a split's live rows.
 */
interface RowSource
{
    /**
     * Null at the end.
     */
    @Nullable
    Rows next();

    long bytesRead();

    long rowsSuperseded();

    void close();
}
