package dev.tidemark.trino.read;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.trino.config.PaimonSessionProperties;
import dev.tidemark.trino.handle.HiddenColumns;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.handle.PaimonTableHandle;
import io.trino.plugin.base.filter.UtcConstraintExtractor;
import io.trino.plugin.base.projection.ApplyProjectionUtil.ProjectedColumnRepresentation;
import io.trino.spi.connector.Assignment;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTableProperties;
import io.trino.spi.connector.Constraint;
import io.trino.spi.connector.ConstraintApplicationResult;
import io.trino.spi.connector.ProjectionApplicationResult;
import io.trino.spi.connector.TableFunctionApplicationResult;
import io.trino.spi.expression.ConnectorExpression;
import io.trino.spi.expression.Variable;
import io.trino.spi.predicate.TupleDomain;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.base.projection.ApplyProjectionUtil.createProjectedColumnRepresentation;
import static io.trino.plugin.base.projection.ApplyProjectionUtil.extractSupportedProjectedColumns;
import static io.trino.plugin.base.projection.ApplyProjectionUtil.replaceWithNewVariables;
import static java.util.Objects.requireNonNull;

/**
 * Moves filters, table functions and the selection of ROW members into a scan.
 */
@Internal
public final class Pushdown
{
    private Pushdown() {}

    public static Optional<ConstraintApplicationResult<ConnectorTableHandle>> applyFilter(PaimonTableHandle table, Constraint constraint)
    {
        TableSchema schema = table.schema();
        // Every zoned timestamp is returned in UTC, so date(column) = x and the like are ranges
        UtcConstraintExtractor.ExtractionResult extracted = UtcConstraintExtractor.extractTupleDomain(constraint);
        TupleDomain<PaimonColumnHandle> domains = Filters.cast(extracted.tupleDomain());
        TupleDomain<PaimonColumnHandle> remaining = domains.filter((column, _) -> !Filters.isEnforced(table, column));

        PaimonTableHandle pushed = new PaimonTableHandle(
                table.name(),
                table.table(),
                table.scan(),
                table.partitionFilter().intersect(domains.filter((column, _) -> Filters.isEnforced(table, column))),
                table.filter().intersect(remaining.filter((column, _) -> Filters.isPushable(schema, column) || column.fieldId() == SplitReader.BUCKET.id())));
        if (pushed.equals(table)) {
            return Optional.empty();
        }
        TupleDomain<ColumnHandle> unenforced = remaining.transformKeys(ColumnHandle.class::cast);
        return Optional.of(new ConstraintApplicationResult<>(pushed, unenforced, extracted.remainingExpression(), false));
    }

    /**
     * Tells the optimizer of the filter on partitions, which holds for every row of the scan.
     */
    public static ConnectorTableProperties enforcedProperties(PaimonTableHandle table)
    {
        return new ConnectorTableProperties(table.partitionFilter().transformKeys(ColumnHandle.class::cast), Optional.empty(), Optional.empty(), List.of());
    }

    public static TableFunctionApplicationResult<ConnectorTableHandle> applyTableFunction(PaimonTableHandle table)
    {
        return new TableFunctionApplicationResult<>(table, ImmutableList.copyOf(table.columns()));
    }

    public static Optional<ProjectionApplicationResult<ConnectorTableHandle>> applyProjection(
            ConnectorSession session,
            PaimonTableHandle table,
            List<ConnectorExpression> projections,
            Map<String, ColumnHandle> assignments)
    {
        Set<ConnectorExpression> inputs = projections.stream()
                .flatMap(projection -> extractSupportedProjectedColumns(projection).stream())
                .collect(toImmutableSet());
        if (!PaimonSessionProperties.isProjectionPushdownEnabled(session) || inputs.stream().allMatch(Variable.class::isInstance)) {
            return Optional.empty();
        }

        Map<PaimonColumnHandle, Assignment> scanned = new LinkedHashMap<>();
        Map<ConnectorExpression, Variable> replacements = new HashMap<>();
        for (ConnectorExpression input : inputs) {
            ProjectedColumnRepresentation reference = createProjectedColumnRepresentation(input);
            PaimonColumnHandle column = (PaimonColumnHandle) requireNonNull(assignments.get(reference.getVariable().getName()));
            if (!reference.isVariable() && table.schema().fieldById(column.fieldId()).isEmpty()) {
                return Optional.empty();
            }
            for (int index : reference.getDereferenceIndices()) {
                DataType.RowOf row = (DataType.RowOf) column.declaredType(HiddenColumns.field(table.schema(), column.fieldId()));
                column = column.member(row.fields().get(index));
            }
            // Names alone could clash: a column "a.b" with member b of column a
            Assignment assignment = scanned.computeIfAbsent(column, handle -> new Assignment(handle.name() + "#" + scanned.size(), handle, handle.type()));
            replacements.put(input, new Variable(assignment.getVariable(), input.getType()));
        }
        List<ConnectorExpression> rewritten = projections.stream().map(projection -> replaceWithNewVariables(projection, replacements)).toList();
        return Optional.of(new ProjectionApplicationResult<>(table, rewritten, ImmutableList.copyOf(scanned.values()), false));
    }
}
