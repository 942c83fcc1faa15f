package dev.tidemark.format.file;

import dev.tidemark.Internal;
import io.trino.spi.Page;

import java.io.Closeable;
import java.io.IOException;

/**
 * Writes pages of stored types as one file. Closing it before {@link #finish()} leaves an incomplete file.
 */
@Internal
public interface ColumnFileWriter
        extends Closeable
{
    /**
     * Promises, before the first page, that a column always has the values of another. A writer may then encode them once.
     */
    default void expectCopy(int copy, int original) {}

    /**
     * Asks, before the first page, for the values of a column to be added to some bounds by the time the file is finished.
     *
     * @return false unless the writer has to find those bounds anyway
     */
    default boolean feed(int column, ColumnBounds bounds)
    {
        return false;
    }

    void write(Page page)
            throws IOException;

    /**
     * About how long the file would be if it were finished now.
     */
    long estimatedBytes();

    long retainedBytes();

    /**
     * Completes and closes the file.
     *
     * @return its exact length
     */
    long finish()
            throws IOException;
}
