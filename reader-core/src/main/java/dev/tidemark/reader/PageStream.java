package dev.tidemark.reader;

import dev.tidemark.Api;
import io.trino.spi.connector.SourcePage;
import org.jspecify.annotations.Nullable;

/**
 * Rows, a page at a time. From a {@link TableScan} they are exactly those asked for; from a {@link SplitReader}, rows that fail the filter may be among them.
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
