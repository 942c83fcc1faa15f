package dev.tidemark.trino.handle;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.row.BucketFunction;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.Field;
import io.trino.spi.connector.ConnectorPartitioningHandle;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

import static java.util.Objects.requireNonNull;

/**
 * Rows spread over nodes as a table spreads them over its buckets. It is equal for tables whose buckets match, so Trino can join them bucket by bucket.
 *
 * @param function the value of {@code bucket-function.type}
 * @param keyTypes of the bucket key, which is the first of the partitioning's columns
 */
@Internal
public record BucketPartitioning(String function, List<Atomic> keyTypes, int bucketCount)
        implements ConnectorPartitioningHandle
{
    public BucketPartitioning
    {
        requireNonNull(function, "function is null");
        keyTypes = ImmutableList.copyOf(keyTypes);
    }

    public static BucketPartitioning of(TableSchema schema)
    {
        List<Atomic> types = schema.bucketKey().stream().map(field -> (Atomic) field.type().withNullable(true)).toList();
        return new BucketPartitioning(OptionKeys.BUCKET_FUNCTION_TYPE.get(schema), types, schema.bucketCount());
    }

    /**
     * Whether each of these buckets lies within one of another partitioning. Every function takes a remainder, so bucket 5 of 8 is within bucket 1 of 4.
     */
    public boolean refines(BucketPartitioning other)
    {
        return function.equals(other.function()) && keyTypes.equals(other.keyTypes()) && bucketCount % other.bucketCount() == 0;
    }

    public List<Field> keyFields()
    {
        return IntStream.range(0, keyTypes.size()).mapToObj(index -> new Field(index, "key" + index, keyTypes.get(index))).toList();
    }

    public BucketFunction bucketFunction()
    {
        return BucketFunction.of(keyFields(), new Options(Map.of(OptionKeys.BUCKET_FUNCTION_TYPE.key(), function)));
    }

    @Override
    public String toString()
    {
        return bucketCount + " buckets";
    }
}
