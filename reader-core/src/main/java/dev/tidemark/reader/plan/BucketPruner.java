package dev.tidemark.reader.plan;

import com.google.common.collect.Lists;
import dev.tidemark.format.Table;
import dev.tidemark.format.row.BucketFunction;
import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.ValueSet;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * Rules out the buckets that no key of a filter hashes to. Partitions can have different numbers of buckets, so the number
 * comes from each file and never from the option.
 */
final class BucketPruner
{
    private static final int MAX_KEYS = 10_000;

    private final BucketFunction function;
    private final List<List<Object>> keys;
    private final Map<Integer, Set<Integer>> bucketsByCount = new HashMap<>();

    BucketPruner(TableSchema schema, List<List<Object>> keys)
    {
        this.function = BucketFunction.of(schema);
        this.keys = keys;
    }

    /**
     * The values of the whole bucket key that a filter allows, if it lists them and they tell the bucket.
     */
    static Optional<List<List<Object>>> keys(Table table, TableSchema schema, Map<Integer, Domain> domains)
    {
        List<Field> bucketKey = schema.bucketKey();
        if (schema.bucketMode() == BucketMode.UNAWARE || schema.bucketMode() == BucketMode.CROSS_PARTITION || bucketKey.isEmpty()) {
            return Optional.empty();
        }
        List<List<Object>> valuesByColumn = new ArrayList<>();
        long combinations = 1;
        for (Field field : bucketKey) {
            Domain domain = domains.get(field.id());
            if (domain == null || domain.isNullAllowed() || !hasOneFormPerValue(field)) {
                return Optional.empty();
            }
            ValueSet valueSet = domain.getValues();
            Optional<Collection<Object>> values = valueSet.isDiscreteSet() ? Optional.of(valueSet.getDiscreteSet()) : valueSet.tryExpandRanges(MAX_KEYS);
            combinations *= values.map(Collection::size).orElse(MAX_KEYS + 1);
            if (combinations > MAX_KEYS) {
                return Optional.empty();
            }
            valuesByColumn.add(List.copyOf(values.orElseThrow()));
        }
        if (!schema.hasPrimaryKey() && wasRetyped(table, schema, bucketKey)) {
            return Optional.empty();
        }
        return Optional.of(Lists.cartesianProduct(valuesByColumn));
    }

    /**
     * False for floating-point numbers, whose two zeros are equal in a filter but are different keys.
     */
    static boolean hasOneFormPerValue(Field field)
    {
        return field.type() instanceof Atomic atomic && atomic.kind() != TypeKind.FLOAT && atomic.kind() != TypeKind.DOUBLE;
    }

    boolean mayMatch(int bucket, int totalBuckets)
    {
        return totalBuckets <= 0 || bucketsByCount
                .computeIfAbsent(totalBuckets, count -> keys.stream().map(key -> function.bucket(key, count)).collect(toImmutableSet()))
                .contains(bucket);
    }

    // The bucket key of an append table may change its type, and rows stay where their old form hashed to, also through compactions
    private static boolean wasRetyped(Table table, TableSchema schema, List<Field> bucketKey)
    {
        List<DataType> types = Lists.transform(bucketKey, Field::type);
        return LongStream.range(0, schema.id()).anyMatch(id -> !Lists.transform(table.schemas().get(id).bucketKey(), Field::type).equals(types));
    }
}
