package dev.tidemark.reader;

import dev.tidemark.Api;
import io.trino.spi.connector.SourcePage;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one split. Every row is a live row of the table; rows that fail the filter may be among them.
 */
@Api
public interface PageStream
        extends AutoCloseable
{
    /**
     * Null at the end. A page may have no rows. Its columns are decoded when asked for, which must be before the next call.
     */
    @Nullable
    SourcePage nextPage();

    ReadStatistics statistics();

    @Override
    void close();
}
