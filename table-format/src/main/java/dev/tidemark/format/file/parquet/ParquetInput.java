package dev.tidemark.format.file.parquet;

import com.google.common.collect.Iterables;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.memory.Heap;
import io.trino.filesystem.TrinoInput;
import io.trino.filesystem.TrinoInputFile;
import io.trino.filesystem.memory.MemoryInputFile;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.parquet.AbstractParquetDataSource;
import io.trino.parquet.ParquetCorruptionException;
import io.trino.parquet.ParquetDataSourceId;
import io.trino.parquet.ParquetReaderOptions;
import org.jspecify.annotations.Nullable;

import java.io.EOFException;
import java.io.IOException;
import java.util.List;

import static java.lang.Math.clamp;
import static java.lang.Math.max;
import static java.lang.Math.toIntExact;

/**
 * The bytes of one file. A small file is fetched whole, because on an object store a request costs more than its bytes.
 */
final class ParquetInput
        extends AbstractParquetDataSource
{
    private static final int SMALL_LOCAL_BYTES = 64 * 1024;
    private static final int SMALL_REMOTE_BYTES = 1024 * 1024;
    private static final int MIN_READ_AHEAD_BYTES = 4 * 1024;
    private static final int MAX_READ_AHEAD_BYTES = 1024 * 1024;

    private final TrinoInput input;
    private final LocalMemoryContext memory;
    private final Prefetcher prefetcher;
    private final boolean remote;
    private byte @Nullable [] wholeFile;
    private long bytesFetched;
    private int maxReadAhead = MAX_READ_AHEAD_BYTES;

    ParquetInput(TrinoInputFile file, AggregatedMemoryContext memory)
            throws IOException
    {
        super(new ParquetDataSourceId(file.location().toString()), file.length(), ParquetReaderOptions.defaultOptions());
        this.input = file.newInput();
        this.memory = memory.newLocalMemoryContext(ParquetInput.class.getSimpleName());
        this.prefetcher = new Prefetcher(file, memory.newLocalMemoryContext(Prefetcher.class.getSimpleName()));
        this.remote = !(file instanceof MemoryInputFile) && !Storage.isLocal(file.location());
    }

    long bytesFetched()
    {
        return bytesFetched + prefetcher.bytesFetched();
    }

    /**
     * Divides one batch's worth of buffers among the columns that will be read.
     */
    void shareReadAhead(int columns)
    {
        maxReadAhead = clamp(Heap.BATCH_BYTES / max(1, columns), MIN_READ_AHEAD_BYTES, MAX_READ_AHEAD_BYTES);
    }

    int maxReadAhead()
    {
        return maxReadAhead;
    }

    boolean isRemote()
    {
        return remote;
    }

    /**
     * Starts to fetch a small file, unless that has been done.
     */
    void expectAll()
    {
        if (bytesFetched() == 0) {
            prefetcher.expect(List.of(List.of(new ByteRange(0, getEstimatedSize()))));
        }
    }

    /**
     * Starts to fetch the ranges of some columns.
     */
    void expect(List<List<ByteRange>> columns)
            throws IOException
    {
        long end = 0;
        for (ByteRange range : Iterables.concat(columns)) {
            checkRange(range.start(), range.length());
            if (range.start() < end) {
                throw damaged("its columns or pages overlap at offset " + range.start());
            }
            end = range.end();
        }
        prefetcher.expect(columns);
    }

    /**
     * Reads as much of a range as is at hand, and goes to the store only for the bytes that are needed now.
     *
     * @return how many bytes were read
     */
    int readAtLeast(long position, byte[] buffer, int offset, int needed, int wanted)
            throws IOException
    {
        int length = 0;
        while (length < needed) {
            int copied = isSmall() ? 0 : prefetcher.read(position + length, buffer, offset + length, wanted - length);
            if (copied == 0) {
                readInternal(position + length, buffer, offset + length, wanted - length);
                return wanted;
            }
            length += copied;
        }
        return length;
    }

    boolean isSmall()
    {
        return getEstimatedSize() <= (remote ? SMALL_REMOTE_BYTES : SMALL_LOCAL_BYTES);
    }

    IOException damaged(String fault)
    {
        return new ParquetCorruptionException(getId(), "%s", fault);
    }

    void checkRange(long position, long length)
            throws IOException
    {
        if (position < 0 || length < 0 || length > getEstimatedSize() - position) {
            throw new EOFException("%s bytes at offset %s lie outside its %s bytes".formatted(length, position, getEstimatedSize()));
        }
    }

    @Override
    protected void readInternal(long position, byte[] buffer, int offset, int length)
            throws IOException
    {
        checkRange(position, length);
        if (!isSmall()) {
            input.readFully(position, buffer, offset, length);
            bytesFetched += length;
            return;
        }
        if (wholeFile == null) {
            byte[] bytes = new byte[toIntExact(getEstimatedSize())];
            memory.setBytes(bytes.length);
            if (prefetcher.read(0, bytes, 0, bytes.length) < bytes.length) {
                input.readFully(0, bytes, 0, bytes.length);
                bytesFetched += bytes.length;
            }
            wholeFile = bytes;
        }
        System.arraycopy(wholeFile, toIntExact(position), buffer, offset, length);
    }

    @Override
    public void close()
            throws IOException
    {
        wholeFile = null;
        prefetcher.clear();
        input.close();
    }
}
