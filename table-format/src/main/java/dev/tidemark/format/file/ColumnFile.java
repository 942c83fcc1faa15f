package dev.tidemark.format.file;

import dev.tidemark.Api;
import dev.tidemark.Internal;
import io.trino.spi.predicate.TupleDomain;
import org.roaringbitmap.RoaringBitmap;

/**
 * Chosen columns of one file, read forwards by true row position. Columns are numbered in the order in which they were
 * asked for, and their blocks have the stored type. Every failure is a {@code TrinoException} that names the file.
 */
@Api
public interface ColumnFile
        extends AutoCloseable
{
    int MAX_BATCH_ROWS = 8192;

    int rowCount();

    /**
     * The positions that statistics and indexes cannot rule out. It does not move the reader.
     *
     * @param filter domains of stored types, by column number
     */
    RoaringBitmap candidateRows(TupleDomain<Integer> filter);

    /**
     * Says before the first read that no other rows will be wanted, so that a format that fetches ahead fetches only these.
     * The bitmap must not change afterwards.
     */
    default void expect(RoaringBitmap rows) {}

    /**
     * Starts to fetch the first of the expected rows from a distant store, and does not wait for them.
     */
    @Internal
    default void fetchAhead() {}

    /**
     * Asks for smaller batches than usual, because many files are read side by side.
     */
    default void limitBatchBytes(long bytes) {}

    /**
     * How many rows from this position on are best read in one batch: at least 1, at most {@link #MAX_BATCH_ROWS},
     * and fewer where a row group ends or the rows would take more than a few megabytes once each has its own copy of its
     * values. It may move the reader up to the position.
     */
    int batchRows(int position);

    /**
     * Moves to the given rows, which must not start before the end of the previous batch. Rows in between are skipped
     * as cheaply as the format allows. Any count that lies within the file is allowed.
     */
    ColumnBatch read(int position, int count);

    /**
     * Bytes taken from storage so far.
     */
    long bytesRead();

    @Override
    void close();
}
