package dev.tidemark.format.file.parquet;

import com.google.common.collect.Streams;
import io.airlift.slice.Slice;
import io.trino.parquet.ParquetTypeUtils;
import io.trino.spi.TrinoException;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.RowBlock;
import io.trino.spi.block.SqlRow;
import io.trino.spi.block.VariantBlock;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Decimals;
import io.trino.spi.type.RowType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VariantType;
import io.trino.spi.variant.Metadata;
import io.trino.spi.variant.Variant;
import org.apache.parquet.io.ColumnIO;
import org.apache.parquet.io.GroupColumnIO;
import org.apache.parquet.io.PrimitiveColumnIO;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DateLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.ListLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.StringLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.format.Errors.error;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.spi.type.VarbinaryType.VARBINARY;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * The columns that a file keeps a VARIANT in, and how values are put together from them.
 * <p>
 * Each node has an encoded {@code value}, a shredded {@code typed_value}, or both for an object of which only some members
 * were shredded. A node with neither is a member that the object lacks.
 */
final class VariantLayout
{
    private static final String METADATA = "metadata";
    private static final String VALUE = "value";
    private static final String TYPED_VALUE = "typed_value";

    private final Function<ColumnIO, String> storedNames;
    private final Node root;
    private final RowType type;

    /**
     * Reads a row of {@code value} and, if the file has it, {@code typed_value}.
     */
    private record Node(RowType type, Optional<Shredded> shredded) {}

    private record Shredded(Type type, Assembler assembler) {}

    private interface Assembler
    {
        Variant assemble(Block block, int position, Metadata metadata);
    }

    VariantLayout(GroupColumnIO column, Function<ColumnIO, String> storedNames)
    {
        this.storedNames = storedNames;
        this.root = node(column);
        this.type = RowType.from(Stream.concat(root.type().getFields().stream(), Stream.of(RowType.field(METADATA, VARBINARY))).toList());
    }

    RowType physicalType()
    {
        return type;
    }

    Block assemble(RowBlock rows)
    {
        Block metadata = rows.getFieldBlocks().getLast();
        if (root.shredded().isEmpty()) {
            return VariantBlock.create(rows.getPositionCount(), metadata, rows.getFieldBlock(0), Optional.ofNullable(rows.getRawValueIsValid()));
        }
        BlockBuilder builder = VariantType.VARIANT.createBlockBuilder(null, rows.getPositionCount());
        for (int row = 0; row < rows.getPositionCount(); row++) {
            if (rows.isNull(row)) {
                builder.appendNull();
            }
            else {
                Optional<Variant> value = read(root, rows.getRow(row), Metadata.from(VARBINARY.getSlice(metadata, row)));
                VariantType.VARIANT.writeObject(builder, value.orElse(Variant.NULL_VALUE));
            }
        }
        return builder.build();
    }

    private static Optional<Variant> read(Node node, Block block, int position, Metadata metadata)
    {
        return block.isNull(position) ? Optional.empty() : read(node, node.type().getObject(block, position), metadata);
    }

    private static Optional<Variant> read(Node node, SqlRow row, Metadata metadata)
    {
        int index = row.getRawIndex();
        Block values = row.getRawFieldBlock(0);
        Optional<Variant> encoded = values.isNull(index) ? Optional.empty() : Optional.of(Variant.from(metadata, VARBINARY.getSlice(values, index)));
        if (node.shredded().isEmpty() || row.getRawFieldBlock(1).isNull(index)) {
            return encoded;
        }
        Variant shredded = node.shredded().get().assembler().assemble(row.getRawFieldBlock(1), index, metadata);
        if (encoded.isEmpty()) {
            return Optional.of(shredded);
        }
        Map<Slice, Variant> members = new HashMap<>();
        for (Variant part : List.of(encoded.get(), shredded)) {
            part.objectFields().forEach(member -> members.put(part.metadata().get(member.fieldId()), member.value()));
        }
        return Optional.of(Variant.ofObject(members));
    }

    private Node node(ColumnIO column)
    {
        Optional<Shredded> shredded = Optional.ofNullable(((GroupColumnIO) column).getChild(TYPED_VALUE)).map(this::shredded);
        List<RowType.Field> fields = new ArrayList<>(List.of(RowType.field(VALUE, VARBINARY)));
        shredded.ifPresent(typed -> fields.add(RowType.field(TYPED_VALUE, typed.type())));
        return new Node(RowType.from(fields), shredded);
    }

    private Shredded shredded(ColumnIO column)
    {
        if (column instanceof PrimitiveColumnIO primitive) {
            return scalar(primitive.getType().asPrimitiveType());
        }
        GroupColumnIO group = (GroupColumnIO) column;
        return group.getType().getLogicalTypeAnnotation() instanceof ListLogicalTypeAnnotation ? array(group) : object(group);
    }

    private Shredded array(GroupColumnIO column)
    {
        Node element = node(ParquetTypeUtils.getArrayElementColumn(column.getChild(0)));
        ArrayType arrayType = new ArrayType(element.type());
        return new Shredded(arrayType, (block, position, metadata) -> {
            Block elements = arrayType.getObject(block, position);
            return Variant.ofArray(IntStream.range(0, elements.getPositionCount())
                    .mapToObj(index -> read(element, elements, index, metadata).orElse(Variant.NULL_VALUE))
                    .toList());
        });
    }

    private Shredded object(GroupColumnIO column)
    {
        List<ColumnIO> children = ColumnBinder.children(column);
        List<Slice> names = children.stream().map(child -> utf8Slice(storedNames.apply(child))).toList();
        List<Node> nodes = children.stream().map(this::node).toList();
        RowType rowType = RowType.from(Streams.zip(children.stream(), nodes.stream(), (child, node) -> RowType.field(child.getName(), node.type())).toList());
        return new Shredded(rowType, (block, position, metadata) -> {
            SqlRow row = rowType.getObject(block, position);
            Map<Slice, Variant> members = new HashMap<>();
            for (int index = 0; index < nodes.size(); index++) {
                Slice name = names.get(index);
                read(nodes.get(index), row.getRawFieldBlock(index), row.getRawIndex(), metadata).ifPresent(value -> members.put(name, value));
            }
            return Variant.ofObject(members);
        });
    }

    private static Shredded scalar(PrimitiveType column)
    {
        LogicalTypeAnnotation annotation = column.getLogicalTypeAnnotation();
        return switch (annotation) {
            case null -> switch (column.getPrimitiveTypeName()) {
                case BOOLEAN -> new Shredded(BOOLEAN, (block, position, _) -> Variant.ofBoolean(BOOLEAN.getBoolean(block, position)));
                case INT32 -> integer(Integer.SIZE);
                case INT64 -> integer(Long.SIZE);
                case FLOAT -> new Shredded(REAL, (block, position, _) -> Variant.ofFloat(REAL.getFloat(block, position)));
                case DOUBLE -> new Shredded(DOUBLE, (block, position, _) -> Variant.ofDouble(DOUBLE.getDouble(block, position)));
                case BINARY -> new Shredded(VARBINARY, (block, position, _) -> Variant.ofBinary(VARBINARY.getSlice(block, position)));
                case INT96, FIXED_LEN_BYTE_ARRAY -> throw unsupported(column);
            };
            case IntLogicalTypeAnnotation integer -> integer(integer.getBitWidth());
            case StringLogicalTypeAnnotation _ -> new Shredded(VARCHAR, (block, position, _) -> Variant.ofString(VARCHAR.getSlice(block, position)));
            case DateLogicalTypeAnnotation _ -> new Shredded(DATE, (block, position, _) -> Variant.ofDate(DATE.getInt(block, position)));
            case DecimalLogicalTypeAnnotation decimal -> {
                DecimalType decimalType = DecimalType.createDecimalType(decimal.getPrecision(), decimal.getScale());
                yield new Shredded(decimalType, (block, position, _) -> Variant.ofDecimal(Decimals.readBigDecimal(decimalType, block, position)));
            }
            case TimestampLogicalTypeAnnotation timestamp -> new Shredded(TimestampType.TIMESTAMP_MICROS, (block, position, _) -> {
                long micros = TimestampType.TIMESTAMP_MICROS.getLong(block, position);
                return timestamp.isAdjustedToUTC() ? Variant.ofTimestampMicrosUtc(micros) : Variant.ofTimestampMicrosNtz(micros);
            });
            default -> throw unsupported(column);
        };
    }

    private static Shredded integer(int bits)
    {
        return new Shredded(BIGINT, (block, position, _) -> {
            long value = BIGINT.getLong(block, position);
            return switch (bits) {
                case Byte.SIZE -> Variant.ofByte((byte) value);
                case Short.SIZE -> Variant.ofShort((short) value);
                case Integer.SIZE -> Variant.ofInt((int) value);
                default -> Variant.ofLong(value);
            };
        });
    }

    private static TrinoException unsupported(PrimitiveType column)
    {
        return error(NOT_SUPPORTED, "A VARIANT shredded as '%s' is not supported. Leave the column out of the query", column);
    }
}
