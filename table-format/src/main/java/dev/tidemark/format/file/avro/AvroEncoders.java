package dev.tidemark.format.file.avro;

import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.DecimalValues;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.Instants;
import dev.tidemark.format.type.TypeJson;
import dev.tidemark.format.type.TypeKind;
import io.airlift.slice.Slice;
import io.trino.spi.TrinoException;
import io.trino.spi.block.Block;
import io.trino.spi.block.RowBlock;
import io.trino.spi.block.SqlMap;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RealType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.io.Encoder;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.TypeUtils.readNativeValue;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.util.Objects.requireNonNull;
import static org.apache.avro.Schema.create;

/**
 * The Avro schema that Paimon gives to each type, and the code that writes its values.
 */
final class AvroEncoders
{
    private static final String NAMESPACE = "org.apache.paimon.avro.generated";

    private AvroEncoders() {}

    interface ValueEncoder
    {
        void encode(Block block, int position, Encoder output)
                throws IOException;
    }

    record Encoding(Schema schema, ValueEncoder encoder) {}

    /**
     * A record, which is written from a block of rows.
     */
    static Encoding record(String name, List<Field> fields)
    {
        List<Schema.Field> schemas = new ArrayList<>();
        List<ValueEncoder> encoders = new ArrayList<>();
        for (Field field : fields) {
            if (!AvroFileWriter.isValidName(field.name())) {
                throw error(NOT_SUPPORTED, "Avro cannot hold a column named '%s'; rename it, or set 'file.format' to parquet", field.name());
            }
            Encoding member = encoding(field.type(), name + "_" + field.name());
            schemas.add(new Schema.Field(field.name(), member.schema(), null, field.type().nullable() ? Schema.Field.NULL_DEFAULT_VALUE : null));
            encoders.add(member.encoder());
        }
        return new Encoding(Schema.createRecord(name, null, NAMESPACE, false, schemas), (block, position, output) -> {
            RowBlock rows = (RowBlock) block.getUnderlyingValueBlock();
            int index = rows.getOffsetBase() + block.getUnderlyingValuePosition(position);
            for (int member = 0; member < encoders.size(); member++) {
                encoders.get(member).encode(rows.getRawFieldBlock(member), index, output);
            }
        });
    }

    private static Encoding encoding(DataType type, String name)
    {
        Encoding present = switch (type) {
            case DataType.Atomic atomic -> atomic(atomic);
            case DataType.ArrayOf array -> array(array, name);
            case DataType.MultisetOf multiset -> map(type, multiset.element(), DataType.of(TypeKind.INT), name);
            case DataType.MapOf map -> map(type, map.key(), map.value(), name);
            case DataType.RowOf row -> record(name, row.fields());
            case DataType.Unsupported _ -> throw unsupported(type);
        };
        if (!type.nullable()) {
            return new Encoding(present.schema(), (block, position, output) -> {
                checkArgument(!block.isNull(position), "a NOT NULL value is null");
                present.encoder().encode(block, position, output);
            });
        }
        return new Encoding(Schema.createUnion(create(Schema.Type.NULL), present.schema()), (block, position, output) -> {
            boolean isNull = block.isNull(position);
            output.writeIndex(isNull ? 0 : 1);
            if (!isNull) {
                present.encoder().encode(block, position, output);
            }
        });
    }

    private static Encoding array(DataType.ArrayOf array, String name)
    {
        ArrayType type = (ArrayType) array.storedType();
        Encoding element = encoding(array.element(), name);
        return new Encoding(Schema.createArray(element.schema()), (block, position, output) -> {
            Block elements = type.getObject(block, position);
            output.setItemCount(elements.getPositionCount());
            for (int index = 0; index < elements.getPositionCount(); index++) {
                element.encoder().encode(elements, index, output);
            }
            output.writeArrayEnd();
        });
    }

    private static Encoding map(DataType declared, DataType keyType, DataType valueType, String name)
    {
        MapType type = (MapType) declared.storedType();
        boolean textKeys = keyType.storedType() instanceof VarcharType;
        Encoding key = encoding(textKeys ? keyType.withNullable(false) : keyType, name + "_key");
        Encoding value = encoding(valueType, textKeys ? name : name + "_value");
        Schema schema;
        if (textKeys) {
            schema = Schema.createMap(value.schema());
        }
        else {
            schema = Schema.createArray(Schema.createRecord(
                    name, null, NAMESPACE, false, List.of(new Schema.Field("key", key.schema()), new Schema.Field("value", value.schema()))));
            schema.addProp("logicalType", "map");
        }
        return new Encoding(schema, (block, position, output) -> {
            SqlMap entries = type.getObject(block, position);
            output.setItemCount(entries.getSize());
            for (int index = entries.getRawOffset(); index < entries.getRawOffset() + entries.getSize(); index++) {
                key.encoder().encode(entries.getRawKeyBlock(), index, output);
                value.encoder().encode(entries.getRawValueBlock(), index, output);
            }
            output.writeMapEnd();
        });
    }

    private static Encoding atomic(DataType.Atomic declared)
    {
        Type type = declared.storedType();
        ValueEncoder integer = (block, position, output) -> output.writeLong(type.getLong(block, position));
        ValueEncoder bytes = (block, position, output) -> {
            Slice value = type.getSlice(block, position);
            output.writeBytes(value.byteArray(), value.byteArrayOffset(), value.length());
        };
        return switch (declared.kind()) {
            case BOOLEAN -> new Encoding(create(Schema.Type.BOOLEAN), (block, position, output) -> output.writeBoolean(type.getBoolean(block, position)));
            case TINYINT, SMALLINT, INT -> new Encoding(create(Schema.Type.INT), integer);
            case BIGINT -> new Encoding(create(Schema.Type.LONG), integer);
            case FLOAT -> new Encoding(create(Schema.Type.FLOAT), (block, position, output) -> output.writeFloat(RealType.REAL.getFloat(block, position)));
            case DOUBLE -> new Encoding(create(Schema.Type.DOUBLE), (block, position, output) -> output.writeDouble(type.getDouble(block, position)));
            case CHAR, VARCHAR -> new Encoding(create(Schema.Type.STRING), bytes);
            case BINARY, VARBINARY -> new Encoding(create(Schema.Type.BYTES), bytes);
            case DECIMAL -> new Encoding(
                    LogicalTypes.decimal(declared.size(), declared.scale()).addToSchema(create(Schema.Type.BYTES)),
                    (block, position, output) -> output.writeBytes(unscaled(declared, requireNonNull(readNativeValue(type, block, position)))));
            case DATE -> new Encoding(LogicalTypes.date().addToSchema(create(Schema.Type.INT)), integer);
            case TIME -> new Encoding(
                    LogicalTypes.timeMillis().addToSchema(create(Schema.Type.INT)),
                    (block, position, output) -> output.writeLong(type.getLong(block, position) / PICOSECONDS_PER_MILLISECOND));
            case TIMESTAMP, TIMESTAMP_LTZ -> timestamp(declared);
            case VARIANT -> throw unsupported(declared);
        };
    }

    private static Encoding timestamp(DataType.Atomic declared)
    {
        if (declared.size() > 6) {
            throw unsupported(declared);
        }
        Type type = declared.storedType();
        boolean millis = declared.size() <= 3;
        Schema schema = create(Schema.Type.LONG);
        schema.addProp("logicalType", (declared.kind() == TypeKind.TIMESTAMP_LTZ ? "local-timestamp-" : "timestamp-") + (millis ? "millis" : "micros"));
        return new Encoding(schema, (block, position, output) -> {
            Instant instant = Instants.toInstant(type, readNativeValue(type, block, position));
            output.writeLong(millis ? instant.toEpochMilli() : Instants.toMicros(instant));
        });
    }

    private static TrinoException unsupported(DataType type)
    {
        return error(NOT_SUPPORTED, "Avro cannot hold type %s; set 'file.format' to parquet", TypeJson.describe(type));
    }

    /**
     * A sum can have more digits than its type allows, and must not be rounded to them.
     */
    private static byte[] unscaled(DataType.Atomic declared, Object decimal)
    {
        return DecimalValues.of(declared).decode(decimal).unscaledValue().toByteArray();
    }
}
