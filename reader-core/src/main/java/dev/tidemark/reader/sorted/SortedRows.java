package dev.tidemark.reader.sorted;

import dev.tidemark.Internal;
import dev.tidemark.reader.keys.Keys;
import io.trino.spi.Page;
import org.jspecify.annotations.Nullable;

import java.util.Optional;

/**
 * Rows in ascending order of their first columns. Several may be equal in those.
 */
@Internal
public interface SortedRows
        extends AutoCloseable
{
    /**
     * What an error calls them.
     */
    String name();

    /**
     * About how many there are.
     */
    long weight();

    /**
     * No row lies before this one, so they need not be opened until the merge has reached it.
     */
    Optional<Keys> lowerBound();

    /**
     * Null at the end. A page may have no rows.
     *
     * @param bytes about how large the page should be
     */
    @Nullable
    Page next(long bytes);

    /**
     * Closes files until more rows are asked for.
     */
    void pause();

    long bytesRead();

    @Override
    void close();
}
