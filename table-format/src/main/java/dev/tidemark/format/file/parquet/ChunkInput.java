package dev.tidemark.format.file.parquet;

import io.airlift.slice.Slice;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.LocalMemoryContext;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

import static io.airlift.slice.Slices.wrappedBuffer;
import static java.lang.Math.max;
import static java.lang.Math.min;
import static java.lang.Math.toIntExact;

/**
 * A seekable window on one column chunk. Reads start small, for lookups, and grow while they stay sequential, for scans.
 */
final class ChunkInput
        extends InputStream
{
    private static final int FIRST_READ_BYTES = 16 * 1024;

    private final ParquetInput input;
    private final LocalMemoryContext memory;
    private final long end;

    private byte[] buffer = new byte[0];
    private long bufferPosition;
    private int offset;
    private int limit;
    private int readAhead = FIRST_READ_BYTES;

    ChunkInput(ParquetInput input, long start, long length, AggregatedMemoryContext memory)
            throws IOException
    {
        input.checkRange(start, length);
        this.input = input;
        this.memory = memory.newLocalMemoryContext(ChunkInput.class.getSimpleName());
        this.bufferPosition = start;
        this.end = start + length;
    }

    IOException damaged(String fault)
    {
        return input.damaged(fault);
    }

    long position()
    {
        return bufferPosition + offset;
    }

    long remaining()
    {
        return end - position();
    }

    void seek(long position)
    {
        if (position >= bufferPosition && position <= bufferPosition + limit) {
            offset = toIntExact(position - bufferPosition);
            return;
        }
        bufferPosition = position;
        offset = 0;
        limit = 0;
        readAhead = FIRST_READ_BYTES;
    }

    /**
     * The next bytes, valid until the next read.
     */
    Slice readSlice(int length)
            throws IOException
    {
        require(length);
        offset += length;
        return wrappedBuffer(buffer, offset - length, length);
    }

    @Override
    public int read()
            throws IOException
    {
        require(1);
        offset++;
        return buffer[offset - 1] & 0xFF;
    }

    @Override
    public int read(byte[] target, int targetOffset, int length)
            throws IOException
    {
        readSlice(length).getBytes(0, target, targetOffset, length);
        return length;
    }

    private void require(int length)
            throws IOException
    {
        int buffered = limit - offset;
        if (length < 0 || length > remaining()) {
            throw new EOFException("%s bytes at offset %s run past the end of their column".formatted(length, position()));
        }
        if (length <= buffered) {
            return;
        }
        int size = toIntExact(min(max(length, min(readAhead, input.maxReadAhead())), remaining()));
        byte[] target = buffer;
        if (size > buffer.length) {
            memory.setBytes(size);
            target = new byte[size];
        }
        System.arraycopy(buffer, offset, target, 0, buffered);
        bufferPosition += offset;
        buffer = target;
        offset = 0;
        limit = buffered;
        limit += input.readAtLeast(bufferPosition + buffered, buffer, buffered, length - buffered, size - buffered);
        readAhead = min(readAhead * 4, input.maxReadAhead());
    }
}
