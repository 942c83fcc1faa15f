package dev.tidemark.reader.aggregate;

import dev.tidemark.Internal;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import io.trino.spi.TrinoException;
import org.jspecify.annotations.Nullable;

import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_MERGE_FAILED;
import static dev.tidemark.reader.aggregate.AggregateFunction.Trait.ACCUMULATES;
import static dev.tidemark.reader.aggregate.AggregateFunction.Trait.GROUPING_FREE;
import static dev.tidemark.reader.aggregate.AggregateFunction.Trait.ORDER_FREE;
import static dev.tidemark.reader.aggregate.AggregateFunction.Trait.RETRACTS;
import static java.util.Locale.ROOT;
import static java.util.Objects.requireNonNull;

/**
 * The functions that {@code fields.<column>.aggregate-function} can name, and what each can do. The merge, the writer, ingest and
 * history all ask this list. A new function is a line here and a {@link Fold}; its name in SQL is the constant's, in lower case.
 */
@Internal
public enum AggregateFunction
{
    // These pick one of their inputs. They have no Fold: the merge's PickFold runs them on row numbers.
    LAST_VALUE(null, RETRACTS, GROUPING_FREE),
    LAST_NON_NULL_VALUE(null, RETRACTS, GROUPING_FREE),
    FIRST_VALUE(null, GROUPING_FREE),
    FIRST_NON_NULL_VALUE(null, GROUPING_FREE),
    MIN(null, ORDER_FREE),
    MAX(null, ORDER_FREE),

    // The merge's SumFold sums the types that fit a long, which leaves wide decimals
    SUM(DecimalSum::new, RETRACTS, ACCUMULATES, ORDER_FREE),
    PRODUCT(Product::new, RETRACTS, ACCUMULATES),
    BOOL_AND(column -> Fold.of(column, TypeKind.BOOLEAN, Boolean::logicalAnd), ORDER_FREE),
    BOOL_OR(column -> Fold.of(column, TypeKind.BOOLEAN, Boolean::logicalOr), ORDER_FREE),
    LISTAGG(ListAggregation::new),
    COLLECT(Collect::new, RETRACTS, ACCUMULATES),
    MERGE_MAP(MergeMap::new, RETRACTS, ACCUMULATES),
    MERGE_MAP_WITH_KEYTIME(MergeMapByTime::new),
    NESTED_UPDATE(NestedUpdate::new, RETRACTS, ACCUMULATES),
    NESTED_PARTIAL_UPDATE(NestedPartialUpdate::new),
    RBM32(column -> new PairwiseUnion(SerializedSets.union(column, SerializedSets::unionRoaring32))),
    RBM64(column -> new PairwiseUnion(SerializedSets.union(column, SerializedSets::unionRoaring64))),
    // This sketch has a fixed size, and its estimate depends on the order of its inputs
    HLL_SKETCH(column -> SerializedSets.union(column, SerializedSets::unionHyperLogLog)),
    THETA_SKETCH(column -> new PairwiseUnion(SerializedSets.union(column, SerializedSets::unionTheta)));

    public enum Trait
    {
        /**
         * A DELETE or UPDATE_BEFORE record takes its value back. The function's fold must be a {@link Fold.Retractable}.
         */
        RETRACTS,
        /**
         * A value counts beside the earlier ones, so ingest retracts the old value of an updated row before it adds the new one.
         */
        ACCUMULATES,
        /**
         * The result is the same for any order and grouping of the inputs, so an expired state can be rebuilt from the changelog.
         */
        ORDER_FREE,
        /**
         * The result is the same for any grouping of inputs that keep their order.
         */
        GROUPING_FREE,
    }

    private final @Nullable Function<Declaration, Fold> fold;
    private final Set<Trait> traits;

    AggregateFunction(@Nullable Function<Declaration, Fold> fold, Trait... traits)
    {
        this.fold = fold;
        this.traits = Set.of(traits);
    }

    public static Optional<AggregateFunction> named(String name)
    {
        return Stream.of(values()).filter(function -> function.toString().equals(name)).findFirst();
    }

    /**
     * False for a name that is no function's.
     */
    public static boolean has(String name, Trait trait)
    {
        return named(name).filter(function -> function.traits.contains(trait)).isPresent();
    }

    public boolean picks()
    {
        return fold == null;
    }

    public TrinoException cannotRetract(Field column)
    {
        return new TrinoException(
                PAIMON_MERGE_FAILED,
                "Aggregate function '%s' of column '%s' does not support retraction. Set '%s' to 'true' to ignore retractions"
                        .formatted(this, column.name(), OptionKeys.FIELD_IGNORE_RETRACT.of(column.name())));
    }

    Fold fold(Declaration column)
    {
        return requireNonNull(fold).apply(column);
    }

    @Override
    public String toString()
    {
        return name().toLowerCase(ROOT);
    }
}
