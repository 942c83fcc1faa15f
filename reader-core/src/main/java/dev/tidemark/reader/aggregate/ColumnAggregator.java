package dev.tidemark.reader.aggregate;

import dev.tidemark.format.schema.OptionKeys;
import org.jspecify.annotations.Nullable;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_MERGE_FAILED;

/**
 * Applies a fold to one column, under its {@code ignore-retract} option.
 */
final class ColumnAggregator
        implements Aggregator
{
    private final Declaration declaration;
    private final Fold fold;
    private final boolean ignoreRetract;

    ColumnAggregator(Declaration declaration)
    {
        this.declaration = declaration;
        this.fold = declaration.function().fold(declaration);
        this.ignoreRetract = declaration.get(OptionKeys.FIELD_IGNORE_RETRACT);
    }

    @Override
    public @Nullable Object aggregate(@Nullable Object state, @Nullable Object input)
    {
        return apply(fold::add, state, input);
    }

    @Override
    public @Nullable Object aggregateOlder(@Nullable Object state, @Nullable Object input)
    {
        // Under ignore-retract Paimon swaps the sides for every function, even for one that otherwise would not
        return ignoreRetract ? apply(fold::add, input, state) : apply(fold::addOlder, state, input);
    }

    @Override
    public @Nullable Object retract(@Nullable Object state, @Nullable Object input)
    {
        if (ignoreRetract) {
            return state;
        }
        if (!(fold instanceof Fold.Retractable retractable)) {
            throw declaration.function().cannotRetract(declaration.field());
        }
        return apply(retractable::retract, state, input);
    }

    private @Nullable Object apply(Fold step, @Nullable Object state, @Nullable Object input)
    {
        try {
            return step.add(state, input);
        }
        catch (ArithmeticException | IllegalArgumentException e) {
            String column = declaration.field().name();
            throw error(PAIMON_MERGE_FAILED, e, "Aggregate function '%s' of column '%s' failed: %s", declaration.function(), column, e.getMessage());
        }
    }
}
