package dev.tidemark.format.row;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Api;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.DecimalValues;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import io.airlift.slice.Slice;
import io.trino.spi.TrinoException;
import io.trino.spi.block.Block;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeUtils;
import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_DEFINITION;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_MILLISECOND;

/**
 * Picks the bucket of a row in a table with a fixed number of buckets. Safe for use by several threads.
 */
@Api
public final class BucketFunction
{
    private final Kind kind;
    private final List<Field> key;

    private BucketFunction(Kind kind, List<Field> key)
    {
        this.kind = kind;
        this.key = key;
    }

    public static BucketFunction of(TableSchema schema)
    {
        return of(schema.bucketKey(), schema.options());
    }

    public static BucketFunction of(List<Field> key, Options options)
    {
        Kind kind = OptionKeys.BUCKET_FUNCTION_TYPE.get(options, Kind.class);
        if (kind == Kind.MOD && (key.size() != 1 || !isOneOf(key.getFirst(), TypeKind.INT, TypeKind.BIGINT))) {
            throw new TrinoException(PAIMON_INVALID_DEFINITION, "'bucket-function.type' = 'mod' needs a bucket key of one INT or BIGINT column");
        }
        if (kind == Kind.HIVE && key.stream().anyMatch(field -> isOneOf(field, TypeKind.TIMESTAMP, TypeKind.TIMESTAMP_LTZ))) {
            throw new TrinoException(PAIMON_INVALID_DEFINITION, "'bucket-function.type' = 'hive' cannot hash a timestamp");
        }
        return new BucketFunction(kind, ImmutableList.copyOf(key));
    }

    /**
     * @param values native values of the bucket key
     */
    public int bucket(List<? extends @Nullable Object> values, int bucketCount)
    {
        return switch (kind) {
            case DEFAULT -> Math.abs(BinaryRow.of(key, values).hash() % bucketCount);
            case MOD -> Math.floorMod(values.getFirst() instanceof Long value ? value : 0, bucketCount);
            case HIVE -> {
                int hash = 0;
                for (int field = 0; field < key.size(); field++) {
                    Object value = values.get(field);
                    hash = 31 * hash + (value == null ? 0 : hiveHash((Atomic) key.get(field).type(), value));
                }
                yield (hash & Integer.MAX_VALUE) % bucketCount;
            }
        };
    }

    /**
     * @param columns the columns of the bucket key
     */
    public int[] buckets(Block[] columns, int positionCount, int bucketCount)
    {
        int[] buckets = new int[positionCount];
        if (bucketCount == 1) {
            return buckets;
        }
        if (kind == Kind.DEFAULT) {
            BinaryRowWriter writer = new BinaryRowWriter(key);
            for (int position = 0; position < positionCount; position++) {
                buckets[position] = Math.abs(writer.hash(columns, position) % bucketCount);
            }
            return buckets;
        }
        List<Type> types = key.stream().map(field -> field.type().storedType()).toList();
        List<@Nullable Object> values = new ArrayList<>(Collections.nCopies(key.size(), null));
        for (int position = 0; position < positionCount; position++) {
            for (int field = 0; field < columns.length; field++) {
                values.set(field, TypeUtils.readNativeValue(types.get(field), columns[field], position));
            }
            buckets[position] = bucket(values, bucketCount);
        }
        return buckets;
    }

    private static int hiveHash(Atomic type, Object value)
    {
        return switch (type.kind()) {
            case BOOLEAN -> (Boolean) value ? 1 : 0;
            case TINYINT, SMALLINT, INT, DATE -> ((Long) value).intValue();
            case TIME -> (int) ((Long) value / PICOSECONDS_PER_MILLISECOND);
            case BIGINT -> value.hashCode();
            // Adding zero turns -0.0 into 0.0
            case FLOAT -> Float.hashCode(Float.intBitsToFloat(((Long) value).intValue()) + 0.0f);
            case DOUBLE -> Double.hashCode((Double) value + 0.0);
            case CHAR, VARCHAR, BINARY, VARBINARY -> {
                int hash = 0;
                for (byte item : ((Slice) value).getBytes()) {
                    hash = 31 * hash + item;
                }
                yield hash;
            }
            case DECIMAL -> {
                BigDecimal stripped = DecimalValues.of(type).decode(value).stripTrailingZeros();
                yield stripped.setScale(Math.max(stripped.scale(), 0)).hashCode();
            }
            case TIMESTAMP, TIMESTAMP_LTZ, VARIANT -> throw new IllegalArgumentException("No Hive hash for " + type);
        };
    }

    private static boolean isOneOf(Field field, TypeKind first, TypeKind second)
    {
        return field.type() instanceof Atomic atomic && (atomic.kind() == first || atomic.kind() == second);
    }

    private enum Kind
    {
        DEFAULT,
        MOD,
        HIVE,
    }
}
