package dev.tidemark.reader.history;

import io.trino.spi.Page;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;

/**
 * Rows, each with the steps during which it held. They come in no particular order.
 */
interface Lifetimes
        extends AutoCloseable
{
    /**
     * Row {@code n} held from step {@code from[n]} up to, but not at, step {@code to[n]}. The arrays are read-only.
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Batch(Page rows, long[] from, long[] to)
    {
        static Batch alike(Page rows, long from, long to)
        {
            long[] starts = new long[rows.getPositionCount()];
            long[] ends = new long[starts.length];
            Arrays.fill(starts, from);
            Arrays.fill(ends, to);
            return new Batch(rows, starts, ends);
        }
    }

    /**
     * Null at the end. A batch may have no rows.
     */
    @Nullable
    Batch next();

    long bytesRead();

    @Override
    void close();
}
