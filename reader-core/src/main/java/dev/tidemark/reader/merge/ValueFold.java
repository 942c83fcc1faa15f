package dev.tidemark.reader.merge;

import dev.tidemark.reader.aggregate.Aggregator;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import static io.trino.spi.type.TypeUtils.readNativeValue;
import static io.trino.spi.type.TypeUtils.writeNativeValue;

/**
 * Folds a column through an {@link Aggregator}, with one object for each value. It serves the functions that {@link PickFold} and {@link SumFold} do not.
 */
record ValueFold(Aggregator aggregator)
        implements ColumnFold
{
    @Override
    public Block fold(Window window, int column, Steps steps)
    {
        Type type = window.columns().type(column);
        Block block = window.column(column);
        // The states, and the block that is built of them
        window.reserve(2 * block.getSizeInBytes());
        int[] slots = window.slots();
        @Nullable Object[] states = new Object[window.keyCount()];
        for (int step = 0; step < steps.size(); step++) {
            int slot = slots[steps.row(step)];
            Object input = readNativeValue(type, block, steps.row(step));
            states[slot] = switch (steps.action(step)) {
                case Steps.SET -> input;
                case Steps.ADD -> aggregator.aggregate(states[slot], input);
                case Steps.ADD_OLDER -> aggregator.aggregateOlder(states[slot], input);
                default -> aggregator.retract(states[slot], input);
            };
        }
        BlockBuilder builder = type.createBlockBuilder(null, states.length);
        for (Object state : states) {
            writeNativeValue(type, builder, state);
        }
        return builder.build();
    }

    @Override
    public boolean keepsOnlyValue()
    {
        return false;
    }

    @Override
    public boolean skipsNulls()
    {
        return false;
    }
}
