package dev.tidemark.format.file.parquet;

import com.google.common.primitives.Ints;
import io.airlift.compress.v3.lz4.Lz4Decompressor;
import io.airlift.compress.v3.zstd.ZstdDecompressor;
import io.airlift.slice.Slice;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.parquet.ParquetCompressionUtils;
import io.trino.parquet.ParquetDataSourceId;
import org.apache.parquet.format.CompressionCodec;
import org.brotli.dec.BrotliInputStream;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.InputStream;

import static com.google.common.base.Preconditions.checkState;
import static io.airlift.slice.Slices.EMPTY_SLICE;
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

    PageInflater(ParquetDataSourceId file, CompressionCodec codec, AggregatedMemoryContext memory)
    {
        this.file = file;
        this.codec = codec;
        this.memory = memory.newLocalMemoryContext(PageInflater.class.getSimpleName());
    }

    /**
     * Bytes that the caller may keep.
     */
    Slice inflate(Slice body, int size)
            throws IOException
    {
        memory.setBytes((long) buffer.length + size);
        if (body.length() == 0) {
            return EMPTY_SLICE;
        }
        return switch (codec) {
            case UNCOMPRESSED -> body.copy();
            case SNAPPY, GZIP, LZO, ZSTD -> ParquetCompressionUtils.decompress(file, codec, body, size);
            case LZ4 -> inflateLz4(body, size);
            case LZ4_RAW -> inflateLz4Block(body, size);
            case BROTLI -> inflateBrotli(body, size);
        };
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
        return checked(buffer, inflated, size);
    }

    // Java writers put Hadoop's frames around the blocks of this codec, and older C++ writers a bare block
    private Slice inflateLz4(Slice body, int size)
            throws IOException
    {
        try {
            return ParquetCompressionUtils.decompress(file, codec, body, size);
        }
        catch (RuntimeException _) {
            return inflateLz4Block(body, size);
        }
    }

    private static Slice inflateLz4Block(Slice body, int size)
    {
        byte[] page = new byte[size];
        return checked(page, Lz4Decompressor.create().decompress(body.byteArray(), body.byteArrayOffset(), body.length(), page, 0, size), size);
    }

    private static Slice inflateBrotli(Slice body, int size)
    {
        try (InputStream input = new BrotliInputStream(body.getInput())) {
            byte[] page = new byte[size];
            int inflated = input.readNBytes(page, 0, size);
            checkState(input.read() < 0, "a page holds more than the %s bytes that its header says", size);
            return checked(page, inflated, size);
        }
        catch (IOException e) {
            // The bytes are in memory, so this is damage and not a failure of storage
            throw new IllegalArgumentException("a Brotli page does not decompress: " + e.getMessage());
        }
    }

    private static Slice checked(byte[] page, int inflated, int size)
    {
        checkState(inflated == size, "a page holds %s bytes where its header says %s", inflated, size);
        return wrappedBuffer(page, 0, size);
    }
}
