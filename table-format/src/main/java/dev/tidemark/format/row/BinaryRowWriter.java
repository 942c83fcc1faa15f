package dev.tidemark.format.row;

import dev.tidemark.Api;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import io.airlift.slice.Murmur3Hash32;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.spi.block.Block;
import io.trino.spi.type.Int128;
import io.trino.spi.type.LongTimestamp;
import io.trino.spi.type.LongTimestampWithTimeZone;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeUtils;
import org.jspecify.annotations.Nullable;

import java.nio.ByteBuffer;
import java.util.List;

import static dev.tidemark.format.row.BinaryRow.MAX_COMPACT_DECIMAL;
import static dev.tidemark.format.row.BinaryRow.MAX_COMPACT_TIMESTAMP;
import static dev.tidemark.format.row.BinaryRow.PREFIX;
import static io.trino.spi.type.DateTimeEncoding.unpackMillisUtc;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.Timestamps.NANOSECONDS_PER_MICROSECOND;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_NANOSECOND;
import static java.lang.Math.floorDiv;
import static java.lang.Math.floorMod;
import static java.util.Objects.requireNonNull;

/**
 * Lays out binary rows from blocks, in one reused buffer. Paimon hashes and compares the bytes, so there is exactly one
 * right form of each row: every unused byte is zero, and a value that fits its slot is in it. For use by one thread.
 */
@Api
public final class BinaryRowWriter
{
    private static final int HASH_SEED = 42;
    private static final int WIDE_DECIMAL_BYTES = 16;

    private final @Nullable Atomic[] types;
    private final @Nullable Type[] storedTypes;
    private final int headerSize;
    private final int fixedSize;
    private Slice buffer;
    private int size;

    public BinaryRowWriter(List<Field> fields)
    {
        types = new Atomic[fields.size()];
        storedTypes = new Type[fields.size()];
        for (int field = 0; field < types.length; field++) {
            if (fields.get(field).type() instanceof Atomic atomic) {
                types[field] = atomic;
                storedTypes[field] = atomic.storedType();
            }
        }
        headerSize = BinaryRow.headerSize(types.length);
        fixedSize = headerSize + types.length * Long.BYTES;
        buffer = Slices.allocate(fixedSize);
        size = fixedSize;
    }

    static int hash(Slice row, int offset, int length)
    {
        return Murmur3Hash32.hash(HASH_SEED, row, offset, length);
    }

    /**
     * @param columns one block of the stored type for each field
     */
    public BinaryRow row(Block[] columns, int position)
    {
        load(columns, position);
        return toRow();
    }

    /**
     * The same as {@code row(columns, position).hash()}, without making the row.
     */
    public int hash(Block[] columns, int position)
    {
        load(columns, position);
        return hash(buffer, 0, size);
    }

    BinaryRow toRow()
    {
        byte[] bytes = new byte[PREFIX + size];
        ByteBuffer.wrap(bytes).putInt(types.length);
        buffer.getBytes(0, bytes, PREFIX, size);
        return new BinaryRow(bytes);
    }

    /**
     * Fields must be written in order.
     */
    void write(int field, @Nullable Object value)
    {
        switch (value) {
            case null -> writeNull(field);
            case Boolean flag -> setSlot(field, flag ? 1 : 0);
            case Long number -> writeLong(field, number);
            case Double number -> setSlot(field, Double.doubleToRawLongBits(number));
            case Slice slice -> writeSlice(field, slice);
            case Int128 decimal -> {
                byte[] unscaled = decimal.toBigInteger().toByteArray();
                int offset = reserve(field, WIDE_DECIMAL_BYTES, unscaled.length);
                buffer.setBytes(offset, unscaled);
            }
            case LongTimestamp timestamp -> writeTimestamp(field, timestamp.getEpochMicros(), timestamp.getPicosOfMicro() / PICOSECONDS_PER_NANOSECOND);
            case LongTimestampWithTimeZone instant -> writeMillis(field, instant.getEpochMillis(), instant.getPicosOfMilli() / PICOSECONDS_PER_NANOSECOND);
            default -> throw new IllegalArgumentException("Not a value of a binary row: " + value.getClass().getSimpleName());
        }
    }

    private void load(Block[] columns, int position)
    {
        size = fixedSize;
        for (int offset = 0; offset < headerSize; offset += Long.BYTES) {
            buffer.setLong(offset, 0);
        }
        for (int field = 0; field < types.length; field++) {
            Block block = columns[field];
            Type type = storedTypes[field];
            if (type == null || block.isNull(position)) {
                writeNull(field);
            }
            else if (type.getJavaType() == long.class) {
                writeLong(field, type.getLong(block, position));
            }
            else {
                write(field, TypeUtils.readNativeValue(type, block, position));
            }
        }
    }

    private void writeNull(int field)
    {
        int index = (field + 8) / 8;
        buffer.setByte(index, buffer.getByte(index) | (1 << (field % 8)));
        Atomic type = types[field];
        if (type != null && type.kind() == TypeKind.DECIMAL && type.size() > MAX_COMPACT_DECIMAL) {
            reserve(field, WIDE_DECIMAL_BYTES, 0);
        }
        else if (type != null && (type.kind() == TypeKind.TIMESTAMP || type.kind() == TypeKind.TIMESTAMP_LTZ) && type.size() > MAX_COMPACT_TIMESTAMP) {
            reserve(field, Long.BYTES, 0);
        }
        else {
            setSlot(field, 0);
        }
    }

    private void writeLong(int field, long value)
    {
        switch (type(field).kind()) {
            case TINYINT -> setSlot(field, value & 0xFF);
            case SMALLINT -> setSlot(field, value & 0xFFFF);
            case INT, DATE, FLOAT -> setSlot(field, value & 0xFFFF_FFFFL);
            case TIME -> setSlot(field, (value / PICOSECONDS_PER_MILLISECOND) & 0xFFFF_FFFFL);
            case BIGINT, DECIMAL -> setSlot(field, value);
            case TIMESTAMP -> writeTimestamp(field, value, 0);
            case TIMESTAMP_LTZ -> setSlot(field, unpackMillisUtc(value));
            case BOOLEAN, DOUBLE, CHAR, VARCHAR, BINARY, VARBINARY, VARIANT -> throw new IllegalArgumentException("A long is not a value of " + type(field));
        }
    }

    private void writeTimestamp(int field, long micros, int nanosOfMicro)
    {
        int nanosOfMilli = floorMod(micros, MICROSECONDS_PER_MILLISECOND) * NANOSECONDS_PER_MICROSECOND + nanosOfMicro;
        writeMillis(field, floorDiv(micros, MICROSECONDS_PER_MILLISECOND), nanosOfMilli);
    }

    private void writeMillis(int field, long millis, int nanosOfMilli)
    {
        if (type(field).size() <= MAX_COMPACT_TIMESTAMP) {
            setSlot(field, millis);
            return;
        }
        int offset = reserve(field, Long.BYTES, nanosOfMilli);
        buffer.setLong(offset, millis);
    }

    private void writeSlice(int field, Slice value)
    {
        int length = value.length();
        int offset = headerSize + field * Long.BYTES;
        if (length < Long.BYTES) {
            setSlot(field, (0x80L | length) << 56);
        }
        else {
            offset = reserve(field, (length + 7) & ~7, length);
        }
        buffer.setBytes(offset, value);
    }

    // Appends zeroed room to the variable part, which may replace the buffer, and points the slot at it
    private int reserve(int field, int room, int lowWord)
    {
        int offset = size;
        size += room;
        buffer = Slices.ensureSize(buffer, size);
        buffer.clear(offset, room);
        setSlot(field, (long) offset << 32 | lowWord);
        return offset;
    }

    private void setSlot(int field, long value)
    {
        buffer.setLong(headerSize + field * Long.BYTES, value);
    }

    private Atomic type(int field)
    {
        return requireNonNull(types[field], "a nested value cannot be in a binary row");
    }
}
