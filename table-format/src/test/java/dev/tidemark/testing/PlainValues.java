package dev.tidemark.testing;

import dev.tidemark.format.type.Field;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.SqlMap;
import io.trino.spi.block.SqlRow;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.BigintType;
import io.trino.spi.type.CharType;
import io.trino.spi.type.DateType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.DoubleType;
import io.trino.spi.type.Int128;
import io.trino.spi.type.IntegerType;
import io.trino.spi.type.LongTimestamp;
import io.trino.spi.type.LongTimestampWithTimeZone;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RealType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.SmallintType;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.TinyintType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;
import io.trino.spi.type.VariantType;
import io.trino.spi.variant.Variant;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import static io.trino.spi.block.MapValueBuilder.buildMapValue;
import static io.trino.spi.block.RowValueBuilder.buildRowValue;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.DateTimeEncoding.unpackMillisUtc;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TypeUtils.readNativeValue;
import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static java.time.ZoneOffset.UTC;

/**
 * Converts between Trino's blocks and the plain values in which tests compare readers: {@code Boolean}, {@code Long} for every integer,
 * {@code Float}, {@code Double}, {@code BigDecimal}, {@code String}, {@code Slice} for bytes, {@code LocalDate}, {@code LocalTime},
 * {@code LocalDateTime}, {@code Instant}, {@code List} for arrays and rows, and {@code Map}. A variant is the plain value that it holds.
 */
public final class PlainValues
{
    private PlainValues() {}

    public static List<Type> types(List<Field> columns)
    {
        return columns.stream().map(column -> column.type().storedType()).toList();
    }

    public static Page page(List<Type> types, List<List<Object>> rows)
    {
        Block[] blocks = new Block[types.size()];
        for (int channel = 0; channel < blocks.length; channel++) {
            int column = channel;
            blocks[channel] = block(types.get(channel), rows.stream().map(row -> row.get(column)).toList());
        }
        return new Page(rows.size(), blocks);
    }

    public static List<List<Object>> rows(List<Type> types, Page page)
    {
        List<List<Object>> rows = new ArrayList<>();
        for (int position = 0; position < page.getPositionCount(); position++) {
            List<Object> row = new ArrayList<>();
            for (int channel = 0; channel < types.size(); channel++) {
                row.add(read(types.get(channel), page.getBlock(channel), position));
            }
            rows.add(row);
        }
        return rows;
    }

    public static Block block(Type type, List<?> values)
    {
        BlockBuilder builder = type.createBlockBuilder(null, values.size());
        values.forEach(value -> writeNativeValue(type, builder, toNative(type, value)));
        return builder.build();
    }

    public static Object read(Type type, Block block, int position)
    {
        return fromNative(type, readNativeValue(type, block, position));
    }

    public static Object fromNative(Type type, Object value)
    {
        if (value == null) {
            return null;
        }
        return switch (type) {
            case RealType _ -> Float.intBitsToFloat(((Long) value).intValue());
            case DecimalType decimal -> value instanceof Int128 wide
                    ? new BigDecimal(wide.toBigInteger(), decimal.getScale())
                    : BigDecimal.valueOf((long) value, decimal.getScale());
            case VarcharType _, CharType _ -> ((Slice) value).toStringUtf8();
            case DateType _ -> LocalDate.ofEpochDay((long) value);
            case TimeType _ -> LocalTime.ofNanoOfDay((long) value / 1_000);
            case TimestampType _ -> LocalDateTime.ofInstant(value instanceof LongTimestamp wide
                    ? ofMicros(wide.getEpochMicros()).plusNanos(wide.getPicosOfMicro() / 1_000)
                    : ofMicros((long) value), UTC);
            case TimestampWithTimeZoneType _ -> value instanceof LongTimestampWithTimeZone wide
                    ? Instant.ofEpochMilli(wide.getEpochMillis()).plusNanos(wide.getPicosOfMilli() / 1_000)
                    : Instant.ofEpochMilli(unpackMillisUtc((long) value));
            case VariantType _ -> ((Variant) value).toObject();
            case ArrayType array -> {
                Block block = (Block) value;
                List<Object> elements = new ArrayList<>();
                for (int position = 0; position < block.getPositionCount(); position++) {
                    elements.add(read(array.getElementType(), block, position));
                }
                yield elements;
            }
            case MapType mapType -> {
                SqlMap map = (SqlMap) value;
                Map<Object, Object> entries = new LinkedHashMap<>();
                for (int position = map.getRawOffset(); position < map.getRawOffset() + map.getSize(); position++) {
                    entries.put(read(mapType.getKeyType(), map.getRawKeyBlock(), position), read(mapType.getValueType(), map.getRawValueBlock(), position));
                }
                yield entries;
            }
            case RowType rowType -> {
                SqlRow row = (SqlRow) value;
                List<Object> members = new ArrayList<>();
                for (int member = 0; member < row.getFieldCount(); member++) {
                    members.add(read(rowType.getFields().get(member).getType(), row.getRawFieldBlock(member), row.getRawIndex()));
                }
                yield members;
            }
            default -> value;
        };
    }

    public static Object toNative(Type type, Object value)
    {
        if (value == null) {
            return null;
        }
        return switch (type) {
            case TinyintType _, SmallintType _, IntegerType _, BigintType _ -> ((Number) value).longValue();
            case RealType _ -> (long) Float.floatToRawIntBits(((Number) value).floatValue());
            case DoubleType _ -> ((Number) value).doubleValue();
            case DecimalType decimal -> {
                BigDecimal scaled = new BigDecimal(value.toString()).setScale(decimal.getScale());
                yield decimal.isShort() ? (Object) scaled.unscaledValue().longValueExact() : Int128.valueOf(scaled.unscaledValue());
            }
            case VarcharType _, CharType _ -> Slices.utf8Slice((String) value);
            case DateType _ -> ((LocalDate) value).toEpochDay();
            case TimeType _ -> ((LocalTime) value).toNanoOfDay() * 1_000;
            case TimestampType timestamp -> {
                Instant instant = ((LocalDateTime) value).toInstant(UTC);
                long micros = instant.getEpochSecond() * 1_000_000 + instant.getNano() / 1_000;
                yield timestamp.isShort() ? (Object) micros : new LongTimestamp(micros, instant.getNano() % 1_000 * 1_000);
            }
            case TimestampWithTimeZoneType timestamp -> {
                Instant instant = (Instant) value;
                yield timestamp.isShort()
                        ? (Object) packDateTimeWithZone(instant.toEpochMilli(), UTC_KEY)
                        : LongTimestampWithTimeZone.fromEpochMillisAndFraction(instant.toEpochMilli(), instant.getNano() % 1_000_000 * 1_000, UTC_KEY);
            }
            case VariantType _ -> Variant.fromObject(value);
            case ArrayType array -> block(array.getElementType(), (List<?>) value);
            case MapType map -> buildMapValue(map, 1, (keys, values) -> ((Map<?, ?>) value).forEach((key, item) -> {
                writeNativeValue(map.getKeyType(), keys, toNative(map.getKeyType(), key));
                writeNativeValue(map.getValueType(), values, toNative(map.getValueType(), item));
            }));
            case RowType row -> buildRowValue(row, builders -> {
                for (int member = 0; member < builders.size(); member++) {
                    Type memberType = row.getFields().get(member).getType();
                    writeNativeValue(memberType, builders.get(member), toNative(memberType, ((List<?>) value).get(member)));
                }
            });
            default -> value;
        };
    }

    private static Instant ofMicros(long micros)
    {
        return Instant.ofEpochSecond(Math.floorDiv(micros, 1_000_000), Math.floorMod(micros, 1_000_000) * 1_000L);
    }
}
