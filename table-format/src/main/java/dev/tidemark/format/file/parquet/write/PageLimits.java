package dev.tidemark.format.file.parquet.write;

import dev.tidemark.format.memory.Heap;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;

import static java.lang.Math.clamp;
import static java.lang.Math.max;
import static java.lang.Math.min;

/**
 * Where a column ends its page and its dictionary. A writer, and later each reader, holds one of each for every column, so
 * a wide table gets small ones: in a heap of 1 GB, pages of 1,000 columns have at most 16 KB and 1,048 rows.
 */
record PageLimits(long pageBytes, int pageRows, int dictionaryBytes)
{
    // While a page is filled a number takes eight bytes, and four each for its level and its dictionary id
    private static final int ROW_BYTES = 16;
    private static final int MIN_SHARE_BYTES = 4 * 1024;

    static PageLimits of(Options options, int leaves)
    {
        long share = max(MIN_SHARE_BYTES, 4 * Heap.BATCH_BYTES / max(1, leaves));
        long pageBytes = min(OptionKeys.PARQUET_PAGE_SIZE.get(options), share);
        return new PageLimits(
                pageBytes,
                clamp(OptionKeys.PARQUET_PAGE_ROW_COUNT_LIMIT.get(options), 1, (int) (share / ROW_BYTES)),
                // Whoever reads one page of a column reads its dictionary too
                clamp(pageBytes, MIN_SHARE_BYTES, 1 << 20));
    }
}
