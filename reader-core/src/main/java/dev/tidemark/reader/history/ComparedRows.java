package dev.tidemark.reader.history;

import io.trino.spi.Page;
import org.jspecify.annotations.Nullable;

/**
 * One side of a difference, in the columns of its {@link RowShape}.
 */
interface ComparedRows
        extends AutoCloseable
{
    /**
     * Starts from the first row, and gives only those of a share.
     */
    void restart(KeyShare share);

    /**
     * Null at the end. A page may have no rows.
     */
    @Nullable
    Page next();

    long bytesRead();

    @Override
    void close();
}
