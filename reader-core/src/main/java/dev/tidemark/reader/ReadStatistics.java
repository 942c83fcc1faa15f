package dev.tidemark.reader;

import dev.tidemark.Api;
import dev.tidemark.Internal;

/**
 * What reading has taken so far.
 *
 * @param rowsSuperseded stored records that the merge did not return as rows of their own
 */
@Api
public record ReadStatistics(long bytesRead, long rowsSuperseded, long cacheHits, long cacheMisses)
{
    @Internal
    public ReadStatistics plus(ReadStatistics other)
    {
        return new ReadStatistics(
                bytesRead + other.bytesRead, rowsSuperseded + other.rowsSuperseded, cacheHits + other.cacheHits, cacheMisses + other.cacheMisses);
    }
}
