package dev.tidemark.reader.merge;

import dev.tidemark.format.schema.Options;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.aggregate.AggregateFunction;
import dev.tidemark.reader.aggregate.ColumnAggregator;
import io.trino.spi.block.Block;

import java.util.Optional;

/**
 * Folds one column of a window into one value a key.
 */
interface ColumnFold
{
    static ColumnFold of(String function, Field field, Options options, boolean ignoreRetract)
    {
        AggregateFunction known = AggregateFunction.named(function).orElse(null);
        if (known != null && known.picks()) {
            return new PickFold(known, field, ignoreRetract);
        }
        if (known == AggregateFunction.SUM && SumFold.supports(field.type().storedType())) {
            return new SumFold(field, ignoreRetract);
        }
        return new ValueFold(ColumnAggregator.of(function, field, options));
    }

    Block fold(Window window, int column, Steps steps);

    /**
     * The same result for a window that {@link RecordsByAge#isLayered is layered}, if the fold has a faster way for that.
     */
    default Optional<Block> foldLayers(Window window, int column)
    {
        return Optional.empty();
    }

    /**
     * Whether adding a value to the empty state gives that value.
     */
    boolean keepsOnlyValue();

    /**
     * Whether adding a null changes nothing.
     */
    boolean skipsNulls();
}
