package dev.tidemark.cli;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.StateCopy;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.watch.HealthFigure;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.history.HistoryHealth;
import dev.tidemark.reader.history.TableHealth;
import org.jspecify.annotations.Nullable;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What {@code inspect} shows of a table, as one line of JSON.
 */
final class TableJson
{
    private TableJson() {}

    /**
     * @param everything whether to list all snapshots, and not just the first and the last few
     */
    static String of(Table table, Instant now, boolean everything)
    {
        TableHealth health = TableHealth.of(TableState.resolve(table, Version.LATEST), now);
        HistoryHealth history = HistoryHealth.of(table, now);
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        fields.put("table", table.name().toString());
        for (HealthFigure figure : HealthFigure.values()) {
            fields.put(figure.label(), figure.of(health, history).orElse(null));
        }
        fields.put("earliest_instant", health.earliestInstant().orElse(null));
        fields.put("history_gaps", history.gaps().stream().map(gap -> ImmutableMap.of("start_time", gap.from(), "end_time", gap.until())).toList());
        fields.put("advice", health.advice());
        fields.put("buckets", health.buckets().stream().map(TableJson::bucket).toList());
        fields.put("snapshots", TableReport.shownSnapshots(table, table.snapshots().ids(), everything).values().stream().map(TableJson::snapshot).toList());
        fields.put("tags", table.tags().all().stream()
                .map(tag -> ImmutableMap.of("name", tag.name(), "snapshot_id", StateCopy.shownId(tag.snapshot()), "time", tag.snapshot().time()))
                .toList());
        return Json.write(fields);
    }

    static String failure(String table, String message)
    {
        return Json.write(ImmutableMap.of("table", table, "error", message));
    }

    private static Map<String, Object> snapshot(Snapshot snapshot)
    {
        return ImmutableMap.of("id", snapshot.id(), "time", snapshot.time(), "kind", snapshot.commitKind());
    }

    private static Map<String, Object> bucket(TableHealth.Bucket bucket)
    {
        List<Map<String, Object>> levels = bucket.levels().entrySet().stream().map(level -> level(level.getKey(), level.getValue())).toList();
        return ImmutableMap.of("partition", bucket.partition(), "bucket", bucket.bucket(), "sorted_runs", bucket.sortedRuns(), "levels", levels);
    }

    private static Map<String, Object> level(int level, List<DataFile> files)
    {
        long rows = files.stream().mapToLong(DataFile::rowCount).sum();
        return ImmutableMap.of("level", level, "files", files.size(), "rows", rows, "bytes", TableReport.bytes(files));
    }
}
