package dev.tidemark.reader.aggregate;

import dev.tidemark.format.schema.OptionKeys;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.type.ArrayType;
import org.jspecify.annotations.Nullable;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

import static dev.tidemark.reader.aggregate.Containers.array;
import static dev.tidemark.reader.aggregate.Containers.elements;

final class Collect
        implements Fold.Retractable
{
    private final ArrayType type;
    private final boolean distinct;

    Collect(Declaration declaration)
    {
        if (!(declaration.field().type().storedType() instanceof ArrayType arrayType)) {
            throw declaration.invalid("an ARRAY");
        }
        this.type = arrayType;
        this.distinct = declaration.get(OptionKeys.FIELD_DISTINCT);
    }

    @Override
    public @Nullable Object add(@Nullable Object state, @Nullable Object input)
    {
        if (distinct && (state != null || input != null)) {
            Set<@Nullable Object> union = new LinkedHashSet<>(elements(type, state));
            union.addAll(elements(type, input));
            return array(type, union);
        }
        if (!(state instanceof Block left) || !(input instanceof Block right)) {
            return state == null ? input : state;
        }
        BlockBuilder builder = type.getElementType().createBlockBuilder(null, left.getPositionCount() + right.getPositionCount());
        builder.appendBlockRange(left, 0, left.getPositionCount());
        builder.appendBlockRange(right, 0, right.getPositionCount());
        return builder.build();
    }

    @Override
    public @Nullable Object addOlder(@Nullable Object state, @Nullable Object input)
    {
        return add(state, input);
    }

    @Override
    public @Nullable Object retract(@Nullable Object state, @Nullable Object input)
    {
        if (state == null || input == null) {
            return state;
        }
        List<@Nullable Object> remaining = elements(type, state);
        elements(type, input).forEach(remaining::remove);
        return array(type, remaining);
    }
}
