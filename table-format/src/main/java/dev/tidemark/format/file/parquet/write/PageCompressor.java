package dev.tidemark.format.file.parquet.write;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import dev.tidemark.format.file.Compression;
import dev.tidemark.format.file.FileFormat;
import dev.tidemark.format.memory.Heap;
import io.airlift.compress.v3.lz4.Lz4HadoopStreams;
import io.airlift.compress.v3.snappy.SnappyCompressor;
import org.apache.parquet.format.CompressionCodec;
import org.jspecify.annotations.Nullable;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.zip.GZIPOutputStream;

import static java.lang.Math.toIntExact;

/**
 * The two buffers through which every page of a file passes, and the codec between them.
 */
final class PageCompressor
        implements AutoCloseable
{
    private final CompressionCodec codec;
    private final ByteSink page = new ByteSink();
    private final ByteSink compressed = new ByteSink();
    private final int zstdLevel;
    private @Nullable ZstdCompressCtx zstd;

    PageCompressor(Compression compression)
    {
        this.codec = switch (compression.name()) {
            case "none", "uncompressed" -> CompressionCodec.UNCOMPRESSED;
            case "zstd" -> CompressionCodec.ZSTD;
            case "snappy" -> CompressionCodec.SNAPPY;
            case "gzip" -> CompressionCodec.GZIP;
            case "lz4" -> CompressionCodec.LZ4;
            default -> throw compression.unsupported(FileFormat.PARQUET, "zstd, snappy, gzip, lz4 or none");
        };
        this.zstdLevel = compression.zstdLevel();
    }

    CompressionCodec codec()
    {
        return codec;
    }

    ByteSink newPage()
    {
        page.truncate(0);
        return page;
    }

    /**
     * Gives up buffers that one huge page has grown.
     */
    void trim()
    {
        page.clear(2 * Heap.BATCH_BYTES);
        compressed.clear(2 * Heap.BATCH_BYTES);
    }

    byte[] compressPage()
            throws IOException
    {
        compressed.truncate(0);
        return switch (codec) {
            case ZSTD -> {
                if (zstd == null) {
                    zstd = new ZstdCompressCtx().setLevel(zstdLevel);
                }
                compressed.claim(toIntExact(Zstd.compressBound(page.size())));
                yield Arrays.copyOf(compressed.array(), zstd.compressByteArray(compressed.array(), 0, compressed.size(), page.array(), 0, page.size()));
            }
            case SNAPPY -> {
                SnappyCompressor snappy = SnappyCompressor.create();
                compressed.claim(snappy.maxCompressedLength(page.size()));
                yield Arrays.copyOf(compressed.array(), snappy.compress(page.array(), 0, page.size(), compressed.array(), 0, compressed.size()));
            }
            case GZIP, LZ4 -> {
                ByteArrayOutputStream bytes = new ByteArrayOutputStream();
                try (OutputStream output = codec == CompressionCodec.GZIP ? new GZIPOutputStream(bytes) : new Lz4HadoopStreams().createOutputStream(bytes)) {
                    output.write(page.array(), 0, page.size());
                }
                yield bytes.toByteArray();
            }
            default -> Arrays.copyOf(page.array(), page.size());
        };
    }

    long retainedBytes()
    {
        return (long) page.array().length + compressed.array().length;
    }

    @Override
    public void close()
    {
        if (zstd != null) {
            zstd.close();
        }
    }
}
