package dev.tidemark.reader.aggregate;

import dev.tidemark.format.schema.Options;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import io.airlift.slice.Slice;
import io.trino.spi.TrinoException;

import java.util.function.BinaryOperator;

import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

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
        Declaration declaration = new Declaration(function, field, options);
        return new ColumnAggregator(declaration, switch (function) {
            case "sum" -> new DecimalSum(declaration);
            case "product" -> new Product(declaration);
            case "bool_and" -> logical(declaration, Boolean::logicalAnd);
            case "bool_or" -> logical(declaration, Boolean::logicalOr);
            case "listagg" -> new ListAggregation(declaration);
            case "collect" -> new Collect(declaration);
            case "merge_map" -> new MergeMap(declaration);
            case "merge_map_with_keytime" -> new MergeMapByTime(declaration);
            case "nested_update" -> new NestedUpdate(declaration);
            case "nested_partial_update" -> new NestedPartialUpdate(declaration);
            case "rbm32" -> union(declaration, SerializedSets::unionRoaring32);
            case "rbm64" -> union(declaration, SerializedSets::unionRoaring64);
            case "hll_sketch" -> union(declaration, SerializedSets::unionHyperLogLog);
            case "theta_sketch" -> union(declaration, SerializedSets::unionTheta);
            default -> throw new TrinoException(NOT_SUPPORTED, "Aggregate function '%s' of column '%s' is not supported".formatted(function, field.name()));
        });
    }

    private static Fold logical(Declaration declaration, BinaryOperator<Boolean> operator)
    {
        declaration.requireKind(TypeKind.BOOLEAN);
        return Fold.skippingNulls(Boolean.class, operator);
    }

    private static Fold union(Declaration declaration, SerializedSets.Operator operator)
    {
        declaration.requireKind(TypeKind.VARBINARY);
        return Fold.skippingNulls(Slice.class, (left, right) -> SerializedSets.union(operator, left, right));
    }
}
