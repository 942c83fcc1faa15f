package dev.tidemark.ingest.value;

import dev.tidemark.Internal;
import dev.tidemark.format.type.DecimalValues;
import dev.tidemark.format.type.Instants;
import dev.tidemark.ingest.event.Json;
import io.airlift.slice.Slice;
import io.trino.spi.block.Block;
import io.trino.spi.block.SqlMap;
import io.trino.spi.block.SqlRow;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.CharType;
import io.trino.spi.type.DateType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RealType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarbinaryType;
import io.trino.spi.type.VarcharType;
import io.trino.spi.type.VariantType;
import io.trino.spi.variant.Variant;
import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

import static io.trino.spi.type.TypeUtils.readNativeValue;
import static java.util.Objects.requireNonNull;

/**
 * The way back from {@link Converters}: native values of stored types as plain values. A ROW becomes a map by member name.
 */
@Internal
public final class StoredValues
{
    private StoredValues() {}

    public static @Nullable Object read(Type type, Block block, int position)
    {
        return plain(type, readNativeValue(type, block, position));
    }

    public static @Nullable Object plain(Type type, @Nullable Object value)
    {
        if (value == null) {
            return null;
        }
        return switch (type) {
            case RealType _ -> Float.intBitsToFloat(((Long) value).intValue());
            case DecimalType decimal -> DecimalValues.of(decimal).decode(value);
            case VarcharType _, CharType _ -> ((Slice) value).toStringUtf8();
            case VarbinaryType _ -> ((Slice) value).getBytes();
            case DateType _ -> LocalDate.ofEpochDay((long) value);
            case TimeType _ -> Duration.ofNanos((long) value / 1_000);
            case TimestampType _ -> LocalDateTime.ofInstant(Instants.toInstant(type, value), ZoneOffset.UTC);
            case TimestampWithTimeZoneType _ -> Instants.toInstant(type, value);
            case VariantType _ -> ((Variant) value).toObject();
            case ArrayType array -> elements(array, (Block) value);
            case MapType map -> entries(map, (SqlMap) value);
            case RowType row -> members(row, (SqlRow) value);
            default -> value;
        };
    }

    /**
     * Text that is equal for equal plain values, also after their column has been widened.
     */
    public static String canonical(@Nullable Object plain)
    {
        return Json.write(plain instanceof BigDecimal number ? number.stripTrailingZeros() : plain);
    }

    private static List<@Nullable Object> elements(ArrayType type, Block block)
    {
        List<@Nullable Object> elements = new ArrayList<>();
        for (int position = 0; position < block.getPositionCount(); position++) {
            elements.add(read(type.getElementType(), block, position));
        }
        return elements;
    }

    // Sorted, so that equal maps print alike
    private static Map<String, @Nullable Object> entries(MapType type, SqlMap map)
    {
        Map<String, @Nullable Object> entries = new TreeMap<>();
        for (int position = map.getRawOffset(); position < map.getRawOffset() + map.getSize(); position++) {
            Object key = requireNonNull(read(type.getKeyType(), map.getRawKeyBlock(), position), "key is null");
            entries.put(Json.spell(key), read(type.getValueType(), map.getRawValueBlock(), position));
        }
        return entries;
    }

    private static Map<String, @Nullable Object> members(RowType type, SqlRow row)
    {
        Map<String, @Nullable Object> members = new LinkedHashMap<>();
        for (int member = 0; member < row.getFieldCount(); member++) {
            RowType.Field field = type.getFields().get(member);
            members.put(field.getName().orElseThrow(), read(field.getType(), row.getRawFieldBlock(member), row.getRawIndex()));
        }
        return members;
    }
}
