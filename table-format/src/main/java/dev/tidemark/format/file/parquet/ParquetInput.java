package dev.tidemark.format.file.parquet;

import io.trino.filesystem.TrinoInput;
import io.trino.filesystem.TrinoInputFile;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.parquet.AbstractParquetDataSource;
import io.trino.parquet.ParquetCorruptionException;
import io.trino.parquet.ParquetDataSourceId;
import io.trino.parquet.ParquetReaderOptions;
import org.jspecify.annotations.Nullable;

import java.io.EOFException;
import java.io.IOException;

import static java.lang.Math.toIntExact;

/**
 * The bytes of one file. A small file is fetched whole, because on an object store a request costs more than its bytes.
 */
final class ParquetInput
        extends AbstractParquetDataSource
{
    private static final int SMALL_FILE_BYTES = 256 * 1024;

    private final TrinoInput input;
    private final LocalMemoryContext memory;
    private byte @Nullable [] wholeFile;
    private long bytesFetched;

    ParquetInput(TrinoInputFile file, LocalMemoryContext memory)
            throws IOException
    {
        super(new ParquetDataSourceId(file.location().toString()), file.length(), ParquetReaderOptions.defaultOptions());
        this.input = file.newInput();
        this.memory = memory;
    }

    long bytesFetched()
    {
        return bytesFetched;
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
        if (getEstimatedSize() > SMALL_FILE_BYTES) {
            input.readFully(position, buffer, offset, length);
            bytesFetched += length;
            return;
        }
        if (wholeFile == null) {
            byte[] bytes = new byte[toIntExact(getEstimatedSize())];
            memory.setBytes(bytes.length);
            input.readFully(0, bytes, 0, bytes.length);
            bytesFetched += bytes.length;
            wholeFile = bytes;
        }
        System.arraycopy(wholeFile, toIntExact(position), buffer, offset, length);
    }

    @Override
    public void close()
            throws IOException
    {
        wholeFile = null;
        input.close();
    }
}
