package dev.tidemark.format.snapshot;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableMap;
import dev.tidemark.Api;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.io.WriterIds;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * What ANALYZE found in one snapshot. Later snapshots of the same schema keep pointing at it.
 *
 * @param columns by column name
 */
@Api
public record AnalyzedStatistics(long snapshotId, long schemaId, OptionalLong rowCount, OptionalLong sizeInBytes, Map<String, Column> columns)
{
    public AnalyzedStatistics
    {
        columns = ImmutableMap.copyOf(columns);
    }

    public static Optional<AnalyzedStatistics> read(Table table, Snapshot snapshot)
    {
        return snapshot.statistics()
                .map(table::statisticsPath)
                .map(path -> table.storage().readIfExists(path, AnalyzedStatistics::parse).orElseThrow(() -> Storage.missing(path, null)));
    }

    /**
     * @return the name of the new file
     */
    public String write(Table table)
    {
        ObjectNode json = JsonObject.newNode().put("snapshotId", snapshotId).put("schemaId", schemaId);
        rowCount.ifPresent(rows -> json.put("mergedRecordCount", rows));
        sizeInBytes.ifPresent(size -> json.put("mergedRecordSize", size));
        json.set("colStats", columnsJson());
        String fileName = "stat-" + WriterIds.next() + "-0";
        table.storage().writeNew(table.statisticsPath(fileName), JsonObject.toBytes(json));
        return fileName;
    }

    public ObjectNode columnsJson()
    {
        ObjectNode all = JsonObject.newNode();
        columns.forEach((name, column) -> {
            ObjectNode json = all.putObject(name).put("colId", column.fieldId());
            column.distinctCount().ifPresent(count -> json.put("distinctCount", count));
            column.min().ifPresent(min -> json.put("min", min));
            column.max().ifPresent(max -> json.put("max", max));
            column.nullCount().ifPresent(count -> json.put("nullCount", count));
            column.averageLength().ifPresent(length -> json.put("avgLen", length));
            column.maxLength().ifPresent(length -> json.put("maxLen", length));
        });
        return all;
    }

    private static AnalyzedStatistics parse(byte[] bytes)
    {
        JsonObject json = JsonObject.parse(bytes);
        Map<String, Column> columns = new LinkedHashMap<>();
        json.find("colStats").ifPresent(all -> all.properties().forEach(entry -> {
            JsonObject column = new JsonObject(entry.getValue());
            columns.put(entry.getKey(), new Column(
                    column.getInt("colId"),
                    column.findLong("distinctCount"),
                    column.findText("min"),
                    column.findText("max"),
                    column.findLong("nullCount"),
                    column.findLong("avgLen"),
                    column.findLong("maxLen")));
        }));
        return new AnalyzedStatistics(
                json.getLong("snapshotId"), json.getLong("schemaId"), json.findLong("mergedRecordCount"), json.findLong("mergedRecordSize"), columns);
    }

    /**
     * @param min in Paimon's spelling for the column's type, which Paimon parses when it reads the file
     */
    public record Column(
            int fieldId,
            OptionalLong distinctCount,
            Optional<String> min,
            Optional<String> max,
            OptionalLong nullCount,
            OptionalLong averageLength,
            OptionalLong maxLength) {}
}
