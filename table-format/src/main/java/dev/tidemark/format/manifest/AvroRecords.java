package dev.tidemark.format.manifest;

import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

import static com.google.common.base.Preconditions.checkArgument;
import static java.lang.Math.toIntExact;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Decodes the records of an Avro manifest by the file's own schema. Avro's generic reader allocates whatever a length says;
 * here no length or count may exceed the bytes that remain.
 */
final class AvroRecords
{
    private static final int MAX_DEPTH = 16;

    private final ByteBuffer input;

    private AvroRecords(ByteBuffer input)
    {
        this.input = input;
    }

    static void decodeBlock(Schema schema, ByteBuffer block, long count, Consumer<ManifestRecord> consumer)
    {
        AvroRecords decoder = new AvroRecords(block);
        for (int remaining = decoder.bounded(count); remaining > 0; remaining--) {
            if (!(decoder.read(schema, 0) instanceof ManifestRecord record)) {
                throw new IllegalArgumentException("it holds something other than records");
            }
            consumer.accept(record);
        }
        checkArgument(!block.hasRemaining(), "a block holds more than its records");
    }

    private @Nullable Object read(Schema schema, int depth)
    {
        checkArgument(depth < MAX_DEPTH, "its records are nested too deeply");
        return switch (schema.getType()) {
            case NULL -> null;
            case BOOLEAN -> input.get() != 0;
            case INT, LONG, ENUM -> readLong();
            case FLOAT -> readBytes(Float.BYTES);
            case DOUBLE -> readBytes(Double.BYTES);
            case FIXED -> readBytes(schema.getFixedSize());
            case BYTES -> readBytes(readLong());
            case STRING -> new String(readBytes(readLong()), UTF_8);
            case UNION -> read(schema.getTypes().get(toIntExact(readLong())), depth + 1);
            case ARRAY -> readItems(() -> read(schema.getElementType(), depth + 1));
            case MAP -> readItems(() -> Arrays.asList(readBytes(readLong()), read(schema.getValueType(), depth + 1)));
            case RECORD -> readRecord(schema, depth);
        };
    }

    private ManifestRecord readRecord(Schema schema, int depth)
    {
        List<Schema.Field> fields = schema.getFields();
        @Nullable Object[] values = new Object[fields.size()];
        for (int index = 0; index < values.length; index++) {
            values[index] = read(fields.get(index).schema(), depth + 1);
        }
        return new ManifestRecord(name -> {
            Schema.Field field = schema.getField(name);
            return field == null ? null : values[field.pos()];
        });
    }

    private List<@Nullable Object> readItems(Supplier<@Nullable Object> item)
    {
        List<@Nullable Object> items = new ArrayList<>();
        for (long count = readLong(); count != 0; count = readLong()) {
            if (count < 0) {
                // The size of the items in bytes follows
                readLong();
            }
            int start = input.position();
            int size = bounded(Math.abs(count));
            for (int index = 0; index < size; index++) {
                items.add(item.get());
            }
            checkArgument(input.position() > start, "an array has items of no size");
        }
        return items;
    }

    private byte[] readBytes(long length)
    {
        byte[] bytes = new byte[bounded(length)];
        input.get(bytes);
        return bytes;
    }

    private long readLong()
    {
        long zigzag = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            checkArgument(input.hasRemaining(), "a block ends within a record");
            byte next = input.get();
            zigzag |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return (zigzag >>> 1) ^ -(zigzag & 1);
            }
        }
        throw new IllegalArgumentException("a number is too long");
    }

    private int bounded(long length)
    {
        checkArgument(length >= 0 && length <= input.remaining(), "a length of %s exceeds its block", length);
        return (int) length;
    }
}
