package dev.tidemark.format.file.avro;

import dev.tidemark.format.file.ColumnNames;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.Instants;
import dev.tidemark.format.type.TypeKind;
import io.airlift.slice.Slice;
import io.trino.spi.TrinoException;
import io.trino.spi.block.ArrayBlockBuilder;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.MapBlockBuilder;
import io.trino.spi.block.RowBlockBuilder;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Int128;
import io.trino.spi.type.Type;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.IntStream;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static java.lang.Float.floatToRawIntBits;
import static java.lang.Math.multiplyExact;

/**
 * Builds, once per file, the code that copies Avro values into block builders.
 */
final class AvroDecoders
{
    private AvroDecoders() {}

    interface ValueDecoder
    {
        void decode(AvroInput input, BlockBuilder output);
    }

    /**
     * Decodes the wanted fields of a record, each into its own builder, and skips the rest.
     */
    static final class RecordDecoder
    {
        private final Schema[] schemas;
        private final @Nullable ValueDecoder[] decoders;
        private final int[] outputs;
        private final int[] absentOutputs;

        RecordDecoder(Schema record, List<Field> fields)
        {
            expect(record, Schema.Type.RECORD);
            List<String> names = record.getFields().stream().map(Schema.Field::name).toList();
            this.schemas = record.getFields().stream().map(Schema.Field::schema).toArray(Schema[]::new);
            this.decoders = new ValueDecoder[schemas.length];
            this.outputs = new int[schemas.length];
            IntStream.Builder absent = IntStream.builder();
            for (int output = 0; output < fields.size(); output++) {
                int index = ColumnNames.indexOf(names, fields.get(output));
                if (index < 0) {
                    absent.add(output);
                }
                else {
                    decoders[index] = decoder(schemas[index], fields.get(output).type());
                    outputs[index] = output;
                }
            }
            this.absentOutputs = absent.build().toArray();
        }

        void decode(AvroInput input, List<BlockBuilder> builders)
        {
            for (int index = 0; index < schemas.length; index++) {
                ValueDecoder decoder = decoders[index];
                if (decoder == null) {
                    input.skip(schemas[index]);
                }
                else {
                    decoder.decode(input, builders.get(outputs[index]));
                }
            }
            for (int output : absentOutputs) {
                builders.get(output).appendNull();
            }
        }
    }

    private static ValueDecoder decoder(Schema schema, DataType type)
    {
        if (schema.getType() == Schema.Type.NULL) {
            return (_, output) -> output.appendNull();
        }
        if (schema.isUnion()) {
            ValueDecoder[] branches = schema.getTypes().stream().map(branch -> decoder(branch, type)).toArray(ValueDecoder[]::new);
            return (input, output) -> branches[input.readInt()].decode(input, output);
        }
        return switch (type) {
            case DataType.Atomic atomic -> atomic(schema, atomic);
            case DataType.ArrayOf array -> {
                ValueDecoder element = decoder(expect(schema, Schema.Type.ARRAY).getElementType(), array.element());
                yield (input, output) -> ((ArrayBlockBuilder) output).buildEntry(elements -> forEachItem(input, () -> element.decode(input, elements)));
            }
            case DataType.MultisetOf multiset -> map(schema, multiset.element(), DataType.of(TypeKind.INT));
            case DataType.MapOf map -> map(schema, map.key(), map.value());
            case DataType.RowOf row -> {
                RecordDecoder record = new RecordDecoder(schema, row.fields());
                yield (input, output) -> ((RowBlockBuilder) output).buildEntry(members -> record.decode(input, members));
            }
            case DataType.Unsupported unsupported -> throw unsupported(unsupported.name());
        };
    }

    private static ValueDecoder map(Schema schema, DataType keyType, DataType valueType)
    {
        ValueDecoder key;
        ValueDecoder value;
        if (schema.getType() == Schema.Type.MAP) {
            key = decoder(Schema.create(Schema.Type.STRING), keyType);
            value = decoder(schema.getValueType(), valueType);
        }
        else {
            List<Schema.Field> entry = expect(expect(schema, Schema.Type.ARRAY).getElementType(), Schema.Type.RECORD).getFields();
            checkArgument(entry.size() == 2, "a map entry has %s fields", entry.size());
            key = decoder(entry.get(0).schema(), keyType);
            value = decoder(entry.get(1).schema(), valueType);
        }
        return (input, output) -> ((MapBlockBuilder) output).buildEntry((keys, values) -> forEachItem(input, () -> {
            key.decode(input, keys);
            value.decode(input, values);
        }));
    }

    private static ValueDecoder atomic(Schema schema, DataType.Atomic declared)
    {
        Type type = declared.storedType();
        return switch (declared.kind()) {
            case BOOLEAN -> {
                expect(schema, Schema.Type.BOOLEAN);
                yield (input, output) -> type.writeBoolean(output, input.readBoolean());
            }
            case TINYINT, SMALLINT, INT, BIGINT, DATE -> {
                expect(schema, Schema.Type.INT, Schema.Type.LONG);
                yield (input, output) -> type.writeLong(output, input.readLong());
            }
            case FLOAT -> {
                expect(schema, Schema.Type.FLOAT);
                yield (input, output) -> type.writeLong(output, floatToRawIntBits(input.readFloat()));
            }
            case DOUBLE -> {
                expect(schema, Schema.Type.DOUBLE);
                yield (input, output) -> type.writeDouble(output, input.readDouble());
            }
            case CHAR, VARCHAR, BINARY, VARBINARY -> {
                Function<AvroInput, Slice> bytes = bytes(schema);
                yield (input, output) -> type.writeSlice(output, bytes.apply(input));
            }
            case DECIMAL -> decimal(schema, (DecimalType) type);
            case TIME -> {
                expect(schema, Schema.Type.INT);
                yield (input, output) -> type.writeLong(output, multiplyExact(input.readLong(), PICOSECONDS_PER_MILLISECOND));
            }
            case TIMESTAMP, TIMESTAMP_LTZ -> timestamp(expect(schema, Schema.Type.LONG), declared);
            case VARIANT -> throw unsupported("VARIANT");
        };
    }

    private static ValueDecoder decimal(Schema schema, DecimalType type)
    {
        if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
            checkArgument(decimal.getScale() == type.getScale(), "a decimal has scale %s where the schema has %s", decimal.getScale(), type.getScale());
        }
        Function<AvroInput, Slice> bytes = bytes(schema);
        return (input, output) -> {
            Int128 unscaled = Int128.fromBigEndian(bytes.apply(input).getBytes());
            if (type.isShort()) {
                type.writeLong(output, unscaled.toLongExact());
            }
            else {
                type.writeObject(output, unscaled);
            }
        };
    }

    /**
     * Paimon's annotations have "local" the wrong way round, so only the unit is taken from them.
     */
    private static ValueDecoder timestamp(Schema schema, DataType.Atomic declared)
    {
        Type type = declared.storedType();
        String annotation = Objects.requireNonNullElse(schema.getProp("logicalType"), declared.size() <= 3 ? "millis" : "micros");
        LongFunction<Instant> unit = switch (annotation.substring(annotation.lastIndexOf('-') + 1)) {
            case "millis" -> Instant::ofEpochMilli;
            case "micros" -> Instants::ofMicros;
            case "nanos" -> nanos -> Instant.ofEpochSecond(0, nanos);
            default -> throw new IllegalArgumentException("a timestamp is annotated as " + annotation);
        };
        return (input, output) -> writeNativeValue(type, output, Instants.fromInstant(type, unit.apply(input.readLong())));
    }

    private static Function<AvroInput, Slice> bytes(Schema schema)
    {
        if (expect(schema, Schema.Type.STRING, Schema.Type.BYTES, Schema.Type.FIXED).getType() == Schema.Type.FIXED) {
            return input -> input.readFixed(schema.getFixedSize());
        }
        return AvroInput::readBytes;
    }

    private static void forEachItem(AvroInput input, Runnable item)
    {
        for (int count = input.readItemCount(); count > 0; count = input.readItemCount()) {
            for (int i = 0; i < count; i++) {
                item.run();
            }
        }
    }

    private static Schema expect(Schema schema, Schema.Type... allowed)
    {
        checkArgument(List.of(allowed).contains(schema.getType()), "it has a %s where the schema needs a %s", schema.getType(), allowed[0]);
        return schema;
    }

    private static TrinoException unsupported(String type)
    {
        return error(NOT_SUPPORTED, "Type %s in Avro files is not supported; select the other columns", type);
    }
}
