package dev.tidemark.format.row;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import com.google.common.primitives.Ints;
import dev.tidemark.Api;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.Instants;
import dev.tidemark.format.type.TypeKind;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.spi.type.Int128;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;

import static com.google.common.base.Preconditions.checkArgument;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_MILLISECOND;

/**
 * A key, a partition or a row of bounds, as manifests hold it. Rows are equal if their bytes are, as in Paimon. The bytes do
 * not say their types; read with the wrong ones, or damaged, they give an {@link IllegalArgumentException} at best.
 */
@Api
public final class BinaryRow
{
    static final int PREFIX = Integer.BYTES;
    static final int MAX_COMPACT_DECIMAL = 18;
    static final int MAX_COMPACT_TIMESTAMP = 3;

    public static final BinaryRow EMPTY = of(List.of(), List.of());

    // The big-endian field count, then the row
    private final byte[] bytes;

    BinaryRow(byte[] bytes)
    {
        this.bytes = bytes;
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static BinaryRow fromBytes(byte[] bytes)
    {
        checkArgument(bytes.length >= PREFIX, "a binary row is cut short");
        BinaryRow row = new BinaryRow(bytes.clone());
        int arity = row.arity();
        checkArgument(arity == 0 || (arity > 0 && PREFIX + headerSize(arity) + (long) arity * Long.BYTES <= bytes.length), "a binary row is cut short");
        return row;
    }

    /**
     * @param values native values of the stored types
     */
    public static BinaryRow of(List<Field> fields, List<? extends @Nullable Object> values)
    {
        checkArgument(fields.size() == values.size(), "%s values for %s fields", values.size(), fields.size());
        BinaryRowWriter writer = new BinaryRowWriter(fields);
        for (int field = 0; field < values.size(); field++) {
            writer.write(field, values.get(field));
        }
        return writer.toRow();
    }

    static int headerSize(int arity)
    {
        return (int) ((arity + 71L) / 64) * Long.BYTES;
    }

    @JsonValue
    public byte[] toBytes()
    {
        return bytes.clone();
    }

    public int sizeInBytes()
    {
        return bytes.length;
    }

    public int arity()
    {
        return Ints.fromByteArray(bytes);
    }

    public boolean isNull(int field)
    {
        checkArgument(field < arity(), "a binary row of %s fields has no field %s", arity(), field);
        return (bytes[PREFIX + (field + 8) / 8] & (1 << (field % 8))) != 0;
    }

    /**
     * Native values of the stored types, with nulls.
     */
    public List<@Nullable Object> values(List<Field> fields)
    {
        checkArgument(arity() == fields.size(), "a binary row has %s fields where %s are expected", arity(), fields.size());
        List<@Nullable Object> values = new ArrayList<>(fields.size());
        for (int field = 0; field < fields.size(); field++) {
            values.add(value(field, fields.get(field).type()));
        }
        return Collections.unmodifiableList(values);
    }

    /**
     * The native value of the stored type. Nested types have neither keys nor bounds, and are null.
     */
    public @Nullable Object value(int field, DataType type)
    {
        if (isNull(field) || !(type instanceof Atomic atomic)) {
            return null;
        }
        Slice row = Slices.wrappedBuffer(bytes, PREFIX, bytes.length - PREFIX);
        int slot = headerSize(arity()) + field * Long.BYTES;
        return switch (atomic.kind()) {
            case BOOLEAN -> row.getByte(slot) != 0;
            case TINYINT -> (long) row.getByte(slot);
            case SMALLINT -> (long) row.getShort(slot);
            case INT, DATE, FLOAT -> (long) row.getInt(slot);
            case TIME -> row.getInt(slot) * (long) PICOSECONDS_PER_MILLISECOND;
            case BIGINT -> row.getLong(slot);
            case DOUBLE -> row.getDouble(slot);
            case CHAR, VARCHAR, BINARY, VARBINARY -> variable(row, slot).copy();
            case DECIMAL -> atomic.size() <= MAX_COMPACT_DECIMAL ? (Object) row.getLong(slot) : Int128.fromBigEndian(variable(row, slot).getBytes());
            case TIMESTAMP, TIMESTAMP_LTZ -> timestamp(atomic, row, slot);
            case VARIANT -> null;
        };
    }

    /**
     * The hash that picks the bucket of a key.
     */
    public int hash()
    {
        return BinaryRowWriter.hash(Slices.wrappedBuffer(bytes), PREFIX, bytes.length - PREFIX);
    }

    private static Slice variable(Slice row, int slot)
    {
        byte mark = row.getByte(slot + 7);
        return mark < 0 ? range(row, slot, mark & 0x7F) : range(row, row.getInt(slot + Integer.BYTES), row.getInt(slot));
    }

    private static Slice range(Slice row, int offset, int length)
    {
        checkArgument(offset >= 0 && length >= 0 && length <= row.length() - offset, "a value lies outside its binary row");
        return row.slice(offset, length);
    }

    private static Object timestamp(Atomic type, Slice row, int slot)
    {
        boolean compact = type.size() <= MAX_COMPACT_TIMESTAMP;
        long millis = compact ? row.getLong(slot) : range(row, row.getInt(slot + Integer.BYTES), Long.BYTES).getLong(0);
        return Instants.fromMillis(type.kind() == TypeKind.TIMESTAMP_LTZ, type.size(), millis, compact ? 0 : row.getInt(slot));
    }

    @Override
    public boolean equals(@Nullable Object other)
    {
        return other instanceof BinaryRow that && Arrays.equals(bytes, that.bytes);
    }

    @Override
    public int hashCode()
    {
        return Arrays.hashCode(bytes);
    }

    @Override
    public String toString()
    {
        return HexFormat.of().formatHex(bytes);
    }
}
