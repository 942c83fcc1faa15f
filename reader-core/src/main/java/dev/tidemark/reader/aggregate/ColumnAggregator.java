package dev.tidemark.reader.aggregate;

import io.trino.spi.TrinoException;
import org.jspecify.annotations.Nullable;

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

    ColumnAggregator(Declaration declaration, Fold fold)
    {
        this.declaration = declaration;
        this.fold = fold;
        this.ignoreRetract = declaration.flag("ignore-retract");
    }

    @Override
    public @Nullable Object aggregate(@Nullable Object state, @Nullable Object input)
    {
        try {
            return fold.add(state, input);
        }
        catch (ArithmeticException | IllegalArgumentException e) {
            throw failure(e);
        }
    }

    @Override
    public @Nullable Object aggregateOlder(@Nullable Object state, @Nullable Object input)
    {
        try {
            // Under ignore-retract Paimon swaps the sides for every function, even for one that otherwise would not
            return ignoreRetract ? fold.add(input, state) : fold.addOlder(state, input);
        }
        catch (ArithmeticException | IllegalArgumentException e) {
            throw failure(e);
        }
    }

    @Override
    public @Nullable Object retract(@Nullable Object state, @Nullable Object input)
    {
        if (ignoreRetract) {
            return state;
        }
        if (!(fold instanceof Fold.Retractable retractable)) {
            throw new TrinoException(PAIMON_MERGE_FAILED, "Aggregate function '%s' of column '%s' does not support retraction. Set '%s' to 'true' to ignore retractions"
                    .formatted(declaration.function(), declaration.field().name(), declaration.optionName("ignore-retract")));
        }
        try {
            return retractable.retract(state, input);
        }
        catch (ArithmeticException | IllegalArgumentException e) {
            throw failure(e);
        }
    }

    private TrinoException failure(RuntimeException cause)
    {
        return new TrinoException(
                PAIMON_MERGE_FAILED,
                "Aggregate function '%s' of column '%s' failed: %s".formatted(declaration.function(), declaration.field().name(), cause.getMessage()),
                cause);
    }
}
