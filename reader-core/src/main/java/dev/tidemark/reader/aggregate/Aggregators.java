package dev.tidemark.reader.aggregate;

import dev.tidemark.Api;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.type.Field;

@Api
public final class Aggregators
{
    private Aggregators() {}

    /**
     * Binds a function to a column. The functions that pick one of their inputs, and {@code sum} on integers and floating point,
     * are not here: the merge folds those over whole columns.
     *
     * @param field the column with its whole type, since keys and equality need members that a query may not project
     */
    public static Aggregator create(String function, Field field, Options options)
    {
        return ColumnAggregator.of(function, field, options);
    }
}
