package dev.tidemark.writer.buffer;

import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.FileSource;
import dev.tidemark.writer.file.DataFileWriter;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.file.RowBuffer;
import io.trino.spi.Page;
import it.unimi.dsi.fastutil.ints.IntArrayList;

import java.util.ArrayList;
import java.util.List;

/**
 * Rows of a table without a key. They wait in a buffer until there are enough to be worth an open file, so that a write
 * to thousands of partitions does not hold thousands of files open.
 */
final class AppendLaneWriter
        implements LaneWriter
{
    private static final long OPEN_FILE_BYTES = 4 << 20;

    private final RowBuffer buffer;
    private final DataFileWriter writer;
    private final List<DataFile> files = new ArrayList<>();

    AppendLaneWriter(FileStore store, BucketId bucket, long firstRowNumber)
    {
        this.buffer = new RowBuffer(store.schema().fields());
        this.writer = store.newAppendWriter(bucket, FileSource.APPEND, firstRowNumber);
    }

    @Override
    public void add(Page rows, IntArrayList positions)
    {
        buffer.add(rows, positions.elements(), 0, positions.size());
        if (buffer.retainedBytes() >= OPEN_FILE_BYTES) {
            writer.write(buffer.drain());
        }
    }

    @Override
    public long retainedBytes()
    {
        return buffer.retainedBytes() + fileBytes();
    }

    @Override
    public long fileBytes()
    {
        return writer.retainedBytes();
    }

    @Override
    public void flush()
    {
        writer.write(buffer.drain());
        files.addAll(writer.finish());
    }

    @Override
    public List<DataFile> files()
    {
        return List.copyOf(files);
    }

    @Override
    public void close()
    {
        writer.close();
    }
}
