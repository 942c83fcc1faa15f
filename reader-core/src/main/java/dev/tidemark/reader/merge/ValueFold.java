package dev.tidemark.reader.merge;

import dev.tidemark.reader.aggregate.Accumulator;
import dev.tidemark.reader.aggregate.ColumnAggregator;
import dev.tidemark.reader.keys.KeySlots;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.type.Type;

import java.util.Arrays;

import static io.trino.spi.type.TypeUtils.readNativeValue;
import static io.trino.spi.type.TypeUtils.writeNativeValue;

/**
 * Folds a column through an {@link Accumulator}, key after key and with one object for each value.
 * It serves the functions that {@link PickFold} and {@link SumFold} do not.
 */
record ValueFold(ColumnAggregator aggregator)
        implements ColumnFold
{
    private static final int STATE_STEP_BYTES = 16 * 1024;

    @Override
    public Block fold(Window window, int column, Steps steps)
    {
        Type type = window.columns().type(column);
        Block block = window.column(column);
        // A key's result, and the block that is built of the results
        window.reserve(2 * block.getSizeInBytes());
        int[] slots = window.slots();
        int[] keys = new int[steps.size()];
        Arrays.setAll(keys, step -> slots[steps.row(step)]);
        int[] order = new KeySlots(keys, window.keyCount()).order(step -> step, keys.length);

        Accumulator accumulator = aggregator.newAccumulator();
        BlockBuilder builder = type.createBlockBuilder(null, window.keyCount());
        long stateBytes = 0;
        int next = 0;
        for (int key = 0; key < window.keyCount(); key++) {
            for (; next < order.length && keys[order[next]] == key; next++) {
                Object input = readNativeValue(type, block, steps.row(order[next]));
                switch (steps.action(order[next])) {
                    case Steps.SET -> accumulator.set(input);
                    case Steps.ADD -> accumulator.add(input);
                    case Steps.ADD_OLDER -> accumulator.addOlder(input);
                    default -> accumulator.retract(input);
                }
                if (accumulator.retainedBytes() > stateBytes) {
                    long more = accumulator.retainedBytes() - stateBytes + STATE_STEP_BYTES;
                    window.reserve(more);
                    stateBytes += more;
                }
            }
            writeNativeValue(type, builder, accumulator.finish());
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
