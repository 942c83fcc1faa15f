package dev.tidemark.reader.aggregate;

import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.SqlMap;
import io.trino.spi.block.SqlRow;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;

import static io.trino.spi.block.MapValueBuilder.buildMapValue;
import static io.trino.spi.block.RowValueBuilder.buildRowValue;
import static io.trino.spi.type.TypeUtils.readNativeValue;
import static io.trino.spi.type.TypeUtils.writeNativeValue;

/**
 * Converts native arrays, maps and rows to Java collections that compare by content, at every depth, and back.
 */
final class Containers
{
    // An entry of a linked hash table, with its slot
    private static final int ENTRY_BYTES = 64;
    private static final int OBJECT_BYTES = 40;

    private Containers() {}

    /**
     * About what a value takes as an entry of a collection. Text stays in its block, and an inner array or map counts as having one item.
     */
    static long entryBytes(Type type)
    {
        return ENTRY_BYTES + objectBytes(type);
    }

    private static long objectBytes(Type type)
    {
        return OBJECT_BYTES + type.getTypeParameters().stream().mapToLong(Containers::objectBytes).sum();
    }

    /**
     * Moves or adds some entries to the front of a map, in their order.
     */
    static <K extends @Nullable Object, V extends @Nullable Object> void putFirst(SequencedMap<K, V> map, SequencedMap<K, V> first)
    {
        first.reversed().forEach(map::putFirst);
    }

    /**
     * The elements, in a list that the caller may change. A null array has none.
     */
    static List<@Nullable Object> elements(ArrayType type, @Nullable Object array)
    {
        List<@Nullable Object> elements = new ArrayList<>();
        if (array instanceof Block block) {
            for (int position = 0; position < block.getPositionCount(); position++) {
                elements.add(read(type.getElementType(), block, position));
            }
        }
        return elements;
    }

    /**
     * The entries, in a map that the caller may change.
     */
    static SequencedMap<@Nullable Object, @Nullable Object> entries(MapType type, Object value)
    {
        SqlMap map = (SqlMap) value;
        SequencedMap<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
        for (int index = 0; index < map.getSize(); index++) {
            int position = map.getRawOffset() + index;
            entries.put(read(type.getKeyType(), map.getRawKeyBlock(), position), read(type.getValueType(), map.getRawValueBlock(), position));
        }
        return entries;
    }

    static Block array(ArrayType type, Collection<?> elements)
    {
        BlockBuilder builder = type.getElementType().createBlockBuilder(null, elements.size());
        for (Object element : elements) {
            write(type.getElementType(), builder, element);
        }
        return builder.build();
    }

    static SqlMap map(MapType type, Map<?, ?> entries)
    {
        return buildMapValue(type, entries.size(), (keys, values) -> entries.forEach((key, value) -> {
            write(type.getKeyType(), keys, key);
            write(type.getValueType(), values, value);
        }));
    }

    private static @Nullable Object read(Type type, Block block, int position)
    {
        Object value = readNativeValue(type, block, position);
        if (value == null) {
            return null;
        }
        return switch (type) {
            case ArrayType arrayType -> elements(arrayType, value);
            case MapType mapType -> entries(mapType, value);
            case RowType rowType -> members(rowType, (SqlRow) value);
            default -> value;
        };
    }

    private static List<@Nullable Object> members(RowType type, SqlRow row)
    {
        List<@Nullable Object> members = new ArrayList<>(row.getFieldCount());
        for (int member = 0; member < row.getFieldCount(); member++) {
            members.add(read(type.getFields().get(member).getType(), row.getRawFieldBlock(member), row.getRawIndex()));
        }
        return members;
    }

    private static void write(Type type, BlockBuilder builder, @Nullable Object value)
    {
        if (value == null) {
            builder.appendNull();
            return;
        }
        writeNativeValue(type, builder, switch (type) {
            case ArrayType arrayType -> array(arrayType, (List<?>) value);
            case MapType mapType -> map(mapType, (Map<?, ?>) value);
            case RowType rowType -> row(rowType, (List<?>) value);
            default -> value;
        });
    }

    private static SqlRow row(RowType type, List<?> members)
    {
        return buildRowValue(type, builders -> {
            for (int member = 0; member < members.size(); member++) {
                write(type.getFields().get(member).getType(), builders.get(member), members.get(member));
            }
        });
    }
}
