package dev.tidemark.trino.system;

import com.google.common.base.Suppliers;
import dev.tidemark.format.Table;
import dev.tidemark.format.erasure.KeyErasure;
import dev.tidemark.format.manifest.ManifestList;
import dev.tidemark.format.snapshot.AnalyzedStatistics;
import dev.tidemark.format.snapshot.Consumers;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.StateCopy;
import dev.tidemark.format.snapshot.Tag;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.history.HistoryHealth;
import dev.tidemark.reader.history.TableHealth;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.Type;

import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Supplier;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.RowType.field;
import static io.trino.spi.type.RowType.rowType;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_MILLIS;

/**
 * The system tables about a table's commits, and about what points at them.
 */
final class HistoryListings
{
    // Columns of $snapshots
    private static final int ID = 0;
    private static final int COMMIT_TIME = 5;

    private HistoryListings() {}

    static SystemContent snapshots(Table table)
    {
        return Listing.filtered(filter -> SnapshotSelection.read(table, filter.getDomain(ID, BIGINT), filter.getDomain(COMMIT_TIME, TIMESTAMP_TZ_MILLIS)))
                .bigint("snapshot_id", Snapshot::id)
                .bigint("schema_id", Snapshot::schemaId)
                .text("commit_user", Snapshot::commitUser)
                .bigint("commit_identifier", Snapshot::commitIdentifier)
                .text("commit_kind", Snapshot::commitKind)
                .instant("commit_time", Snapshot::time)
                .text("base_manifest_list", snapshot -> snapshot.baseManifestList().fileName())
                .text("delta_manifest_list", snapshot -> snapshot.deltaManifestList().fileName())
                .text("changelog_manifest_list", snapshot -> snapshot.changelogManifestList().map(ManifestList::fileName))
                .bigint("total_record_count", Snapshot::totalRecordCount)
                .bigint("delta_record_count", Snapshot::deltaRecordCount)
                .bigint("changelog_record_count", Snapshot::changelogRecordCount)
                .bigint("watermark", Snapshot::watermark)
                .bigint("next_row_id", Snapshot::nextRowId)
                .text("operation", Snapshot::operation);
    }

    static SystemContent tags(Table table)
    {
        return new Listing<>(() -> table.tags().all())
                .text("tag_name", Tag::name)
                .bigint("snapshot_id", tag -> StateCopy.shownId(tag.snapshot()))
                .bigint("schema_id", tag -> tag.snapshot().schemaId())
                .instant("commit_time", tag -> tag.snapshot().time())
                .bigint("record_count", tag -> tag.snapshot().totalRecordCount())
                .wallClock("create_time", tag -> tag.createTime().map(time -> time.toInstant(ZoneOffset.UTC).toEpochMilli()))
                .text("time_retained", tag -> tag.timeRetained().map(Duration::toString));
    }

    static SystemContent branches(Table table)
    {
        return new Listing<>(() -> table.branches().names())
                .text("branch_name", name -> name)
                .instant("create_time", name -> table.branches().createTime(name));
    }

    static SystemContent consumers(Table table)
    {
        return new Listing<>(() -> table.consumers().all())
                .text("consumer_id", Consumers.Position::consumerId)
                .bigint("next_snapshot_id", Consumers.Position::nextSnapshot);
    }

    static SystemContent erasures(Table table)
    {
        return new Listing<>(() -> KeyErasure.all(table))
                .instant("start_time", KeyErasure::started)
                .instant("end_time", KeyErasure::finished)
                .text("erased_by", erasure -> erasure.author().author())
                .text("query_id", erasure -> erasure.author().queryId())
                .bigint("snapshot_id", KeyErasure::snapshotId)
                .bigint("key_count", KeyErasure::keyCount)
                .bigint("unread_file_count", KeyErasure::unreadFiles);
    }

    static SystemContent statistics(TableState state)
    {
        return new Listing<>(() -> state.withOwnFiles().snapshot().flatMap(snapshot -> AnalyzedStatistics.read(state.table(), snapshot)).stream().toList())
                .bigint("snapshot_id", AnalyzedStatistics::snapshotId)
                .bigint("schema_id", AnalyzedStatistics::schemaId)
                .bigint("mergedRecordCount", AnalyzedStatistics::rowCount)
                .bigint("mergedRecordSize", AnalyzedStatistics::sizeInBytes)
                .text("colstat", statistics -> statistics.columnsJson().toString());
    }

    static SystemContent health(Supplier<TableHealth> health, Supplier<HistoryHealth> history)
    {
        Type gap = rowType(field("start_time", TIMESTAMP_TZ_MILLIS), field("end_time", TIMESTAMP_TZ_MILLIS));
        Supplier<HistoryHealth> past = Suppliers.memoize(history::get);
        return new Listing<>(() -> List.of(health.get()))
                .bigint("last_commit_age_seconds", table -> table.lastCommitAge().map(Duration::toSeconds))
                .bigint("watermark_lag_seconds", table -> table.watermarkLag().map(Duration::toSeconds))
                .integer("max_sorted_runs", TableHealth::maxSortedRuns)
                .bigint("stored_rows", TableHealth::storedRows)
                .bigint("live_rows", TableHealth::liveRows)
                .column("stored_rows_per_live_row", DOUBLE, TableHealth::storedRowsPerLiveRow)
                .column("bucket_skew", DOUBLE, TableHealth::bucketSkew)
                .column("compacted_bytes_per_byte_written", DOUBLE, TableHealth::compactedBytesPerByteWritten)
                .instant("earliest_instant", TableHealth::earliestInstant)
                .text("advice", table -> table.advice().isEmpty() ? null : String.join(" ", table.advice()))
                .column("history_gaps", new ArrayType(gap), _ -> past.get().gaps().stream().map(span -> List.of(span.from(), span.until())).toList())
                .bigint("archive_lag_commits", _ -> past.get().lag().map(HistoryHealth.Lag::commits))
                .bigint("archive_lag_seconds", _ -> past.get().lag().map(lag -> lag.time().toSeconds()))
                .bigint("archive_size_in_bytes", _ -> past.get().size().map(HistoryHealth.Size::bytes))
                .bigint("archive_file_count", _ -> past.get().size().map(HistoryHealth.Size::files));
    }
}
