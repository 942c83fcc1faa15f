package dev.tidemark.trino.procedure;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.trino.catalog.BaseTableAccess;
import dev.tidemark.trino.catalog.RelationName;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.TableProcedureMetadata;
import io.trino.spi.session.PropertyMetadata;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.base.session.PropertyMetadataUtil.durationProperty;
import static io.trino.spi.connector.TableProcedureExecutionMode.coordinatorOnly;
import static io.trino.spi.connector.TableProcedureExecutionMode.distributedWithFilteringAndRepartitioning;
import static io.trino.spi.session.PropertyMetadata.booleanProperty;
import static io.trino.spi.session.PropertyMetadata.integerProperty;
import static io.trino.spi.session.PropertyMetadata.longProperty;
import static io.trino.spi.session.PropertyMetadata.stringProperty;

/**
 * The procedures of {@code ALTER TABLE EXECUTE}, and their arguments.
 */
@Internal
public enum TableProcedure
{
    OPTIMIZE,
    RESCALE,
    OPTIMIZE_MANIFESTS,
    EXPIRE_SNAPSHOTS,
    REMOVE_ORPHAN_FILES,
    EXPIRE_PARTITIONS,
    CREATE_TAG,
    DELETE_TAG,
    ROLLBACK_TO_SNAPSHOT,
    ROLLBACK_TO_TAG,
    ARCHIVE_HISTORY,
    DROP_HISTORY,
    RESTORE,
    ERASE,
    ADD_FILES;

    static final String BUCKET = "bucket";
    static final String RETENTION_THRESHOLD = "retention_threshold";
    static final String TAG = "tag";
    static final String SNAPSHOT_ID = "snapshot_id";
    static final String RETAIN = "retain";
    static final String FORCE = "force";
    static final String VERSION = "version";
    static final String LOCATION = "location";
    static final String FORMAT = "format";
    static final String RECURSIVE_DIRECTORY = "recursive_directory";

    public TableProcedureMetadata metadata()
    {
        boolean onWorkers = this == OPTIMIZE || this == RESCALE || this == ARCHIVE_HISTORY || this == RESTORE;
        // Only such a procedure can have a WHERE clause
        boolean scans = onWorkers || this == ERASE;
        return new TableProcedureMetadata(name(), scans ? distributedWithFilteringAndRepartitioning() : coordinatorOnly(), arguments());
    }

    /**
     * Trino's file-based rules let anyone run any table procedure, so each also needs the right to the change that it makes.
     */
    // The access control that Trino hands to a connector demands a null context
    @SuppressWarnings("NullAway")
    void checkAccess(ConnectorAccessControl accessControl, Table table)
    {
        SchemaTableName name = RelationName.toSchemaTableName(table.name());
        Optional<String> branch = table.isMainBranch() ? Optional.empty() : Optional.of(table.branch());
        accessControl.checkCanExecuteTableProcedure(null, name, name());
        switch (this) {
            case OPTIMIZE, OPTIMIZE_MANIFESTS, CREATE_TAG, ARCHIVE_HISTORY, ADD_FILES -> accessControl.checkCanInsertIntoTable(null, name, branch);
            case RESCALE -> accessControl.checkCanSetTableProperties(null, name, Map.of(BUCKET, Optional.empty()));
            case EXPIRE_SNAPSHOTS, REMOVE_ORPHAN_FILES, EXPIRE_PARTITIONS -> accessControl.checkCanDeleteFromTable(null, name, branch);
            case DELETE_TAG, ROLLBACK_TO_SNAPSHOT, ROLLBACK_TO_TAG -> accessControl.checkCanDeleteFromTable(null, name, branch);
            case DROP_HISTORY, ERASE -> accessControl.checkCanDropTable(null, name);
            case RESTORE -> {
                BaseTableAccess.check(accessControl, table, Optional.empty());
                accessControl.checkCanInsertIntoTable(null, name, branch);
                accessControl.checkCanDeleteFromTable(null, name, branch);
                Set<String> columns = table.schemas().latest().fields().stream().map(field -> PaimonColumnHandle.of(field).name()).collect(toImmutableSet());
                accessControl.checkCanUpdateTableColumns(null, name, branch, columns);
            }
        }
    }

    private List<PropertyMetadata<?>> arguments()
    {
        PropertyMetadata<?> tag = stringProperty(TAG, "Name of the tag", null, false);
        PropertyMetadata<?> snapshotId = longProperty(SNAPSHOT_ID, "Id of the snapshot", null, false);
        PropertyMetadata<?> force = booleanProperty(FORCE, "Also delete the tags of later snapshots", false, false);
        return switch (this) {
            case OPTIMIZE, OPTIMIZE_MANIFESTS, ARCHIVE_HISTORY, DROP_HISTORY -> List.of();
            case RESCALE -> List.of(integerProperty(BUCKET, "The new number of buckets", null, false));
            case EXPIRE_SNAPSHOTS, REMOVE_ORPHAN_FILES, EXPIRE_PARTITIONS -> List.of(
                    durationProperty(RETENTION_THRESHOLD, "Remove only what is older than this", null, false));
            case CREATE_TAG -> List.of(tag, snapshotId, durationProperty(RETAIN, "How long the tag is kept; for ever if not given", null, false));
            case ERASE -> List.of(durationProperty(RETENTION_THRESHOLD, "No write of another engine takes as long as this", null, false));
            case ADD_FILES -> List.of(
                    stringProperty(LOCATION, "The folder of the files, or one file", null, false),
                    stringProperty(FORMAT, "PARQUET or ORC", null, false),
                    stringProperty(RECURSIVE_DIRECTORY, "Whether to take the files in subfolders: true, false or fail", "fail", false),
                    booleanProperty(FORCE, "Also take files that were added before", false, false));
            case DELETE_TAG -> List.of(tag);
            case ROLLBACK_TO_SNAPSHOT -> List.of(snapshotId, force);
            case ROLLBACK_TO_TAG -> List.of(tag, force);
            case RESTORE -> List.of(stringProperty(VERSION, "The snapshot id, tag or time whose rows the table is to have", null, false));
        };
    }
}
