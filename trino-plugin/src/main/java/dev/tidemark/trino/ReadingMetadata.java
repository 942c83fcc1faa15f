package dev.tidemark.trino;

import com.google.common.collect.ImmutableList;
import dev.tidemark.format.Table;
import dev.tidemark.trino.catalog.RelationName;
import dev.tidemark.trino.catalog.Relations;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.config.PaimonSessionProperties;
import dev.tidemark.trino.ddl.SqlDefinitions;
import dev.tidemark.trino.ddl.Views;
import dev.tidemark.trino.handle.HiddenColumns;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.UnreadableTableHandle;
import dev.tidemark.trino.read.Estimates;
import dev.tidemark.trino.read.Pushdown;
import dev.tidemark.trino.system.SystemTables;
import io.trino.plugin.base.classloader.ClassLoaderSafeSystemTable;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.ConnectorTableProperties;
import io.trino.spi.connector.ConnectorTableVersion;
import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.connector.Constraint;
import io.trino.spi.connector.ConstraintApplicationResult;
import io.trino.spi.connector.ProjectionApplicationResult;
import io.trino.spi.connector.RelationColumnsMetadata;
import io.trino.spi.connector.RelationCommentMetadata;
import io.trino.spi.connector.RelationType;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.SystemTable;
import io.trino.spi.connector.TableFunctionApplicationResult;
import io.trino.spi.expression.ConnectorExpression;
import io.trino.spi.function.table.ConnectorTableFunctionHandle;
import io.trino.spi.statistics.TableStatistics;
import org.jspecify.annotations.Nullable;

import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.trino.spi.StandardErrorCode.AMBIGUOUS_NAME;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static java.util.Objects.requireNonNull;

/**
 * The part of the metadata that only looks. It and its subclasses delegate, and hold no logic of their own.
 */
abstract class ReadingMetadata
        implements ConnectorMetadata
{
    final Tables tables;
    final Views views;

    private final SystemTables systemTables;
    private final Relations relations;
    private final Estimates estimates = new Estimates();

    ReadingMetadata(Tables tables, SystemTables systemTables, Executor executor)
    {
        this.tables = requireNonNull(tables, "tables is null");
        this.systemTables = requireNonNull(systemTables, "systemTables is null");
        this.views = new Views(tables.catalog());
        this.relations = new Relations(tables.catalog(), views::find, executor);
    }

    @Override
    public void beginQuery(ConnectorSession session)
    {
        tables.beginQuery(session);
    }

    @Override
    public boolean schemaExists(ConnectorSession session, String schemaName)
    {
        return tables.catalog().findDatabase(schemaName).isPresent();
    }

    @Override
    public List<String> listSchemaNames(ConnectorSession session)
    {
        return relations.schemaNames();
    }

    @Override
    public List<SchemaTableName> listTables(ConnectorSession session, Optional<String> schemaName)
    {
        return ImmutableList.copyOf(relations.types(schemaName).keySet());
    }

    @Override
    public Map<SchemaTableName, RelationType> getRelationTypes(ConnectorSession session, Optional<String> schemaName)
    {
        return relations.types(schemaName);
    }

    @Override
    public Iterator<RelationColumnsMetadata> streamRelationColumns(
            ConnectorSession session,
            Optional<String> schemaName,
            UnaryOperator<Set<SchemaTableName>> relationFilter)
    {
        return relations.describe(
                session,
                schemaName,
                relationFilter,
                (name, schema) -> RelationColumnsMetadata.forTable(name, SqlDefinitions.toColumns(schema)),
                (name, view) -> RelationColumnsMetadata.forView(name, view.getColumns()),
                RelationColumnsMetadata::forRedirectedTable);
    }

    @Override
    public Iterator<RelationCommentMetadata> streamRelationComments(
            ConnectorSession session,
            Optional<String> schemaName,
            UnaryOperator<Set<SchemaTableName>> relationFilter)
    {
        return relations.describe(
                session,
                schemaName,
                relationFilter,
                (name, schema) -> RelationCommentMetadata.forRelation(name, schema.comment()),
                (name, view) -> RelationCommentMetadata.forRelation(name, view.getComment()),
                RelationCommentMetadata::forRedirectedTable);
    }

    @Override
    public List<SchemaTableName> listViews(ConnectorSession session, Optional<String> schemaName)
    {
        return relations.viewNames(schemaName);
    }

    @Override
    public Map<SchemaTableName, ConnectorViewDefinition> getViews(ConnectorSession session, Optional<String> schemaName)
    {
        return relations.views(schemaName);
    }

    @Override
    public Optional<ConnectorViewDefinition> getView(ConnectorSession session, SchemaTableName viewName)
    {
        // A table hides a view of its name, which spares most queries a search for one
        return RelationName.parse(viewName).flatMap(tables::find).isPresent() ? Optional.empty() : views.find(viewName);
    }

    @Override
    public @Nullable ConnectorTableHandle getTableHandle(
            ConnectorSession session,
            SchemaTableName tableName,
            Optional<ConnectorTableVersion> startVersion,
            Optional<ConnectorTableVersion> endVersion)
    {
        if (startVersion.isPresent()) {
            throw new TrinoException(NOT_SUPPORTED, "Read table with start version is not supported");
        }
        return tables.handle(session, tableName, endVersion).orElse(null);
    }

    @Override
    public Optional<CatalogSchemaTableName> redirectTable(ConnectorSession session, SchemaTableName tableName)
    {
        return RelationName.parse(tableName)
                .flatMap(relation -> tables.catalog().redirect(RelationName.toTableName(relation.table())))
                .map(catalog -> new CatalogSchemaTableName(catalog, tableName));
    }

    @Override
    public Optional<SystemTable> getSystemTable(ConnectorSession session, SchemaTableName tableName)
    {
        return systemTables.find(session, tables, tableName).map(table -> new ClassLoaderSafeSystemTable(table, getClass().getClassLoader()));
    }

    @Override
    public SchemaTableName getTableName(ConnectorSession session, ConnectorTableHandle table)
    {
        return table instanceof UnreadableTableHandle unreadable ? unreadable.name() : handle(table).name();
    }

    @Override
    public ConnectorTableMetadata getTableMetadata(ConnectorSession session, ConnectorTableHandle table)
    {
        return SqlDefinitions.toMetadata(handle(table).name(), handle(table).schema());
    }

    @Override
    public Map<String, ColumnHandle> getColumnHandles(ConnectorSession session, ConnectorTableHandle table)
    {
        return Stream.concat(handle(table).columns().stream(), HiddenColumns.of(handle(table).schema()).stream())
                .collect(toImmutableMap(PaimonColumnHandle::name, column -> column, (column, _) -> {
                    throw new TrinoException(AMBIGUOUS_NAME, "Table '%s' has several columns whose names differ from '%s' only by case. Rename all but one."
                            .formatted(handle(table).name(), ((PaimonColumnHandle) column).name()));
                }));
    }

    @Override
    public ColumnMetadata getColumnMetadata(ConnectorSession session, ConnectorTableHandle table, ColumnHandle column)
    {
        return SqlDefinitions.toColumn(handle(table).schema(), (PaimonColumnHandle) column);
    }

    @Override
    public Collection<String> listBranches(ConnectorSession session, SchemaTableName tableName)
    {
        return ImmutableList.<String>builder().add(Table.MAIN_BRANCH).addAll(tables.get(tableName).branches().names()).build();
    }

    @Override
    public TableStatistics getTableStatistics(ConnectorSession session, ConnectorTableHandle table)
    {
        return estimates.of(session, tables, handle(table));
    }

    @Override
    public ConnectorTableProperties getTableProperties(ConnectorSession session, ConnectorTableHandle table)
    {
        return new ConnectorTableProperties(
                handle(table).partitionFilter().transformKeys(ColumnHandle.class::cast), Optional.empty(), Optional.empty(), ImmutableList.of());
    }

    @Override
    public Optional<ConstraintApplicationResult<ConnectorTableHandle>> applyFilter(ConnectorSession session, ConnectorTableHandle table, Constraint constraint)
    {
        return Pushdown.applyFilter(handle(table), constraint);
    }

    @Override
    public Optional<ProjectionApplicationResult<ConnectorTableHandle>> applyProjection(
            ConnectorSession session,
            ConnectorTableHandle table,
            List<ConnectorExpression> projections,
            Map<String, ColumnHandle> assignments)
    {
        return PaimonSessionProperties.isProjectionPushdownEnabled(session)
                ? Pushdown.applyProjection(handle(table), projections, assignments)
                : Optional.empty();
    }

    @Override
    public Optional<TableFunctionApplicationResult<ConnectorTableHandle>> applyTableFunction(ConnectorSession session, ConnectorTableFunctionHandle function)
    {
        PaimonTableHandle table = (PaimonTableHandle) function;
        return Optional.of(new TableFunctionApplicationResult<>(table, ImmutableList.copyOf(table.columns())));
    }

    static PaimonTableHandle handle(ConnectorTableHandle table)
    {
        if (table instanceof UnreadableTableHandle unreadable) {
            throw unreadable.failure();
        }
        return (PaimonTableHandle) table;
    }
}
