package dev.tidemark.reader.scan;

import dev.tidemark.reader.ReadStatistics;
import org.jspecify.annotations.Nullable;

/**
 * Gives the live rows of a split, a batch at a time. There is one for files that need no merge, and there are three ways to merge.
 */
interface RowSource
{
    /**
     * Null at the end.
     */
    @Nullable
    Rows next();

    /**
     * Without the counts of the cache.
     */
    ReadStatistics statistics();

    void close();
}
