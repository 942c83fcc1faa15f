package dev.tidemark.format.file.parquet;

import com.google.common.primitives.Ints;
import io.airlift.compress.v3.zstd.ZstdDecompressor;
import io.airlift.slice.Slice;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.parquet.ParquetCompressionUtils;
import io.trino.parquet.ParquetDataSourceId;
import org.apache.parquet.format.CompressionCodec;
import org.jspecify.annotations.Nullable;

import java.io.IOException;

import static com.google.common.base.Preconditions.checkState;
import static io.airlift.slice.Slices.wrappedBuffer;

/**
 * Decompresses the pages of one column chunk. Paimon's default codec goes into one buffer again and again, which stays in the CPU's cache.
 */
final class PageInflater
{
    private final ParquetDataSourceId file;
    private final CompressionCodec codec;
    private final LocalMemoryContext memory;

    private @Nullable ZstdDecompressor zstd;
    private byte[] buffer = new byte[0];

    PageInflater(ParquetDataSourceId file, CompressionCodec codec, LocalMemoryContext memory)
    {
        this.file = file;
        this.codec = codec;
        this.memory = memory;
    }

    /**
     * Bytes that the caller may keep.
     */
    Slice inflate(Slice body, int size)
            throws IOException
    {
        memory.setBytes((long) buffer.length + size);
        return codec == CompressionCodec.UNCOMPRESSED ? body.copy() : ParquetCompressionUtils.decompress(file, codec, body, size);
    }

    /**
     * Bytes that are valid until the next page is read.
     */
    Slice inflateTransient(Slice body, int size)
            throws IOException
    {
        if (codec != CompressionCodec.ZSTD || size == 0) {
            return codec == CompressionCodec.UNCOMPRESSED ? body : inflate(body, size);
        }
        if (buffer.length < size) {
            // pages are much alike, so a little room saves growing again
            int capacity = Ints.saturatedCast(size + size / 16L);
            memory.setBytes(capacity);
            buffer = new byte[capacity];
        }
        if (zstd == null) {
            zstd = ZstdDecompressor.create();
        }
        int inflated = zstd.decompress(body.byteArray(), body.byteArrayOffset(), body.length(), buffer, 0, buffer.length);
        checkState(inflated == size, "a page holds %s bytes where its header says %s", inflated, size);
        return wrappedBuffer(buffer, 0, size);
    }
}
