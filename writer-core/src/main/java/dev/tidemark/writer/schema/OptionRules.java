package dev.tidemark.writer.schema;

import com.google.common.base.Splitter;
import dev.tidemark.format.schema.ChangelogProducer;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType.RowOf;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.writer.option.KnownOptions;
import io.trino.spi.TrinoException;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static dev.tidemark.writer.schema.TypeParts.is;
import static dev.tidemark.writer.schema.TypeParts.isText;
import static dev.tidemark.writer.schema.TypeParts.isTimestamp;
import static java.util.Locale.ROOT;

/**
 * Paimon's rules for the values of options, and for the features that only Flink and Spark carry out.
 */
final class OptionRules
{
    private static final String STATS_MODE = "(?i)none|counts|full|truncate\\(0*[1-9]\\d*\\)";
    // For each scan mode, the options of which it takes exactly one
    private static final Map<String, List<String>> SELECTORS = Map.of(
            "from-timestamp", List.of("scan.timestamp-millis", "scan.timestamp"),
            "from-snapshot", List.of("scan.snapshot-id", "scan.tag-name", "scan.watermark"),
            "from-snapshot-full", List.of("scan.snapshot-id"),
            "from-file-creation-time", List.of("scan.file-creation-time-millis"),
            "incremental", List.of("incremental-between", "incremental-between-timestamp", "incremental-to-auto-tag"));

    private OptionRules() {}

    static void values(TableSchema schema, Violations rules)
    {
        Options options = schema.options();
        options.asMap().forEach((key, value) -> {
            misspelling(key, value).ifPresent(problem -> rules.require(false, "%s", problem));
            if (key.endsWith("stats-mode") && (key.startsWith("fields.") || KnownOptions.property(key).isPresent())) {
                rules.require(value.matches(STATS_MODE), "option '%s' must be none, counts, truncate(n) or full, but is '%s'", key, value);
            }
            if (key.endsWith(".per.level") && KnownOptions.property(key).isPresent()) {
                String item = "\\s*\\d+\\s*:\\s*(%s)\\s*".formatted(key.contains("stats-mode") ? STATS_MODE : "\\w+");
                rules.require(
                        options.getList(key).stream().allMatch(level -> level.matches(item)),
                        "option '%s' must be a list of level:value, but is '%s'",
                        key,
                        value);
            }
        });
        rules.require(OptionKeys.TARGET_FILE_ROW_NUM.orDefault(options) > 0, "'target-file-row-num' must be at least 1");
        rules.require(!OptionKeys.AUTO_CREATE.orDefault(options), "'auto-create' cannot be set on a table of a catalog");
    }

    static void columns(TableSchema schema, Violations rules)
    {
        Options options = schema.options();
        for (String key : options.asMap().keySet()) {
            List<String> parts = Splitter.on('.').splitToList(key);
            rules.require(
                    !key.startsWith("fields") || key.startsWith("fields."), "Paimon takes option '%s' for one about a column, as it starts with 'fields'", key);
            if (key.startsWith("fields.") && parts.size() > 3) {
                rules.require(
                        schema.field(parts.get(1)).filter(column -> column.type() instanceof RowOf).isEmpty(), "option '%s' cannot reach into a ROW", key);
            }
            if (key.equals("sequence.field") || (key.startsWith("fields.") && key.endsWith(".sequence-group"))) {
                rules.require(!options.getList(key).isEmpty(), "'%s' must name a column", key);
            }
        }
        single(schema, rules, "rowkind.field")
                .ifPresent(column -> rules.require(isText(column.type()), "'rowkind.field' needs column '%s' to be text", column));
        single(schema, rules, "record-level.time-field").ifPresent(column -> rules.require(
                is(column.type(), TypeKind.INT, TypeKind.BIGINT) || isTimestamp(column.type()),
                "'record-level.time-field' needs column '%s' to be an INT, a BIGINT or a timestamp",
                column));
        rules.require(
                !schema.hasPrimaryKey() || !OptionKeys.RECORD_LEVEL_EXPIRE_TIME.isSet(options) || OptionKeys.RECORD_LEVEL_TIME_FIELD.isSet(options),
                "'record-level.expire-time' needs 'record-level.time-field'");
    }

    static void scanMode(TableSchema schema, Violations rules)
    {
        Options options = schema.options();
        // Paimon infers the mode from any selector but incremental-to-auto-tag
        String mode = Optional.of(OptionKeys.SCAN_MODE.get(options).toLowerCase(ROOT)).filter(text -> !text.equals("default"))
                .or(() -> Stream.of("from-timestamp", "from-snapshot", "from-file-creation-time", "incremental")
                        .filter(implied -> selectors(implied).stream().anyMatch(key -> options.contains(key) && !key.equals("incremental-to-auto-tag"))
                                || (implied.equals("from-snapshot") && OptionKeys.SCAN_VERSION.isSet(options)))
                        .findFirst())
                .orElse("latest-full");
        List<String> own = selectors(mode);
        rules.require(
                own.isEmpty() || own.stream().filter(options::contains).count() == 1,
                "'scan.mode' = '%s', which 'scan.version' implies too, needs exactly one of %s",
                mode,
                own);
        SELECTORS.values().stream().flatMap(List::stream).filter(key -> !own.contains(key) && !key.equals("scan.watermark")).sorted()
                .forEach(key -> rules.require(!options.contains(key), "'scan.mode' = '%s' excludes '%s'", mode, key));
    }

    static void features(TableSchema schema, Violations rules)
    {
        Options options = schema.options();
        rules.require(
                !OptionKeys.PRIMARY_KEY_NULLABLE.orDefault(options), "'primary-key.nullable' is not supported: the columns of a primary key are NOT NULL");
        rules.require(
                !OptionKeys.TABLE_READ_SEQUENCE_NUMBER_ENABLED.orDefault(options) || schema.hasPrimaryKey(),
                "'table-read.sequence-number.enabled' needs a primary key");
        rules.require(
                !OptionKeys.QUERY_AUTH_ENABLED.orDefault(options)
                        || Set.of("table", "materialized-table").contains(OptionKeys.TYPE.get(options).toLowerCase(ROOT)),
                "'query-auth.enabled' needs a 'type' of table or materialized-table");
        rules.require(
                !OptionKeys.DATA_EVOLUTION_NESTED_FIELD_ENABLED.orDefault(options) || OptionKeys.DATA_EVOLUTION_ENABLED.orDefault(options),
                "'data-evolution.nested-field.enabled' needs 'data-evolution.enabled'");
        if (OptionKeys.DATA_EVOLUTION_ENABLED.orDefault(options)) {
            rules.require(OptionKeys.ROW_TRACKING_ENABLED.orDefault(options), "'data-evolution.enabled' needs 'row-tracking.enabled'");
            rules.require(!OptionKeys.CLUSTERING_INCREMENTAL.orDefault(options), "'data-evolution.enabled' excludes 'clustering.incremental'");
        }
        if (OptionKeys.CLUSTERING_INCREMENTAL.orDefault(options) && rules.require(!schema.hasPrimaryKey(), "'clustering.incremental' excludes a primary key")
                && schema.bucketCount() != -1) {
            rules.require(
                    !OptionKeys.BUCKET_APPEND_ORDERED.orDefault(options),
                    "'clustering.incremental' with buckets needs 'bucket-append-ordered' = 'false'");
            rules.require(!OptionKeys.DELETION_VECTORS_ENABLED.orDefault(options), "'clustering.incremental' with buckets excludes 'deletion-vectors.enabled'");
        }
        if (OptionKeys.MANIFEST_SORT_ENABLED.orDefault(options)) {
            rules.require(
                    !schema.partitionKeys().isEmpty() || OptionKeys.DATA_EVOLUTION_ENABLED.orDefault(options),
                    "'manifest-sort.enabled' needs a partitioned table");
            OptionKeys.MANIFEST_SORT_PARTITION_FIELD.get(options).filter(name -> !name.isEmpty())
                    .ifPresent(name -> rules.require(
                            schema.partitionKeys().contains(name), "'manifest-sort.partition-field' names '%s', which is not a partition key", name));
        }
    }

    static void chain(TableSchema schema, Violations rules)
    {
        Options options = schema.options();
        if (!OptionKeys.CHAIN_TABLE_ENABLED.orDefault(options)) {
            return;
        }
        List<String> partitionKeys = schema.partitionKeys();
        List<String> chained = OptionKeys.CHAIN_TABLE_CHAIN_PARTITION_KEYS.get(options);
        rules.require(
                schema.hasPrimaryKey() && !partitionKeys.isEmpty() && schema.bucketCount() > 0,
                "'chain-table.enabled' needs a primary key, partitions and fixed buckets");
        rules.require(OptionKeys.TYPE.get(options).equalsIgnoreCase("table"), "'chain-table.enabled' needs 'type' = 'table'");
        for (String key : List.of("sequence.field", "partition.timestamp-pattern", "partition.timestamp-formatter")) {
            rules.require(options.contains(key), "'chain-table.enabled' needs '%s'", key);
        }
        rules.require(logsAtMostInput(options), "'chain-table.enabled' allows only the changelog producers none and input");
        rules.require(
                !OptionKeys.DELETION_VECTORS_ENABLED.orDefault(options) || engine(options) == MergeEngine.DEDUPLICATE,
                "'chain-table.enabled' allows deletion vectors only with the deduplicate engine");
        rules.require(
                !OptionKeys.PARTITION_EXPIRATION_TIME.isSet(options) || OptionKeys.PARTITION_EXPIRATION_STRATEGY.get(options).equals("values-time"),
                "'chain-table.enabled' needs 'partition.expiration-strategy' = 'values-time'");
        rules.require(
                chained.size() <= partitionKeys.size() && partitionKeys.subList(partitionKeys.size() - chained.size(), partitionKeys.size()).equals(chained),
                "'chain-table.chain-partition-keys' must be the last partition keys");
    }

    static void clusteredKey(TableSchema schema, Violations rules)
    {
        Options options = schema.options();
        if (!OptionKeys.PK_CLUSTERING_OVERRIDE.orDefault(options)) {
            return;
        }
        rules.require(!OptionKeys.CLUSTERING_COLUMNS.get(options).isEmpty(), "'pk-clustering-override' needs 'clustering.columns'");
        rules.require(
                engine(options) == MergeEngine.FIRST_ROW
                        || (engine(options) == MergeEngine.DEDUPLICATE && OptionKeys.DELETION_VECTORS_ENABLED.orDefault(options)),
                "'pk-clustering-override' needs the first-row engine, or the deduplicate engine with deletion vectors");
        for (String key : List.of("record-level.expire-time", "sequence.field")) {
            rules.require(!options.contains(key), "'pk-clustering-override' excludes '%s'", key);
        }
        rules.require(logsAtMostInput(options), "'pk-clustering-override' allows only the changelog producers none and input");
    }

    private static Optional<String> misspelling(String key, String value)
    {
        try {
            return Optional.of(KnownOptions.normalize(key, value))
                    .filter(spelling -> !spelling.equalsIgnoreCase(value))
                    .map(spelling -> "Paimon cannot read '%s' in option '%s'; write '%s'".formatted(value, key, spelling));
        }
        catch (TrinoException e) {
            return Optional.of(e.getRawMessage());
        }
    }

    private static Optional<Field> single(TableSchema schema, Violations rules, String key)
    {
        Optional<String> name = schema.options().get(key);
        name.ifPresent(text -> rules.require(schema.field(text).isPresent(), "'%s' must name one column, but is '%s'", key, text));
        return name.flatMap(schema::field);
    }

    private static List<String> selectors(String mode)
    {
        return SELECTORS.getOrDefault(mode, List.of());
    }

    private static MergeEngine engine(Options options)
    {
        return OptionKeys.MERGE_ENGINE.get(options);
    }

    private static boolean logsAtMostInput(Options options)
    {
        return Set.of(ChangelogProducer.NONE, ChangelogProducer.INPUT).contains(ChangelogProducer.of(options));
    }
}
