package dev.tidemark.reader.scan;

import dev.tidemark.reader.ReadStatistics;
import org.jspecify.annotations.Nullable;

/**
 * Gives the live rows of a split, a batch at a time: {@link Fetch} without a merge, and {@link DecideThenFetch}, {@link FoldFromKeys} or
 * {@link FoldFromAlignment} with one.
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
