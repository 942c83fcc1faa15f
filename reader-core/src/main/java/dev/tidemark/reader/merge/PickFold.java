package dev.tidemark.reader.merge;

import dev.tidemark.format.type.Field;
import dev.tidemark.reader.aggregate.AggregateFunction;
import dev.tidemark.reader.keys.Blocks;
import dev.tidemark.reader.keys.Keys;
import io.trino.spi.block.Block;
import io.trino.spi.type.FixedWidthType;
import org.jspecify.annotations.Nullable;

import java.util.Optional;

import static dev.tidemark.reader.merge.Window.NO_ROW;
import static java.lang.Math.max;

/**
 * Folds a column under a function whose result is one of its inputs, such as {@code max} or {@code last_value}. For each key it keeps the number
 * of the winning row, and copies values only once, at the end.
 */
final class PickFold
        implements ColumnFold
{
    // Null for a column of a sequence group that has no function: only newer records touch it
    private final @Nullable AggregateFunction rule;
    private final Field field;
    private final boolean ignoreRetract;

    PickFold(@Nullable AggregateFunction rule, Field field, boolean ignoreRetract)
    {
        this.rule = rule;
        this.field = field;
        this.ignoreRetract = ignoreRetract;
    }

    @Override
    public Block fold(Window window, int column, Steps steps)
    {
        // A rule that takes a null like any other value need not look at the values
        long[] validity = skipsNulls() ? Blocks.validity(window.column(column)) : null;
        Keys values = compares() ? Keys.of(window.columns().type(column), window.column(column)) : null;
        int[] slots = window.slots();
        int[] winners = window.noRows();
        boolean[] started = new boolean[winners.length];
        for (int step = 0; step < steps.size(); step++) {
            int row = steps.row(step);
            int slot = slots[row];
            int input = Blocks.isValid(validity, row) ? row : NO_ROW;
            byte action = steps.action(step);
            winners[slot] = switch (action) {
                case Steps.SET -> input;
                case Steps.ADD -> add(winners[slot], input, values, started, slot);
                case Steps.ADD_OLDER -> add(input, winners[slot], values, started, slot);
                default -> retract(winners[slot], input, action);
            };
        }
        Block picked = window.gather(column, winners);
        // Trino's operators are slower on numbers behind ids
        return window.columns().type(column) instanceof FixedWidthType ? Blocks.flat(picked) : picked;
    }

    @Override
    public Optional<Block> foldLayers(Window window, int column)
    {
        return compares() ? Optional.empty() : Optional.of(Overlay.of(window, column, !takesFirst(), skipsNulls()));
    }

    private boolean compares()
    {
        return rule == AggregateFunction.MIN || rule == AggregateFunction.MAX;
    }

    private boolean takesFirst()
    {
        return rule == AggregateFunction.FIRST_VALUE || rule == AggregateFunction.FIRST_NON_NULL_VALUE;
    }

    private int add(int state, int input, @Nullable Keys values, boolean[] started, int slot)
    {
        if (values != null) {
            if (state == NO_ROW || input == NO_ROW) {
                return max(state, input);
            }
            return (values.compare(state, values, input) < 0) == (rule == AggregateFunction.MAX) ? input : state;
        }
        if (input == NO_ROW && skipsNulls()) {
            return state;
        }
        if (takesFirst()) {
            boolean first = !started[slot];
            started[slot] = true;
            return first ? input : state;
        }
        return input;
    }

    private int retract(int state, int input, byte action)
    {
        if (ignoreRetract) {
            return state;
        }
        return switch (rule) {
            case null -> action == Steps.RETRACT ? NO_ROW : state;
            case LAST_VALUE -> NO_ROW;
            case LAST_NON_NULL_VALUE -> input == NO_ROW ? state : NO_ROW;
            default -> throw rule.cannotRetract(field);
        };
    }

    @Override
    public boolean keepsOnlyValue()
    {
        return true;
    }

    @Override
    public boolean skipsNulls()
    {
        return rule != AggregateFunction.LAST_VALUE && rule != AggregateFunction.FIRST_VALUE && rule != null;
    }
}
