package dev.tidemark.trino;

import com.google.common.collect.ImmutableSet;
import dev.tidemark.format.TableName;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.trino.catalog.RelationName;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.handle.HiddenColumns;
import dev.tidemark.trino.handle.PaimonPartitioningHandle;
import dev.tidemark.trino.handle.Scan;
import dev.tidemark.trino.procedure.PaimonExecuteHandle;
import dev.tidemark.trino.procedure.TableProcedures;
import dev.tidemark.trino.system.SystemTables;
import dev.tidemark.trino.write.Analysis;
import dev.tidemark.trino.write.LateTable;
import dev.tidemark.trino.write.PaimonMergeHandle;
import dev.tidemark.trino.write.PaimonWriteHandle;
import dev.tidemark.trino.write.StatementAttempts;
import dev.tidemark.trino.write.Writes;
import dev.tidemark.writer.commit.CommitRequest.Operation;
import io.airlift.slice.Slice;
import io.trino.spi.connector.BeginTableExecuteResult;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.ConnectorAnalyzeMetadata;
import io.trino.spi.connector.ConnectorInsertTableHandle;
import io.trino.spi.connector.ConnectorMergeTableHandle;
import io.trino.spi.connector.ConnectorOutputMetadata;
import io.trino.spi.connector.ConnectorOutputTableHandle;
import io.trino.spi.connector.ConnectorPartitioningHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableCredentials;
import io.trino.spi.connector.ConnectorTableExecuteHandle;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTableLayout;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.ConnectorWritableTableHandle;
import io.trino.spi.connector.RetryMode;
import io.trino.spi.connector.RowChangeParadigm;
import io.trino.spi.connector.SaveMode;
import io.trino.spi.statistics.ComputedStatistics;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

import static java.util.Objects.requireNonNull;

/**
 * Completes the metadata with the statements that write files.
 */
final class PaimonMetadata
        extends DefiningMetadata
{
    private final Writes writes;
    private final TableProcedures procedures;
    private final Map<String, StatementAttempts> attemptsByQuery = new ConcurrentHashMap<>();
    private final Map<String, LateTable> lateTablesByQuery = new ConcurrentHashMap<>();

    PaimonMetadata(Tables tables, SystemTables systemTables, Executor executor)
    {
        super(tables, systemTables, executor);
        this.writes = new Writes(tables, clock, this::attempts);
        this.procedures = new TableProcedures(tables, clock, this::attempts);
    }

    private StatementAttempts attempts(ConnectorSession session)
    {
        return attemptsByQuery.computeIfAbsent(session.getQueryId(), _ -> new StatementAttempts());
    }

    @Override
    public void createTable(ConnectorSession session, ConnectorTableMetadata table, SaveMode saveMode)
    {
        writes.create(session, table, saveMode);
    }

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
        TableName name = RelationName.toTableName(table.getTable());
        if (!LateTable.isNeeded(tables.catalog(), name)) {
            return writes.beginCreate(session, table, replace);
        }
        lateTablesByQuery.put(session.getQueryId(), new LateTable(tables.catalog(), () -> writes.beginCreate(session, table, false)));
        return new LateTable.Handle(name);
    }

    @Override
    public Optional<ConnectorTableCredentials> getTableCredentials(ConnectorSession session, ConnectorWritableTableHandle handle)
    {
        return handle instanceof LateTable.Handle ? Optional.of(lateTable(session).place()) : Optional.empty();
    }

    @Override
    public Optional<ConnectorOutputMetadata> finishCreateTable(
            ConnectorSession session,
            ConnectorOutputTableHandle handle,
            Collection<Slice> fragments,
            Collection<ComputedStatistics> statistics)
    {
        if (handle instanceof PaimonWriteHandle placed) {
            writes.finishCreate(session, placed, fragments);
        }
        else {
            lateTable(session).finish(placed -> writes.finishCreate(session, placed, fragments));
        }
        return Optional.empty();
    }

    @Override
    public void cleanupQuery(ConnectorSession session)
    {
        Optional.ofNullable(lateTablesByQuery.get(session.getQueryId())).ifPresent(LateTable::end);
    }

    private LateTable lateTable(ConnectorSession session)
    {
        return requireNonNull(lateTablesByQuery.get(session.getQueryId()), "the statement has not begun");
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
        // Dropping whole partitions writes no changelog
        return Optional.of(table).filter(_ -> handle(table).filter().isAll() && !OptionKeys.DELETE_FORCE_PRODUCE_CHANGELOG.get(handle(table).schema()));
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

    @Override
    public ConnectorAnalyzeMetadata getStatisticsCollectionMetadata(ConnectorSession session, ConnectorTableHandle table, Map<String, Object> properties)
    {
        tables.forWrite(session, handle(table));
        return new ConnectorAnalyzeMetadata(handle(table).withScan(new Scan.Rows(false)), Analysis.wanted(handle(table).schema()));
    }

    @Override
    public ConnectorTableHandle beginStatisticsCollection(ConnectorSession session, ConnectorTableHandle table)
    {
        return table;
    }

    @Override
    public void finishStatisticsCollection(ConnectorSession session, ConnectorTableHandle table, Collection<ComputedStatistics> statistics)
    {
        Analysis.store(tables.state(handle(table).table()), statistics, clock);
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
}
