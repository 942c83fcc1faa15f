package dev.tidemark.reader.merge;

import dev.tidemark.format.schema.Options;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.aggregate.Aggregators;
import io.trino.spi.block.Block;

import java.util.Optional;

/**
 * Folds one column of a window into one value a key.
 */
interface ColumnFold
{
    static ColumnFold of(String function, Field field, Options options, boolean ignoreRetract)
    {
        Optional<PickFold.Rule> rule = PickFold.Rule.named(function);
        if (rule.isPresent()) {
            return new PickFold(rule.get(), field, ignoreRetract);
        }
        if (function.equals("sum") && SumFold.supports(field.type().storedType())) {
            return new SumFold(field, ignoreRetract);
        }
        return new ValueFold(Aggregators.create(function, field, options));
    }

    Block fold(Window window, int column, Steps steps);

    /**
     * Whether adding a value to the empty state gives that value.
     */
    boolean keepsOnlyValue();

    /**
     * Whether adding a null changes nothing.
     */
    boolean skipsNulls();
}
