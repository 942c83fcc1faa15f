package dev.tidemark.reader.aggregate;

import dev.tidemark.Internal;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.type.Field;
import org.jspecify.annotations.Nullable;

import java.util.function.Consumer;

import static dev.tidemark.format.Errors.unsupported;

/**
 * A function that is bound to one column. Each method of {@link Aggregator} copies the state, so a merge uses an {@link Accumulator}.
 */
@Internal
public final class ColumnAggregator
        implements Aggregator
{
    private final Declaration declaration;
    private final Fold fold;
    private final boolean ignoreRetract;

    private ColumnAggregator(Declaration declaration)
    {
        this.declaration = declaration;
        this.fold = declaration.function().fold(declaration);
        this.ignoreRetract = declaration.get(OptionKeys.FIELD_IGNORE_RETRACT);
    }

    public static ColumnAggregator of(String function, Field field, Options options)
    {
        return AggregateFunction.named(function)
                .filter(known -> !known.picks())
                .map(known -> new ColumnAggregator(new Declaration(known, field, options)))
                .orElseThrow(() -> unsupported("Aggregate function '%s' of column '%s' is not supported", function, field.name()));
    }

    public Accumulator newAccumulator()
    {
        return new Accumulator(declaration, fold, ignoreRetract);
    }

    @Override
    public @Nullable Object aggregate(@Nullable Object state, @Nullable Object input)
    {
        return after(state, accumulator -> accumulator.add(input));
    }

    @Override
    public @Nullable Object aggregateOlder(@Nullable Object state, @Nullable Object input)
    {
        return after(state, accumulator -> accumulator.addOlder(input));
    }

    @Override
    public @Nullable Object retract(@Nullable Object state, @Nullable Object input)
    {
        return after(state, accumulator -> accumulator.retract(input));
    }

    private @Nullable Object after(@Nullable Object state, Consumer<Accumulator> step)
    {
        Accumulator accumulator = newAccumulator();
        accumulator.set(state);
        step.accept(accumulator);
        return accumulator.finish();
    }
}
