package dev.tidemark.trino.read;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorExpressionEvaluator;
import io.trino.spi.connector.ConnectorExpressionEvaluator.EvaluationResult;
import io.trino.spi.connector.ConnectorExpressionEvaluator.Prepared;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.Constraint;
import io.trino.spi.expression.ConnectorExpression;
import io.trino.spi.predicate.NullableValue;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

import static io.trino.plugin.base.expression.ConnectorExpressions.extractConjuncts;

/**
 * The conditions of a query's filter that use nothing but some columns, such as {@code month(day) = 3}. Trino evaluates them.
 */
final class ColumnExpressions
{
    private final Map<String, ColumnHandle> variables;
    private final List<Prepared> expressions = new ArrayList<>();

    ColumnExpressions()
    {
        this.variables = Map.of();
    }

    ColumnExpressions(Predicate<PaimonColumnHandle> columns, Constraint constraint, ConnectorSession session, ConnectorExpressionEvaluator evaluator)
    {
        this.variables = ImmutableMap.copyOf(Maps.filterValues(constraint.getAssignments(), column -> columns.test((PaimonColumnHandle) column)));
        if (!variables.isEmpty()) {
            for (ConnectorExpression conjunct : extractConjuncts(constraint.getExpression())) {
                Prepared prepared = evaluator.prepare(session, conjunct);
                if (!prepared.getArguments().isEmpty() && variables.keySet().containsAll(prepared.getArguments())) {
                    expressions.add(prepared);
                }
            }
        }
    }

    boolean isEmpty()
    {
        return expressions.isEmpty();
    }

    /**
     * A condition that Trino cannot evaluate counts as met.
     */
    boolean mayHold(Function<ColumnHandle, NullableValue> values)
    {
        Map<String, NullableValue> bindings = ImmutableMap.copyOf(Maps.transformValues(variables, values::apply));
        return expressions.stream()
                .noneMatch(expression -> expression.tryEvaluate(bindings) instanceof EvaluationResult.Value result && !Boolean.TRUE.equals(result.value()));
    }
}
