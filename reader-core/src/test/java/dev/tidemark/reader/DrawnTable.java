package dev.tidemark.reader;

import com.google.common.base.Splitter;
import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.ColumnStats;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.manifest.ManifestFile;
import dev.tidemark.format.manifest.ManifestWriter;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.type.Field;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.Warehouse;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A table of BIGINT columns that has schemas, snapshots and manifests, but no data files. A commit is drawn with a line for each file,
 * such as {@code a L5 k=1..10 v=7 bucket=1 mb=200}: its name, its level, the least and greatest value of some columns, its bucket and
 * its size. What is left out is 0. A minus before the name deletes the file. Times are minutes of one day.
 */
public final class DrawnTable
{
    private final Table table;
    private final List<ManifestFile> manifests = new ArrayList<>();
    private long commits;
    private long files;

    /**
     * @param options separated by spaces
     */
    public DrawnTable(String columns, String options)
    {
        this.table = Warehouse.inMemory().create("drawn", columns, options.split(" "));
    }

    public static Instant minute(int minute)
    {
        return Instant.parse("2026-03-01T00:00:00Z").plusSeconds(60L * minute);
    }

    public Table table()
    {
        return table;
    }

    public TableState state(Version version)
    {
        return TableState.resolve(table, version);
    }

    /**
     * Adds a schema. Columns keep their ids by their position.
     */
    public DrawnTable alter(int minute, String columns, String options)
    {
        TableSchema next = Definitions.schema(columns, options.split(" "));
        table.schemas().create(new TableSchema(
                table.schemas().latest().id() + 1,
                next.fields(),
                next.highestFieldId(),
                next.partitionKeys(),
                next.primaryKeys(),
                next.options(),
                Optional.empty(),
                minute(minute).toEpochMilli()));
        return this;
    }

    public DrawnTable commit(String drawing)
    {
        return commit(0, drawing);
    }

    public DrawnTable commit(int minute, String drawing)
    {
        TableSchema schema = table.schemas().latest();
        ManifestWriter writer = new ManifestWriter(table, schema);
        List<ManifestFile> added = writer.writeManifests(drawing.lines().map(line -> entry(schema, line)).toList());
        table.snapshots().create(Snapshot.fromJson(
                """
                {"version": 3, "id": %s, "schemaId": %s, "baseManifestList": "%s", "deltaManifestList": "%s", "timeMillis": %s,
                 "commitUser": "user", "commitIdentifier": 1, "commitKind": "APPEND"}
                """.formatted(
                        ++commits, schema.id(), writer.writeList(manifests).fileName(), writer.writeList(added).fileName(), minute(minute).toEpochMilli())));
        table.snapshots().writeLatestHint(commits);
        manifests.addAll(added);
        return this;
    }

    private ManifestEntry entry(TableSchema schema, String line)
    {
        List<String> words = Splitter.on(' ').omitEmptyStrings().splitToList(line);
        Map<String, String> values = Definitions.options(words.stream().skip(2).toArray(String[]::new));
        ColumnStats keys = statistics(schema.trimmedKey(), values);
        files++;
        DataFile file = new DataFile(
                words.getFirst().replace("-", ""),
                Long.parseLong(values.getOrDefault("mb", "0")) << 20,
                1_000,
                keys.minValues(),
                keys.maxValues(),
                keys,
                statistics(schema.fields(), values),
                files,
                files,
                schema.id(),
                Integer.parseInt(words.get(1).substring(1)),
                List.of(),
                OptionalLong.empty(),
                OptionalLong.of(0),
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                OptionalLong.empty(),
                Optional.empty());
        BucketId bucket = new BucketId(statistics(schema.partitionFields(), values).minValues(), Integer.parseInt(values.getOrDefault("bucket", "0")));
        ManifestEntry entry = ManifestEntry.add(bucket, OptionKeys.BUCKET.get(schema), file);
        return line.startsWith("-") ? entry.toDelete() : entry;
    }

    private static ColumnStats statistics(List<Field> columns, Map<String, String> values)
    {
        List<List<Long>> ranges = columns.stream()
                .map(column -> Splitter.on("..").splitToStream(values.getOrDefault(column.name(), "0")).map(Long::valueOf).toList())
                .toList();
        return new ColumnStats(
                BinaryRow.of(columns, ranges.stream().map(List::getFirst).toList()),
                BinaryRow.of(columns, ranges.stream().map(List::getLast).toList()),
                Collections.nCopies(columns.size(), 0L));
    }
}
