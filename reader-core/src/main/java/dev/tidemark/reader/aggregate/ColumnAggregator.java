package dev.tidemark.reader.aggregate;

import dev.tidemark.format.schema.OptionKeys;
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

    ColumnAggregator(Declaration declaration)
    {
        this.declaration = declaration;
        this.fold = declaration.function().fold(declaration);
        this.ignoreRetract = declaration.get(OptionKeys.FIELD_IGNORE_RETRACT);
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
            throw declaration.function().cannotRetract(declaration.field());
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
