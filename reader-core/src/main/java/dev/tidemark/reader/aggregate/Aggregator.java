package dev.tidemark.reader.aggregate;

import dev.tidemark.Api;
import org.jspecify.annotations.Nullable;

/**
 * Folds the versions of one column of one key. States and inputs are native values of the column's whole stored type, and
 * a fold starts from null. An aggregator holds no state and changes none of its arguments.
 */
@Api
public interface Aggregator
{
    @Nullable
    Object aggregate(@Nullable Object state, @Nullable Object input);

    /**
     * Adds an input whose sequence group is older than the state's.
     */
    @Nullable
    Object aggregateOlder(@Nullable Object state, @Nullable Object input);

    @Nullable
    Object retract(@Nullable Object state, @Nullable Object input);
}
