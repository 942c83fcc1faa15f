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
