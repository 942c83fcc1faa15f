package dev.tidemark.writer.buffer;

import dev.tidemark.format.manifest.DataFile;
import io.trino.spi.Page;
import it.unimi.dsi.fastutil.ints.IntArrayList;

import java.util.List;

/**
 * Buffers the records of one lane of one bucket, and writes them out.
 */
sealed interface LaneWriter
        extends AutoCloseable
        permits KeyedLaneWriter, AppendLaneWriter
{
    /**
     * @param rows the columns of the table, then the row kind
     */
    void add(Page rows, IntArrayList positions);

    /**
     * What a flush would free.
     */
    long retainedBytes();

    /**
     * The part of that which an open file has counted in the store's memory itself.
     */
    default long fileBytes()
    {
        return 0;
    }

    /**
     * Writes all that is held, and frees its memory.
     */
    void flush();

    /**
     * Flushes for the last time.
     */
    default void finish()
    {
        flush();
    }

    List<DataFile> files();

    default List<DataFile> changelog()
    {
        return List.of();
    }

    @Override
    default void close() {}
}
