package dev.tidemark.reader.history;

import com.google.common.base.Throwables;
import com.google.common.primitives.Ints;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.keys.ExactValues;
import io.airlift.slice.XxHash64;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.type.Type;

import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;

import static dev.tidemark.format.type.TrinoTypes.TYPE_OPERATORS;
import static io.trino.spi.function.InvocationConvention.InvocationArgumentConvention.BLOCK_POSITION;
import static io.trino.spi.function.InvocationConvention.InvocationArgumentConvention.BLOCK_POSITION_NOT_NULL;
import static io.trino.spi.function.InvocationConvention.InvocationReturnConvention.FAIL_ON_NULL;
import static io.trino.spi.function.InvocationConvention.simpleConvention;

/**
 * The columns in which rows of several states are compared, as SQL's {@code IS DISTINCT FROM} does. A row of an append table is its own key.
 */
final class RowShape
{
    private final List<Field> columns;
    private final int[] keyChannels;
    private final int[] valueChannels;
    private final MethodHandle[] hashes;
    private final MethodHandle[] identicals;
    private final boolean exact;

    RowShape(TableSchema schema)
    {
        this(schema, false);
    }

    RowShape(TableSchema schema, boolean exact)
    {
        this(ReadSupport.readableColumns(schema), column -> !schema.hasPrimaryKey() || schema.primaryKeys().contains(column.name()), exact);
    }

    /**
     * @param exact whether values are compared as {@link ExactValues} instead
     */
    RowShape(List<Field> columns, Predicate<Field> isKey, boolean exact)
    {
        this.columns = columns;
        this.exact = exact;
        keyChannels = IntStream.range(0, columns.size()).filter(channel -> isKey.test(columns.get(channel))).toArray();
        valueChannels = IntStream.range(0, columns.size()).filter(channel -> !Ints.contains(keyChannels, channel)).toArray();
        List<Type> types = columns.stream().map(column -> column.type().storedType()).toList();
        hashes = types.stream()
                .map(type -> TYPE_OPERATORS.getXxHash64Operator(type, simpleConvention(FAIL_ON_NULL, BLOCK_POSITION_NOT_NULL)))
                .toArray(MethodHandle[]::new);
        identicals = types.stream()
                .map(type -> TYPE_OPERATORS.getIdenticalOperator(type, simpleConvention(FAIL_ON_NULL, BLOCK_POSITION, BLOCK_POSITION)))
                .toArray(MethodHandle[]::new);
    }

    List<Field> columns()
    {
        return columns;
    }

    int[] valueChannels()
    {
        return valueChannels;
    }

    boolean isKey(Field column)
    {
        return Arrays.stream(keyChannels).anyMatch(channel -> columns.get(channel).id() == column.id());
    }

    long keyHash(Page page, int position)
    {
        long hash = 0;
        try {
            for (int channel : keyChannels) {
                Block block = page.getBlock(channel);
                hash = XxHash64.hash(hash + (block.isNull(position) ? 0 : (long) hashes[channel].invokeExact(block, position)));
            }
        }
        catch (Throwable e) {
            throw unchecked(e);
        }
        return hash;
    }

    boolean sameKey(Page left, int leftPosition, Page right, int rightPosition)
    {
        return identical(keyChannels, left, leftPosition, right, rightPosition);
    }

    boolean sameValues(Page left, int leftPosition, Page right, int rightPosition)
    {
        return identical(valueChannels, left, leftPosition, right, rightPosition);
    }

    private boolean identical(int[] channels, Page left, int leftPosition, Page right, int rightPosition)
    {
        for (int channel : channels) {
            if (!same(channel, left, leftPosition, right, rightPosition)) {
                return false;
            }
        }
        return true;
    }

    boolean same(int channel, Page left, int leftPosition, Page right, int rightPosition)
    {
        if (exact) {
            return ExactValues.same(left.getBlock(channel), leftPosition, right.getBlock(channel), rightPosition);
        }
        try {
            return (boolean) identicals[channel].invokeExact(left.getBlock(channel), leftPosition, right.getBlock(channel), rightPosition);
        }
        catch (Throwable e) {
            throw unchecked(e);
        }
    }

    private static RuntimeException unchecked(Throwable failure)
    {
        Throwables.throwIfUnchecked(failure);
        return new RuntimeException(failure);
    }
}
