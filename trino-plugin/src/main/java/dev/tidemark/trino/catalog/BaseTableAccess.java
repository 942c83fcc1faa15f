package dev.tidemark.trino.catalog;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ColumnSchema;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.security.AccessDeniedException;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

/**
 * Guards the routes to a table's content that Trino does not know to be that table: functions and system tables. They
 * cannot apply row filters or column masks, so they are open only to those who may see the whole table.
 */
@Internal
@SuppressWarnings("NullAway") // The access control that Trino hands to a connector demands a null context
public final class BaseTableAccess
{
    private BaseTableAccess() {}

    /**
     * @param shown the schema of the rows that are read, if any are. Paimon's fast-forward deletes schemas that the history archive still has.
     */
    public static void check(ConnectorAccessControl accessControl, Table table, Optional<TableSchema> shown)
    {
        SchemaTableName name = RelationName.toSchemaTableName(table.name());
        // History shows columns that have since been dropped or renamed, and a rule may name them
        List<ColumnSchema> columns = Stream.concat(table.schemas().all().stream(), shown.stream())
                .flatMap(schema -> schema.fields().stream())
                .map(PaimonColumnHandle::of)
                .map(column -> ColumnSchema.builder().setName(column.name()).setType(column.type()).build())
                .distinct()
                .collect(toImmutableList());
        Optional<String> branch = table.isMainBranch() ? Optional.empty() : Optional.of(table.branch());
        accessControl.checkCanSelectFromColumns(null, name, branch, columns.stream().map(ColumnSchema::getName).collect(toImmutableSet()));
        if (hasFiltersOrMasks(accessControl, name, columns)) {
            throw new AccessDeniedException("Cannot read %s through a function or system table, because it has row filters or column masks".formatted(name));
        }
    }

    private static boolean hasFiltersOrMasks(ConnectorAccessControl accessControl, SchemaTableName name, List<ColumnSchema> columns)
    {
        try {
            return !accessControl.getRowFilters(null, name).isEmpty() || !accessControl.getColumnMasks(null, name, columns).isEmpty();
        }
        catch (TrinoException e) {
            // Trino does not show a connector the filters or masks: it throws NOT_SUPPORTED if there are any
            if (e.getErrorCode().equals(NOT_SUPPORTED.toErrorCode())) {
                return true;
            }
            throw e;
        }
    }
}
