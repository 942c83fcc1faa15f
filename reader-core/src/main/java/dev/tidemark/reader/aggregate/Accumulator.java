package dev.tidemark.reader.aggregate;

import dev.tidemark.Internal;
import org.jspecify.annotations.Nullable;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_MERGE_FAILED;

/**
 * Folds the records of one key at a time, under the column's {@code ignore-retract} option. The cost follows the size of the inputs, however
 * large the state grows. For use by one thread.
 */
@Internal
public final class Accumulator
{
    private final Declaration declaration;
    private final Fold fold;
    private final boolean ignoreRetract;
    private @Nullable Object state;

    Accumulator(Declaration declaration, Fold fold, boolean ignoreRetract)
    {
        this.declaration = declaration;
        this.fold = fold;
        this.ignoreRetract = ignoreRetract;
    }

    public void set(@Nullable Object value)
    {
        state = value;
    }

    public void add(@Nullable Object input)
    {
        apply(fold::add, input);
    }

    /**
     * Adds an input whose sequence group is older than the state's.
     */
    public void addOlder(@Nullable Object input)
    {
        // Under ignore-retract Paimon swaps the sides for every function, even for one that otherwise would not
        apply(ignoreRetract ? fold::addBefore : fold::addOlder, input);
    }

    public void retract(@Nullable Object input)
    {
        if (ignoreRetract) {
            return;
        }
        if (!(fold instanceof Fold.Retractable retractable)) {
            throw declaration.function().cannotRetract(declaration.field());
        }
        apply(retractable::retract, input);
    }

    /**
     * What the state holds beyond the inputs' own bytes.
     */
    public long retainedBytes()
    {
        return state instanceof OpenState open ? open.retainedBytes() : 0;
    }

    /**
     * Returns the result, and starts again from null.
     */
    public @Nullable Object finish()
    {
        apply((last, _) -> last instanceof OpenState open ? open.toValue() : last, null);
        Object result = state;
        state = null;
        return result;
    }

    private void apply(Fold step, @Nullable Object input)
    {
        try {
            state = step.add(state, input);
        }
        catch (ArithmeticException | IllegalArgumentException e) {
            String column = declaration.field().name();
            throw error(PAIMON_MERGE_FAILED, e, "Aggregate function '%s' of column '%s' failed: %s", declaration.function(), column, e.getMessage());
        }
    }
}
