package dev.tidemark.trino.write;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.row.PartitionPaths;
import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.TableState;
import dev.tidemark.trino.catalog.RelationName;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.config.PaimonSessionProperties.InsertExistingPartitionsBehavior;
import dev.tidemark.trino.ddl.SqlDefinitions;
import dev.tidemark.trino.ddl.TableLocations;
import dev.tidemark.trino.handle.HiddenColumns;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.handle.PaimonPartitioningHandle;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import dev.tidemark.trino.handle.TableReference;
import dev.tidemark.trino.read.PartitionFilter;
import dev.tidemark.writer.RowRouting;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.CommitRequest.Operation;
import dev.tidemark.writer.commit.CommitResult;
import dev.tidemark.writer.commit.TableFiles;
import dev.tidemark.writer.commit.WriteSupport;
import dev.tidemark.writer.schema.TableCreation;
import io.airlift.slice.Slice;
import io.trino.spi.connector.ConnectorOutputTableHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableCredentials;
import io.trino.spi.connector.ConnectorTableLayout;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.ConnectorWritableTableHandle;
import io.trino.spi.connector.SaveMode;
import io.trino.spi.connector.TableNotFoundException;

import java.time.Clock;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.Errors.unsupported;
import static dev.tidemark.trino.catalog.RelationName.toTableName;
import static dev.tidemark.trino.config.PaimonSessionProperties.insertExistingPartitionsBehavior;
import static io.trino.spi.StandardErrorCode.ALREADY_EXISTS;
import static java.util.Objects.requireNonNull;

/**
 * The coordinator's side of the statements that change rows. Beginning one changes nothing, since {@code EXPLAIN} does it too.
 */
@Internal
public final class Writes
{
    private final Tables tables;
    private final Clock clock;
    private final Map<String, StatementAttempts> attemptsByQuery = new ConcurrentHashMap<>();
    private final Map<String, LateTable> lateTablesByQuery = new ConcurrentHashMap<>();
    private final Map<String, Optional<String>> locationsByQuery = new ConcurrentHashMap<>();

    public Writes(Tables tables, Clock clock)
    {
        this.tables = requireNonNull(tables, "tables is null");
        this.clock = requireNonNull(clock, "clock is null");
    }

    public StatementAttempts attempts(ConnectorSession session)
    {
        return attemptsByQuery.computeIfAbsent(session.getQueryId(), _ -> new StatementAttempts(StatementAttempts.authorOf(session)));
    }

    public static Optional<ConnectorTableLayout> layout(TableSchema schema)
    {
        RowRouting routing = RowRouting.of(schema);
        // Trino has no layout without a column, so a table with a single writer names its first, which is then ignored
        List<Field> columns = routing.isSingleWriter() ? schema.fields().subList(0, 1) : routing.columns();
        if (!columns.isEmpty()) {
            return Optional.of(new ConnectorTableLayout(new PaimonPartitioningHandle(schema, false), names(columns), false));
        }
        return schema.partitionKeys().isEmpty() ? Optional.empty() : Optional.of(new ConnectorTableLayout(names(schema.partitionFields())));
    }

    public Optional<ConnectorTableLayout> newTableLayout(ConnectorSession session, ConnectorTableMetadata table)
    {
        tables.checkWritable(session);
        return layout(TableCreation.firstSchema(SqlDefinitions.toSchema(table), clock));
    }

    public void create(ConnectorSession session, ConnectorTableMetadata table, SaveMode saveMode)
    {
        if (saveMode == SaveMode.REPLACE) {
            finishCreate(session, beginCreate(session, table, true), List.of());
            return;
        }
        creation(session, table, false).create(toTableName(table.getTable()), SqlDefinitions.toSchema(table));
        tables.forget();
    }

    public ConnectorOutputTableHandle beginCreateAs(ConnectorSession session, ConnectorTableMetadata table, boolean replace)
    {
        TableName name = toTableName(table.getTable());
        if (tables.catalog().findTable(name).isPresent() || creation(session, table, replace).planned(name).isPresent()) {
            return beginCreate(session, table, replace);
        }
        lateTablesByQuery.put(session.getQueryId(), new LateTable(tables.catalog(), () -> beginCreate(session, table, false)));
        return new LateTable.Handle(name);
    }

    public Optional<ConnectorTableCredentials> placeLateTable(ConnectorSession session, ConnectorWritableTableHandle handle)
    {
        return handle instanceof LateTable.Handle ? Optional.of(lateTable(session).place()) : Optional.empty();
    }

    public void finishCreateAs(ConnectorSession session, ConnectorOutputTableHandle handle, Collection<Slice> fragments)
    {
        if (handle instanceof PaimonWriteHandle placed) {
            finishCreate(session, placed, fragments);
        }
        else {
            lateTable(session).finish(placed -> finishCreate(session, placed, fragments));
        }
    }

    public void endQuery(ConnectorSession session)
    {
        Optional.ofNullable(lateTablesByQuery.get(session.getQueryId())).ifPresent(LateTable::end);
    }

    private LateTable lateTable(ConnectorSession session)
    {
        return requireNonNull(lateTablesByQuery.get(session.getQueryId()), "the statement has not begun");
    }

    // The location is checked once, before the statement has put its own files there
    private TableCreation creation(ConnectorSession session, ConnectorTableMetadata table, boolean replace)
    {
        Catalog catalog = tables.writableCatalog(session);
        Optional<String> location = locationsByQuery.computeIfAbsent(session.getQueryId(), _ -> {
            TableLocations locations = new TableLocations(tables);
            Optional<String> requested = locations.requested(table, replace);
            locations.checkOptions(table, requested);
            return requested;
        });
        return new TableCreation(catalog, clock, location);
    }

    private PaimonWriteHandle beginCreate(ConnectorSession session, ConnectorTableMetadata table, boolean replace)
    {
        TableCreation creation = creation(session, table, replace);
        TableCreation.PendingTable pending = creation.begin(toTableName(table.getTable()), SqlDefinitions.toSchema(table), replace);
        return new PaimonWriteHandle(TableReference.of(new TableState(pending.table(), pending.schema(), Optional.empty())), true);
    }

    private void finishCreate(ConnectorSession session, PaimonWriteHandle handle, Collection<Slice> fragments)
    {
        StatementAttempts statement = attempts(session);
        TableCreation creation = new TableCreation(tables.catalog(), clock, locationsByQuery.getOrDefault(session.getQueryId(), Optional.empty()));
        statement.attemptUnlessUndone(() -> commitNewTable(creation, statement, handle.table(), CommitRequest.of(Fragments.decode(fragments))));
    }

    private Table commitNewTable(TableCreation creation, StatementAttempts statement, TableReference target, CommitRequest request)
    {
        // The handle says where the files are, but only the catalog knows how a commit there is made
        Table known = tables.catalog().findTable(target.name()).or(() -> creation.planned(target.name()))
                .orElseThrow(() -> new TableNotFoundException(RelationName.toSchemaTableName(target.name())));
        Table table = new Table(known.storage(), target.name(), target.location(), target.branch(), known.authority());
        // The time of its first schema says since when a table exists, and writing the rows may have taken long
        TableSchema schema = statement.once("schema", () -> target.schema().id() == 0 && !table.schemas().stillHolds(target.schema())
                ? target.schema().withVersion(0, clock.millis())
                : target.schema());
        creation.finish(new TableCreation.PendingTable(table, schema), request, rows -> statement.commit(table, schema, clock, rows));
        tables.forget();
        return table;
    }

    public PaimonWriteHandle beginInsert(ConnectorSession session, PaimonTableHandle handle)
    {
        WriteSupport.check(tables.forWrite(session, handle), handle.schema());
        boolean overwriting = insertExistingPartitionsBehavior(session) == InsertExistingPartitionsBehavior.OVERWRITE;
        if (overwriting && handle.schema().bucketMode() == BucketMode.CROSS_PARTITION) {
            throw unsupported("Cannot overwrite partitions of '%s': its key can move between partitions, so a key could end up in two. "
                    + "Use DELETE and INSERT, or MERGE.", handle.name());
        }
        return new PaimonWriteHandle(handle.table(), overwriting);
    }

    public void finishInsert(ConnectorSession session, PaimonWriteHandle handle, Collection<Slice> fragments)
    {
        List<CommitMessage> messages = Fragments.decode(fragments);
        CommitRequest request = CommitRequest.of(messages).as(Operation.WRITE);
        commit(session, handle.table(), switch (insertExistingPartitionsBehavior(session)) {
            case APPEND -> request;
            case OVERWRITE -> request.overwritingWrittenPartitions().as(Operation.OVERWRITE);
            case ERROR -> request.onlyIf(latest -> checkPartitionsEmpty(latest, messages));
        });
    }

    public PaimonColumnHandle rowId(ConnectorSession session, PaimonTableHandle handle)
    {
        checkRowsChangeable(session, handle);
        return HiddenColumns.rowId(handle.schema());
    }

    public void finishMerge(ConnectorSession session, PaimonMergeHandle handle, Collection<Slice> fragments)
    {
        commit(session, handle.table().table(), CommitRequest.of(Fragments.decode(fragments)));
    }

    /**
     * Whether a {@code DELETE} chooses rows by partition columns alone, and needs no changelog, which dropping partitions would not write.
     */
    public static boolean canDeletePartitions(PaimonTableHandle handle)
    {
        return handle.filter().isAll() && !OptionKeys.DELETE_FORCE_PRODUCE_CHANGELOG.get(handle.schema());
    }

    /**
     * Drops the partitions that the handle's filter chooses, without reading them.
     *
     * @return the number of rows, if it is known without a merge
     */
    public OptionalLong deletePartitions(ConnectorSession session, PaimonTableHandle handle, Operation operation)
    {
        checkRowsChangeable(session, handle);
        return commit(session, handle.table(), CommitRequest.of(List.of()).overwriting(new PartitionFilter(handle)).as(operation)).removedRows();
    }

    private void checkRowsChangeable(ConnectorSession session, PaimonTableHandle handle)
    {
        WriteSupport.check(tables.forWrite(session, handle), handle.schema());
        if (handle.scan() instanceof Scan.Rows(boolean readOptimized) && readOptimized) {
            throw unsupported("Cannot change rows of '%s' while the session property read_optimized hides the newest ones", handle.name());
        }
        handle.table().state().otherBranch().ifPresent(other -> {
            throw unsupported("Cannot change rows of '%s': some of its partitions come from the branch '%s' "
                    + "(scan.fallback-branch or scan.primary-branch)", handle.name(), other.name());
        });
    }

    private CommitResult commit(ConnectorSession session, TableReference target, CommitRequest request)
    {
        StatementAttempts statement = attempts(session);
        try {
            return statement.attempt(() -> statement.commit(tables.table(target), target.schema(), clock, request));
        }
        finally {
            tables.forget();
        }
    }

    private static void checkPartitionsEmpty(TableFiles latest, List<CommitMessage> messages)
    {
        Set<BinaryRow> partitions = messages.stream().map(message -> message.bucket().partition()).collect(toImmutableSet());
        latest.load(partitions);
        for (BinaryRow partition : partitions) {
            if (!latest.buckets(partition).isEmpty()) {
                String path = new PartitionPaths(latest.schema().partitionFields(), latest.schema().options()).path(partition);
                String reason = (path.isEmpty() ? "it" : "its partition " + path) + " has rows, and insert_existing_partitions_behavior is ERROR";
                throw error(ALREADY_EXISTS, "Cannot insert into '%s': %s", latest.table().name(), reason);
            }
        }
    }

    private static List<String> names(List<Field> fields)
    {
        return fields.stream().map(field -> PaimonColumnHandle.of(field).name()).collect(toImmutableList());
    }
}
