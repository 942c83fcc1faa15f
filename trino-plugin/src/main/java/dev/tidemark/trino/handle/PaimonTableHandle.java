package dev.tidemark.trino.handle;

import com.google.common.collect.Iterables;
import dev.tidemark.Internal;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.history.KeyVersions;
import dev.tidemark.reader.history.TableDiff;
import dev.tidemark.reader.history.Trend;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.function.table.ConnectorTableFunctionHandle;
import io.trino.spi.predicate.TupleDomain;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.AMBIGUOUS_NAME;
import static java.util.Objects.requireNonNull;

/**
 * A table at one version, and what the optimizer has pushed into its scan.
 *
 * @param name as the query has it, with any suffix
 * @param partitionFilter on partition columns only; the scan applies it exactly
 * @param filter on the other columns; the scan uses it to skip work, and Trino applies it again
 */
@Internal
public record PaimonTableHandle(
        SchemaTableName name,
        TableReference table,
        Scan scan,
        TupleDomain<PaimonColumnHandle> partitionFilter,
        TupleDomain<PaimonColumnHandle> filter,
        ScanHints hints)
        implements ConnectorTableHandle, ConnectorTableFunctionHandle
{
    public PaimonTableHandle
    {
        requireNonNull(name, "name is null");
        requireNonNull(table, "table is null");
        requireNonNull(scan, "scan is null");
        requireNonNull(partitionFilter, "partitionFilter is null");
        requireNonNull(filter, "filter is null");
        requireNonNull(hints, "hints is null");
    }

    public static PaimonTableHandle of(SchemaTableName name, TableState state, Scan scan)
    {
        return new PaimonTableHandle(name, TableReference.of(state), scan, TupleDomain.all(), TupleDomain.all(), ScanHints.NONE);
    }

    public TableSchema schema()
    {
        return table.schema();
    }

    public List<PaimonColumnHandle> columns()
    {
        return PaimonColumnHandle.besideColumnsOf(schema(), fields());
    }

    /**
     * The table's columns, and those that the scan adds.
     */
    public List<Field> fields()
    {
        return switch (scan) {
            case Scan.Difference(TableDiff diff, boolean onlyNewRows) -> diff.columns().stream()
                    .filter(field -> !onlyNewRows || !field.equals(TableDiff.CHANGE)).toList();
            case Scan.Versions _ -> KeyVersions.columnsOf(schema());
            case Scan.AtBoundaries _ -> Trend.columns(schema());
            default -> schema().fields();
        };
    }

    /**
     * The columns that a query can name, hidden ones included.
     */
    public Map<String, ColumnHandle> columnsByName()
    {
        Map<String, ColumnHandle> columns = new LinkedHashMap<>();
        for (PaimonColumnHandle column : Iterables.concat(columns(), HiddenColumns.of(schema()))) {
            if (columns.put(column.name(), column) != null) {
                throw error(
                        AMBIGUOUS_NAME, "Table '%s' has several columns whose names differ from '%s' only by case. Rename all but one.", name, column.name());
            }
        }
        return columns;
    }

    public TupleDomain<PaimonColumnHandle> allFilters()
    {
        return partitionFilter.intersect(filter);
    }

    public PaimonTableHandle withScan(Scan newScan)
    {
        return new PaimonTableHandle(name, table, newScan, partitionFilter, filter, ScanHints.NONE);
    }

    public PaimonTableHandle withFilters(TupleDomain<PaimonColumnHandle> newPartitionFilter, TupleDomain<PaimonColumnHandle> newFilter)
    {
        return new PaimonTableHandle(name, table, scan, newPartitionFilter, newFilter, hints);
    }

    public PaimonTableHandle withHints(ScanHints newHints)
    {
        return new PaimonTableHandle(name, table, scan, partitionFilter, filter, newHints);
    }

    @Override
    public String toString()
    {
        List<String> constrained = allFilters().getDomains().orElse(Map.of()).keySet().stream().map(PaimonColumnHandle::name).toList();
        String constraint = constrained.isEmpty() ? "" : " constraint on " + constrained;
        return table + " " + scan.describe(table.state()) + (allFilters().isNone() ? " constraint=FALSE" : constraint) + hints.describe();
    }
}
