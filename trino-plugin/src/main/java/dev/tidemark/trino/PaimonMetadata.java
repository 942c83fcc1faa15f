package dev.tidemark.trino;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.trino.catalog.RelationName;
import dev.tidemark.trino.catalog.Relations;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.ddl.Alterations;
import dev.tidemark.trino.ddl.BranchStatements;
import dev.tidemark.trino.ddl.Drops;
import dev.tidemark.trino.ddl.PaimonTypes;
import dev.tidemark.trino.ddl.SqlDefinitions;
import dev.tidemark.trino.ddl.Views;
import dev.tidemark.trino.handle.HiddenColumns;
import dev.tidemark.trino.handle.InputInfo;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.handle.PaimonPartitioningHandle;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.UnreadableTableHandle;
import dev.tidemark.trino.procedure.PaimonExecuteHandle;
import dev.tidemark.trino.procedure.TableProcedures;
import dev.tidemark.trino.read.Estimates;
import dev.tidemark.trino.read.Pushdown;
import dev.tidemark.trino.system.SystemTables;
import dev.tidemark.trino.write.Analysis;
import dev.tidemark.trino.write.PaimonMergeHandle;
import dev.tidemark.trino.write.PaimonWriteHandle;
import dev.tidemark.trino.write.StatementAttempts;
import dev.tidemark.trino.write.Writes;
import dev.tidemark.writer.commit.CommitRequest.Operation;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.schema.SchemaChanges;
import io.airlift.slice.Slice;
import io.trino.spi.connector.BeginTableExecuteResult;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ColumnPosition;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.ConnectorAnalyzeMetadata;
import io.trino.spi.connector.ConnectorInsertTableHandle;
import io.trino.spi.connector.ConnectorMergeTableHandle;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorOutputMetadata;
import io.trino.spi.connector.ConnectorOutputTableHandle;
import io.trino.spi.connector.ConnectorPartitioningHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableCredentials;
import io.trino.spi.connector.ConnectorTableExecuteHandle;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTableLayout;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.ConnectorTableProperties;
import io.trino.spi.connector.ConnectorTableVersion;
import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.connector.ConnectorWritableTableHandle;
import io.trino.spi.connector.Constraint;
import io.trino.spi.connector.ConstraintApplicationResult;
import io.trino.spi.connector.ProjectionApplicationResult;
import io.trino.spi.connector.RelationColumnsMetadata;
import io.trino.spi.connector.RelationCommentMetadata;
import io.trino.spi.connector.RelationType;
import io.trino.spi.connector.RetryMode;
import io.trino.spi.connector.RowChangeParadigm;
import io.trino.spi.connector.SaveMode;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.SystemTable;
import io.trino.spi.connector.TableFunctionApplicationResult;
import io.trino.spi.expression.ConnectorExpression;
import io.trino.spi.function.table.ConnectorTableFunctionHandle;
import io.trino.spi.security.TrinoPrincipal;
import io.trino.spi.statistics.ComputedStatistics;
import io.trino.spi.statistics.TableStatistics;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.time.Clock;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.UnaryOperator;

import static java.util.Objects.requireNonNull;

/**
 * Hands each of Trino's metadata calls in one transaction to the class that does that job. It holds no logic of its own.
 */
final class PaimonMetadata
        implements ConnectorMetadata
{
    private final Clock clock = Clock.systemUTC();
    private final Estimates estimates = new Estimates();
    private final Tables tables;
    private final SystemTables systemTables;
    private final Relations relations;
    private final Writes writes;
    private final TableProcedures procedures;

    PaimonMetadata(Tables tables, SplitReader reader, Executor executor)
    {
        this.tables = requireNonNull(tables, "tables is null");
        this.systemTables = new SystemTables(tables, reader);
        this.relations = new Relations(tables, new Views(tables.catalog())::find, executor);
        this.writes = new Writes(tables, clock);
        this.procedures = new TableProcedures(tables, clock, writes::attempts);
    }

    // Listing and describing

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
            UnaryOperator<Set<SchemaTableName>> filter)
    {
        return relations.describe(
                session,
                schemaName,
                filter,
                (name, schema) -> RelationColumnsMetadata.forTable(name, SqlDefinitions.toColumns(schema)),
                (name, view) -> RelationColumnsMetadata.forView(name, view.getColumns()),
                RelationColumnsMetadata::forRedirectedTable);
    }

    @Override
    public Iterator<RelationCommentMetadata> streamRelationComments(
            ConnectorSession session,
            Optional<String> schemaName,
            UnaryOperator<Set<SchemaTableName>> filter)
    {
        return relations.describe(
                session,
                schemaName,
                filter,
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
        return relations.findView(viewName);
    }

    @Override
    public @Nullable ConnectorTableHandle getTableHandle(
            ConnectorSession session,
            SchemaTableName tableName,
            Optional<ConnectorTableVersion> startVersion,
            Optional<ConnectorTableVersion> endVersion)
    {
        return tables.handle(session, tableName, startVersion, endVersion).orElse(null);
    }

    @Override
    public Optional<CatalogSchemaTableName> redirectTable(ConnectorSession session, SchemaTableName tableName)
    {
        return tables.redirect(tableName);
    }

    @Override
    public Optional<SystemTable> getSystemTable(ConnectorSession session, SchemaTableName tableName)
    {
        return systemTables.find(session, tableName);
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
        return handle(table).columnsByName();
    }

    @Override
    public ColumnMetadata getColumnMetadata(ConnectorSession session, ConnectorTableHandle table, ColumnHandle column)
    {
        return SqlDefinitions.toColumn(handle(table).schema(), (PaimonColumnHandle) column);
    }

    @Override
    public Optional<Object> getInfo(ConnectorSession session, ConnectorTableHandle table)
    {
        return Optional.of(InputInfo.of(handle(table)));
    }

    // Planning a scan

    @Override
    public TableStatistics getTableStatistics(ConnectorSession session, ConnectorTableHandle table)
    {
        return estimates.of(session, tables, handle(table));
    }

    @Override
    public ConnectorTableProperties getTableProperties(ConnectorSession session, ConnectorTableHandle table)
    {
        return Pushdown.enforcedProperties(handle(table));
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
        return Pushdown.applyProjection(session, handle(table), projections, assignments);
    }

    @Override
    public Optional<TableFunctionApplicationResult<ConnectorTableHandle>> applyTableFunction(ConnectorSession session, ConnectorTableFunctionHandle function)
    {
        return Optional.of(Pushdown.applyTableFunction((PaimonTableHandle) function));
    }

    // Schemas and views

    @Override
    public void createSchema(ConnectorSession session, String schemaName, Map<String, Object> properties, TrinoPrincipal owner)
    {
        tables.writableCatalog(session).createDatabase(schemaName);
    }

    @Override
    public void dropSchema(ConnectorSession session, String schemaName, boolean cascade)
    {
        new Drops(tables.writableCatalog(session), clock).schema(schemaName, cascade);
    }

    @Override
    public void renameSchema(ConnectorSession session, String source, String target)
    {
        tables.writableCatalog(session).renameDatabase(source, target);
    }

    @Override
    public void createView(ConnectorSession session, SchemaTableName name, ConnectorViewDefinition definition, Map<String, Object> properties, boolean replace)
    {
        writableViews(session).create(name, definition, replace);
    }

    @Override
    public void refreshView(ConnectorSession session, SchemaTableName viewName, ConnectorViewDefinition definition)
    {
        writableViews(session).create(viewName, definition, true);
    }

    @Override
    public void renameView(ConnectorSession session, SchemaTableName source, SchemaTableName target)
    {
        writableViews(session).rename(source, target);
    }

    @Override
    public void dropView(ConnectorSession session, SchemaTableName viewName)
    {
        writableViews(session).drop(viewName);
    }

    @Override
    public void setViewComment(ConnectorSession session, SchemaTableName viewName, Optional<String> comment)
    {
        writableViews(session).setComment(viewName, comment);
    }

    @Override
    public void setViewColumnComment(ConnectorSession session, SchemaTableName viewName, String columnName, Optional<String> comment)
    {
        writableViews(session).setColumnComment(viewName, columnName, comment);
    }

    // Defining tables

    @Override
    public Optional<Type> getSupportedType(ConnectorSession session, Map<String, Object> tableProperties, Type type)
    {
        return PaimonTypes.substitute(type);
    }

    @Override
    public void createTable(ConnectorSession session, ConnectorTableMetadata table, SaveMode saveMode)
    {
        writes.create(session, table, saveMode);
    }

    @Override
    public void dropTable(ConnectorSession session, ConnectorTableHandle table)
    {
        new Drops(tables.catalog(), clock).table(tables.wholeTable(session, getTableName(session, table)));
    }

    @Override
    public void renameTable(ConnectorSession session, ConnectorTableHandle table, SchemaTableName newName)
    {
        tables.catalog().renameTable(tables.wholeTable(session, getTableName(session, table)), RelationName.toTableName(newName));
    }

    @Override
    public void setTableProperties(ConnectorSession session, ConnectorTableHandle table, Map<String, Optional<Object>> properties)
    {
        alter(session, table, Alterations.setProperties(tables.forWrite(session, getTableName(session, table)).schemas().latest(), properties));
    }

    @Override
    public void setTableComment(ConnectorSession session, ConnectorTableHandle table, Optional<String> comment)
    {
        alter(session, table, new SchemaChange.SetComment(comment));
    }

    @Override
    public void setColumnComment(ConnectorSession session, ConnectorTableHandle table, ColumnHandle column, Optional<String> comment)
    {
        alter(session, table, new SchemaChange.SetColumnComment(path(column), comment));
    }

    @Override
    public void addColumn(ConnectorSession session, ConnectorTableHandle table, ColumnMetadata column, ColumnPosition position)
    {
        alter(session, table, Alterations.addColumn(handle(table).schema(), column, position));
    }

    @Override
    public void addField(ConnectorSession session, ConnectorTableHandle table, List<String> parentPath, String fieldName, Type type, boolean ignoreExisting)
    {
        alter(session, table, Alterations.addField(parentPath, fieldName, type));
    }

    @Override
    public void renameColumn(ConnectorSession session, ConnectorTableHandle table, ColumnHandle column, String name)
    {
        alter(session, table, new SchemaChange.RenameColumn(path(column), name));
    }

    @Override
    public void renameField(ConnectorSession session, ConnectorTableHandle table, List<String> fieldPath, String name)
    {
        alter(session, table, new SchemaChange.RenameColumn(fieldPath, name));
    }

    @Override
    public void dropColumn(ConnectorSession session, ConnectorTableHandle table, ColumnHandle column)
    {
        alter(session, table, new SchemaChange.DropColumn(path(column)));
    }

    @Override
    public void dropField(ConnectorSession session, ConnectorTableHandle table, ColumnHandle column, List<String> fieldPath)
    {
        alter(session, table, Alterations.dropField((PaimonColumnHandle) column, fieldPath));
    }

    @Override
    public void setColumnType(ConnectorSession session, ConnectorTableHandle table, ColumnHandle column, Type type)
    {
        alter(session, table, Alterations.setType(handle(table).schema(), path(column), type));
    }

    @Override
    public void setFieldType(ConnectorSession session, ConnectorTableHandle table, List<String> fieldPath, Type type)
    {
        alter(session, table, Alterations.setType(handle(table).schema(), fieldPath, type));
    }

    @Override
    public void dropNotNullConstraint(ConnectorSession session, ConnectorTableHandle table, ColumnHandle column)
    {
        alter(session, table, new SchemaChange.SetNullable(path(column), true));
    }

    @Override
    public void setDefaultValue(ConnectorSession session, ConnectorTableHandle table, ColumnHandle column, String defaultValue)
    {
        alter(session, table, Alterations.setDefault(handle(table).schema(), (PaimonColumnHandle) column, defaultValue));
    }

    @Override
    public void dropDefaultValue(ConnectorSession session, ConnectorTableHandle table, ColumnHandle column)
    {
        alter(session, table, new SchemaChange.SetDefault(path(column), Optional.empty()));
    }

    // Branches

    @Override
    public Collection<String> listBranches(ConnectorSession session, SchemaTableName tableName)
    {
        return Tables.branchNames(tables.get(tableName));
    }

    @Override
    public boolean branchExists(ConnectorSession session, SchemaTableName tableName, String branch)
    {
        return new BranchStatements(tables.get(tableName), clock).exists(branch);
    }

    @Override
    public void createBranch(
            ConnectorSession session,
            ConnectorTableHandle table,
            String branch,
            Optional<String> fromBranch,
            SaveMode saveMode,
            Map<String, Object> properties)
    {
        branches(session, table).create(branch, fromBranch, saveMode, properties);
    }

    @Override
    public void dropBranch(ConnectorSession session, ConnectorTableHandle table, String branch)
    {
        branches(session, table).drop(branch);
    }

    @Override
    public void fastForwardBranch(ConnectorSession session, ConnectorTableHandle table, String sourceBranch, String targetBranch)
    {
        branches(session, table).fastForward(sourceBranch, targetBranch);
    }

    // Changing rows

    @Override
    public Optional<ConnectorTableLayout> getNewTableLayout(ConnectorSession session, ConnectorTableMetadata table)
    {
        return writes.newTableLayout(session, table);
    }

    @Override
    public ConnectorOutputTableHandle beginCreateTable(
            ConnectorSession session,
            ConnectorTableMetadata table,
            Optional<ConnectorTableLayout> layout,
            RetryMode retryMode,
            boolean replace)
    {
        return writes.beginCreateAs(session, table, replace);
    }

    @Override
    public Optional<ConnectorTableCredentials> getTableCredentials(ConnectorSession session, ConnectorWritableTableHandle handle)
    {
        return writes.placeLateTable(session, handle);
    }

    @Override
    public Optional<ConnectorOutputMetadata> finishCreateTable(
            ConnectorSession session,
            ConnectorOutputTableHandle handle,
            Collection<Slice> fragments,
            Collection<ComputedStatistics> statistics)
    {
        writes.finishCreateAs(session, handle, fragments);
        return Optional.empty();
    }

    @Override
    public void cleanupQuery(ConnectorSession session)
    {
        writes.endQuery(session);
    }

    @Override
    public Optional<ConnectorTableLayout> getInsertLayout(ConnectorSession session, ConnectorTableHandle table)
    {
        return Writes.layout(handle(table).schema());
    }

    @Override
    public ConnectorInsertTableHandle beginInsert(ConnectorSession session, ConnectorTableHandle table, List<ColumnHandle> columns, RetryMode retryMode)
    {
        return writes.beginInsert(session, handle(table));
    }

    @Override
    public Optional<ConnectorOutputMetadata> finishInsert(
            ConnectorSession session,
            ConnectorInsertTableHandle handle,
            List<ConnectorTableHandle> sources,
            Collection<Slice> fragments,
            Collection<ComputedStatistics> statistics)
    {
        writes.finishInsert(session, (PaimonWriteHandle) handle, fragments);
        return Optional.empty();
    }

    @Override
    public RowChangeParadigm getRowChangeParadigm(ConnectorSession session, ConnectorTableHandle table)
    {
        return RowChangeParadigm.DELETE_ROW_AND_INSERT_ROW;
    }

    @Override
    public ColumnHandle getMergeRowIdColumnHandle(ConnectorSession session, ConnectorTableHandle table)
    {
        return writes.rowId(session, handle(table));
    }

    @Override
    public Optional<ConnectorPartitioningHandle> getUpdateLayout(ConnectorSession session, ConnectorTableHandle table)
    {
        return Optional.of(new PaimonPartitioningHandle(handle(table).schema(), true));
    }

    @Override
    public ConnectorMergeTableHandle beginMerge(
            ConnectorSession session,
            ConnectorTableHandle table,
            Map<Integer, Collection<ColumnHandle>> updateCaseColumns,
            RetryMode retryMode)
    {
        return new PaimonMergeHandle(handle(table));
    }

    @Override
    public void finishMerge(
            ConnectorSession session,
            ConnectorMergeTableHandle handle,
            List<ConnectorTableHandle> sources,
            Collection<Slice> fragments,
            Collection<ComputedStatistics> statistics)
    {
        writes.finishMerge(session, (PaimonMergeHandle) handle, fragments);
    }

    @Override
    public Optional<ConnectorTableHandle> applyDelete(ConnectorSession session, ConnectorTableHandle table)
    {
        return Optional.of(table).filter(_ -> Writes.canDeletePartitions(handle(table)));
    }

    @Override
    public OptionalLong executeDelete(ConnectorSession session, ConnectorTableHandle table)
    {
        return writes.deletePartitions(session, handle(table), Operation.DELETE);
    }

    @Override
    public void truncateTable(ConnectorSession session, ConnectorTableHandle table)
    {
        writes.deletePartitions(session, handle(table), Operation.TRUNCATE);
    }

    // ANALYZE and ALTER TABLE EXECUTE

    @Override
    public ConnectorAnalyzeMetadata getStatisticsCollectionMetadata(ConnectorSession session, ConnectorTableHandle table, Map<String, Object> properties)
    {
        return Analysis.prepare(session, tables, handle(table));
    }

    @Override
    public ConnectorTableHandle beginStatisticsCollection(ConnectorSession session, ConnectorTableHandle table)
    {
        return table;
    }

    @Override
    public void finishStatisticsCollection(ConnectorSession session, ConnectorTableHandle table, Collection<ComputedStatistics> statistics)
    {
        Analysis.store(session, tables.state(handle(table).table()), statistics, clock);
    }

    @Override
    public Optional<ConnectorTableExecuteHandle> getTableHandleForExecute(
            ConnectorSession session,
            ConnectorAccessControl accessControl,
            ConnectorTableHandle table,
            String procedureName,
            Map<String, Object> arguments,
            RetryMode retryMode)
    {
        return Optional.of(procedures.prepare(session, accessControl, handle(table), procedureName, arguments));
    }

    @Override
    public Set<ColumnHandle> getColumnHandlesForTableExecute(ConnectorSession session, ConnectorTableHandle table, ConnectorTableExecuteHandle call)
    {
        // RewriteSource sends its commit messages in this column
        return ImmutableSet.of(HiddenColumns.PATH);
    }

    @Override
    public BeginTableExecuteResult<ConnectorTableExecuteHandle, ConnectorTableHandle> beginTableExecute(
            ConnectorSession session,
            ConnectorTableExecuteHandle call,
            ConnectorTableHandle source)
    {
        return new BeginTableExecuteResult<>(call, procedures.beginRewrite((PaimonExecuteHandle) call, handle(source)));
    }

    @Override
    public Map<String, Long> finishTableExecute(ConnectorSession session, ConnectorTableExecuteHandle call, Collection<Slice> fragments, List<Object> splits)
    {
        return procedures.finishRewrite(session, (PaimonExecuteHandle) call, fragments, splits);
    }

    @Override
    public Map<String, Long> executeTableExecute(ConnectorSession session, ConnectorTableExecuteHandle call)
    {
        return procedures.execute(session, (PaimonExecuteHandle) call);
    }

    private Views writableViews(ConnectorSession session)
    {
        return new Views(tables.writableCatalog(session));
    }

    private BranchStatements branches(ConnectorSession session, ConnectorTableHandle table)
    {
        return new BranchStatements(tables.forWrite(session, handle(table)), clock);
    }

    private void alter(ConnectorSession session, ConnectorTableHandle table, SchemaChange change)
    {
        alter(session, table, List.of(change));
    }

    private void alter(ConnectorSession session, ConnectorTableHandle table, List<SchemaChange> changes)
    {
        new SchemaChanges(tables.forWrite(session, getTableName(session, table)), clock, Optional.of(StatementAttempts.authorOf(session))).alter(changes);
        tables.forget();
    }

    private static List<String> path(ColumnHandle column)
    {
        return List.of(((PaimonColumnHandle) column).name());
    }

    private static PaimonTableHandle handle(ConnectorTableHandle table)
    {
        if (table instanceof UnreadableTableHandle unreadable) {
            throw unreadable.failure();
        }
        return (PaimonTableHandle) table;
    }
}
