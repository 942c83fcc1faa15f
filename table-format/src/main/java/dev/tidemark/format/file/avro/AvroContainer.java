package dev.tidemark.format.file.avro;

import com.google.common.io.CountingInputStream;
import dev.tidemark.Internal;
import io.trino.filesystem.Location;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongConsumer;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.tidemark.format.Errors.unsupported;
import static java.lang.Math.toIntExact;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.avro.file.DataFileConstants.CODEC;
import static org.apache.avro.file.DataFileConstants.MAGIC;
import static org.apache.avro.file.DataFileConstants.NULL_CODEC;
import static org.apache.avro.file.DataFileConstants.SCHEMA;
import static org.apache.avro.file.DataFileConstants.SYNC_SIZE;

/**
 * The blocks of an Avro container file. Unlike Avro's own reader it holds every length against the length of the file,
 * and it does not take a file that ends inside a block for a shorter one.
 */
@Internal
public final class AvroContainer
        implements Closeable
{
    private static final int BUFFER_BYTES = 64 * 1024;

    private final CountingInputStream input;
    private final BinaryDecoder decoder;
    private final long length;
    private final Schema schema;
    private final AvroCodec codec;
    private final byte[] sync;

    public AvroContainer(InputStream stream, long length, Location location)
            throws IOException
    {
        this.input = new CountingInputStream(new BufferedInputStream(stream, Math.clamp(length, 1, BUFFER_BYTES)));
        this.decoder = DecoderFactory.get().directBinaryDecoder(input, null);
        this.length = length;
        checkArgument(Arrays.equals(readBytes(MAGIC.length), MAGIC), "it is not an Avro file");
        Map<String, String> metadata = new HashMap<>();
        for (long count = decoder.readMapStart(); count != 0; count = decoder.mapNext()) {
            for (long i = 0; i < count; i++) {
                metadata.put(readText(), readText());
            }
        }
        this.sync = readBytes(SYNC_SIZE);
        checkArgument(metadata.containsKey(SCHEMA), "it has no schema");
        this.schema = new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false).parse(metadata.get(SCHEMA));
        String codecName = metadata.getOrDefault(CODEC, NULL_CODEC);
        this.codec = AvroCodec.named(codecName).orElseThrow(() -> unsupported(
                "Avro compression '%s' of %s is not supported; rewrite the table with zstd", codecName, location));
    }

    public Schema schema()
    {
        return schema;
    }

    /**
     * The next block, or null at the end of the file.
     */
    public @Nullable AvroBlock nextBlock()
            throws IOException
    {
        return nextBlock(_ -> {});
    }

    /**
     * @param reserve is told the length of the block before it is read
     */
    @Nullable
    AvroBlock nextBlock(LongConsumer reserve)
            throws IOException
    {
        if (input.getCount() >= length) {
            return null;
        }
        long rows = decoder.readLong();
        checkArgument(rows >= 0 && rows <= Integer.MAX_VALUE, "a block claims %s rows", rows);
        long size = decoder.readLong();
        if (size > BUFFER_BYTES && size <= length) {
            reserve.accept(size);
        }
        byte[] compressed = readBytes(size);
        checkArgument(Arrays.equals(readBytes(SYNC_SIZE), sync), "a block does not end with the file's marker");
        return new AvroBlock((int) rows, codec, compressed);
    }

    public long bytesRead()
    {
        return input.getCount();
    }

    @Override
    public void close()
            throws IOException
    {
        input.close();
    }

    private String readText()
            throws IOException
    {
        return new String(readBytes(decoder.readLong()), UTF_8);
    }

    private byte[] readBytes(long count)
            throws IOException
    {
        checkArgument(count >= 0 && count <= length - input.getCount(), "it ends in the middle of a block");
        byte[] bytes = new byte[toIntExact(count)];
        decoder.readFixed(bytes);
        return bytes;
    }

    @SuppressWarnings("ArrayRecordComponent")
    public record AvroBlock(int rows, AvroCodec codec, byte[] compressed)
    {
        /**
         * @param reserve is told how much memory a large block needs, as that becomes known
         */
        public byte[] decompress(LongConsumer reserve)
        {
            return codec.decompress(compressed, bytes -> reserve.accept(compressed.length + bytes));
        }
    }
}
