package dev.tidemark.format.file.avro;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.airlift.compress.v3.snappy.SnappyDecompressor;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import java.util.zip.CRC32;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Locale.ENGLISH;

/**
 * The compressions of an Avro block. Output grows only as it is produced, whatever size the block declares.
 */
enum AvroCodec
{
    NULL,
    DEFLATE,
    SNAPPY,
    ZSTANDARD,
    BZIP2;

    // One Snappy element of three bytes copies at most 64

    private static final int MAX_SNAPPY_EXPANSION = 22;

    static Optional<AvroCodec> named(String name)
    {
        return Arrays.stream(values()).filter(codec -> codec.avroName().equals(name)).findFirst();
    }

    String avroName()
    {
        return name().toLowerCase(ENGLISH);
    }

    byte[] decompress(byte[] block)
    {
        try {
            return switch (this) {
                case NULL -> block;
                case DEFLATE -> inflate(block);
                case SNAPPY -> unsnap(block);
                case ZSTANDARD -> drain(new ZstdInputStreamNoFinalizer(new ByteArrayInputStream(block), RecyclingBufferPool.INSTANCE));
                case BZIP2 -> drain(new BZip2CompressorInputStream(new ByteArrayInputStream(block)));
            };
        }
        catch (IOException e) {
            // The bytes are in memory, so this is damage and not a failure of storage
            throw new IllegalArgumentException("a %s block does not decompress: %s".formatted(avroName(), e.getMessage()));
        }
    }

    private static byte[] inflate(byte[] block)
            throws IOException
    {
        try (Inflater inflater = new Inflater(true)) {
            return drain(new InflaterInputStream(new ByteArrayInputStream(block), inflater));
        }
    }

    private static byte[] unsnap(byte[] block)
    {
        SnappyDecompressor snappy = SnappyDecompressor.create();
        int length = snappy.getUncompressedLength(block, 0);
        checkArgument(length >= 0 && length <= (long) block.length * MAX_SNAPPY_EXPANSION, "a snappy block claims %s bytes", length);
        byte[] result = new byte[length];
        snappy.decompress(block, 0, block.length - Integer.BYTES, result, 0, length);
        CRC32 checksum = new CRC32();
        checksum.update(result);
        checkArgument((int) checksum.getValue() == ByteBuffer.wrap(block).getInt(block.length - Integer.BYTES), "a snappy block has the wrong checksum");
        return result;
    }

    private static byte[] drain(InputStream input)
            throws IOException
    {
        try (input) {
            return input.readAllBytes();
        }
    }
}
