package dev.tidemark.writer.file;

import dev.tidemark.Internal;
import dev.tidemark.format.type.Field;
import io.trino.spi.Page;

import java.lang.invoke.MethodHandle;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

import static com.google.common.base.Throwables.throwIfUnchecked;
import static dev.tidemark.format.type.TrinoTypes.TYPE_OPERATORS;
import static io.trino.spi.function.InvocationConvention.InvocationArgumentConvention.BLOCK_POSITION;
import static io.trino.spi.function.InvocationConvention.InvocationReturnConvention.FAIL_ON_NULL;
import static io.trino.spi.function.InvocationConvention.simpleConvention;

/**
 * Tells whether two rows have the same values, nulls included.
 */
@Internal
public final class RowComparison
{
    private final Map<Integer, MethodHandle> operators = new LinkedHashMap<>();

    public RowComparison(List<Field> channels, Predicate<Field> compared)
    {
        for (int channel = 0; channel < channels.size(); channel++) {
            if (compared.test(channels.get(channel))) {
                operators.put(channel, TYPE_OPERATORS.getIdenticalOperator(
                        channels.get(channel).type().storedType(), simpleConvention(FAIL_ON_NULL, BLOCK_POSITION, BLOCK_POSITION)));
            }
        }
    }

    public boolean identical(Page left, int leftPosition, Page right, int rightPosition)
    {
        try {
            for (Map.Entry<Integer, MethodHandle> column : operators.entrySet()) {
                if (!(boolean) column.getValue().invokeExact(left.getBlock(column.getKey()), leftPosition, right.getBlock(column.getKey()), rightPosition)) {
                    return false;
                }
            }
            return true;
        }
        catch (Throwable e) {
            throwIfUnchecked(e);
            throw new IllegalStateException(e);
        }
    }
}
