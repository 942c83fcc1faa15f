package dev.tidemark.reader;

import dev.tidemark.format.Table;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType.Unsupported;
import dev.tidemark.format.type.Field;
import io.trino.spi.TrinoException;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static java.util.Locale.ROOT;

/**
 * Refuses the options under which reading a table in the ordinary way would give wrong rows without an error.
 */
public final class ReadSupport
{
    private static final List<String> SWITCHES = List.of(
            "data-evolution.enabled",
            "pk-clustering-override",
            "chain-table.enabled",
            "query-auth.enabled",
            "postpone.merge-on-read");
    private static final List<String> SETTINGS = List.of(
            "vector.file.format",
            "scan.fallback-snapshot-branch",
            "scan.fallback-delta-branch",
            "scan.snapshot-id",
            "scan.tag-name",
            "scan.version",
            "scan.timestamp",
            "scan.timestamp-millis",
            "log.scan.timestamp-millis",
            "scan.watermark",
            "scan.file-creation-time-millis",
            "scan.creation-time-millis",
            "scan.bucket",
            "incremental-between",
            "incremental-between-timestamp",
            "incremental-to-auto-tag");
    private static final List<String> COLUMNS_STORED_ELSEWHERE = List.of("blob-field", "blob-descriptor-field", "blob-view-field", "vector-field");

    private ReadSupport() {}

    public static void check(Table table, TableSchema schema)
    {
        Options options = schema.options();
        for (String key : SWITCHES) {
            if (options.getBoolean(key, false)) {
                throw refusal(table, options, key);
            }
        }
        for (String key : SETTINGS) {
            if (options.contains(key)) {
                throw refusal(table, options, key);
            }
        }
        checkOneOf(table, options, "type", "table", "materialized-table");
        checkOneOf(table, options, "manifest.format", "avro", "orc", "parquet");
        checkOneOf(table, options, "scan.mode", "default", "full", "latest-full", "latest");
        checkOneOf(table, options, "branch", table.branch().toLowerCase(ROOT));
        if (schema.hasPrimaryKey()) {
            checkOneOf(table, options, "merge-engine", Stream.of(MergeEngine.values()).map(Options::spelling).toArray(String[]::new));
        }
        else {
            checkOneOf(table, options, "write-mode", "auto", "append-only");
        }
    }

    /**
     * A table that is under the catalog's row filters now must not be read through a version from before they applied.
     */
    static void checkPastIsReadable(Table table, TableSchema current)
    {
        if (current.options().getBoolean("query-auth.enabled", false)) {
            throw refusal(table, current.options(), "query-auth.enabled");
        }
    }

    /**
     * Gives the type {@link Unsupported} to the columns whose values are not where their type says, so that the others can be read.
     */
    public static TableSchema withUnreadableColumnsMarked(TableSchema schema)
    {
        List<Field> fields = schema.fields().stream()
                .map(field -> unreadableBecause(schema.options(), field)
                        .filter(_ -> field.type().isSupported())
                        .map(option -> "STORED UNDER " + option.toUpperCase(ROOT))
                        .map(name -> field.withType(new Unsupported(name, "\"" + name + "\"", true)))
                        .orElse(field))
                .toList();
        return new TableSchema(schema.id(), fields, schema.highestFieldId(), schema.partitionKeys(), schema.primaryKeys(), schema.options(), schema.comment(), schema.timeMillis());
    }

    private static Optional<String> unreadableBecause(Options options, Field field)
    {
        if (options.get("fields." + field.name() + ".map.storage-layout").filter("shared-shredding"::equalsIgnoreCase).isPresent()) {
            return Optional.of("map.storage-layout=shared-shredding");
        }
        return COLUMNS_STORED_ELSEWHERE.stream().filter(option -> options.getList(option).contains(field.name())).findFirst();
    }

    private static void checkOneOf(Table table, Options options, String key, String... supported)
    {
        if (options.get(key).filter(value -> Stream.of(supported).noneMatch(known -> fold(known).equals(fold(value)))).isPresent()) {
            throw refusal(table, options, key);
        }
    }

    private static String fold(String value)
    {
        return value.strip().toLowerCase(ROOT).replace('_', '-');
    }

    private static TrinoException refusal(Table table, Options options, String key)
    {
        return new TrinoException(NOT_SUPPORTED, "Cannot read table %s: the option '%s' = '%s' is not supported. Read it with Flink or Spark, or remove the option if Paimon allows that"
                .formatted(table, key, options.get(key).orElseThrow()));
    }
}
