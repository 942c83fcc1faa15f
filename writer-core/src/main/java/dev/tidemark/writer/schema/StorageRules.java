package dev.tidemark.writer.schema;

import com.google.common.collect.Streams;
import dev.tidemark.format.file.avro.AvroFileWriter;
import dev.tidemark.format.schema.ChangelogProducer;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.OptionKey;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.DataType.MapOf;
import dev.tidemark.format.type.DataType.MultisetOf;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

import static dev.tidemark.writer.schema.TypeParts.holdsBlobs;
import static dev.tidemark.writer.schema.TypeParts.is;
import static dev.tidemark.writer.schema.TypeParts.isTimestamp;
import static java.util.Locale.ROOT;

/**
 * Paimon's rules for columns that are stored in a way of their own: BLOBs, vectors, shredded maps and variants, and what Iceberg is shown.
 */
final class StorageRules
{
    static final List<String> BLOB_LISTS = List.of("blob-field", "blob-descriptor-field", "blob-view-field", "video-frame-field");

    private StorageRules() {}

    static boolean isShredded(Options options, String column)
    {
        return OptionKeys.FIELD_MAP_STORAGE_LAYOUT.of(column).get(options).filter("shared-shredding"::equalsIgnoreCase).isPresent();
    }

    /**
     * Every format that the table may write, at any level or in its changelog.
     */
    static List<String> formats(Options options)
    {
        return everywhere(options, OptionKeys.FILE_FORMAT, OptionKeys.CHANGELOG_FILE_FORMAT, OptionKeys.FILE_FORMAT_PER_LEVEL);
    }

    private static List<String> everywhere(Options options, OptionKey<String> data, OptionKey<Optional<String>> changelog, OptionKey<List<String>> perLevel)
    {
        Stream<String> ofLevels = perLevel.get(options).stream().map(level -> level.substring(level.indexOf(':') + 1).strip());
        return Streams.concat(Stream.of(data.get(options)), changelog.get(options).stream(), ofLevels).map(value -> value.toLowerCase(ROOT)).toList();
    }

    static void avroNames(TableSchema schema, Violations rules)
    {
        if (!formats(schema.options()).contains("avro")) {
            return;
        }
        Stream<Field> members = schema.fields().stream()
                .flatMap(column -> TypeParts.of(column.type()))
                .flatMap(type -> type instanceof DataType.RowOf row ? row.fields().stream() : Stream.of());
        Stream.concat(schema.fields().stream(), members).map(Field::name).forEach(name -> rules.require(
                AvroFileWriter.isValidName(name),
                "Avro files cannot have a field named '%s'. Use only letters, digits and '_', or another 'file.format'",
                name));
    }

    static void blobs(TableSchema schema, Violations rules)
    {
        Options options = schema.options();
        Set<String> inline = new HashSet<>();
        for (String key : BLOB_LISTS) {
            boolean nests = key.equals("blob-field");
            listed(schema, rules, key, "BLOB", type -> nests ? holdsBlobs(type) : is(type, "BLOB"));
            if (!nests) {
                options.getList(key).stream()
                        .distinct()
                        .forEach(name -> rules.require(inline.add(name), "'%s' names '%s', which is stored in another way already", key, name));
            }
        }
        rules.require(OptionKeys.VIDEO_FRAME_FIELD.get(options).isEmpty() || !schema.hasPrimaryKey(), "'video-frame-field' excludes a primary key");
        List<Field> blobs = schema.fields().stream().filter(field -> holdsBlobs(field.type())).toList();
        if (blobs.isEmpty()) {
            return;
        }
        rules.require(blobs.size() < schema.fields().size(), "a table with BLOB columns needs another column");
        rules.require(schema.hasPrimaryKey() || OptionKeys.DATA_EVOLUTION_ENABLED.get(options), "BLOB columns need a primary key or 'data-evolution.enabled'");
        for (Field blob : blobs) {
            rules.require(ColumnOptions.dependingOn(options, blob.name()).isEmpty(), "BLOB column '%s' cannot order or place rows", blob);
            if (schema.hasPrimaryKey() && !inline.contains(blob.name())) {
                rules.require(OptionKeys.MERGE_ENGINE.get(options) == MergeEngine.DEDUPLICATE, "BLOB column '%s' needs 'merge-engine' = 'deduplicate'", blob);
                rules.require(ChangelogProducer.of(options) == ChangelogProducer.NONE, "BLOB column '%s' excludes 'changelog-producer'", blob);
                for (String key : List.of("data-file.external-paths", "pk-clustering-override")) {
                    rules.require(options.get(key).filter(value -> !value.equalsIgnoreCase("false")).isEmpty(), "BLOB column '%s' excludes '%s'", blob, key);
                }
            }
        }
    }

    static void vectors(TableSchema schema, Violations rules)
    {
        listed(schema, rules, "vector-field", "VECTOR", type -> is(type, "VECTOR"));
        if (OptionKeys.VECTOR_FILE_FORMAT.isSet(schema.options())) {
            rules.require(OptionKeys.DATA_EVOLUTION_ENABLED.get(schema), "'vector.file.format' needs 'data-evolution.enabled'");
            rules.require(!schema.fields().stream().allMatch(field -> is(field.type(), "VECTOR")), "'vector.file.format' needs a column that is no VECTOR");
        }
    }

    static void shreddedMaps(TableSchema schema, Violations rules)
    {
        Options options = schema.options();
        List<String> compressions = everywhere(
                options, OptionKeys.FILE_COMPRESSION, OptionKeys.CHANGELOG_FILE_COMPRESSION, OptionKeys.FILE_COMPRESSION_PER_LEVEL);
        for (Field column : schema.fields()) {
            if (OptionKeys.FIELD_MAP_STORAGE_LAYOUT.of(column.name()).isSet(options)) {
                rules.require(column.type() instanceof MapOf, "'map.storage-layout' is set for column '%s', which is not a map", column);
            }
            if (!isShredded(options, column.name())) {
                continue;
            }
            rules.require(
                    column.type() instanceof MapOf map && is(map.key(), TypeKind.VARCHAR) && !map.key().nullable() && map.value().isSupported(),
                    "'map.storage-layout' = 'shared-shredding' needs column '%s' to be a map with keys of STRING NOT NULL",
                    column);
            rules.require(
                    OptionKeys.FIELD_MAP_SHARED_SHREDDING_MAX_COLUMNS.of(column.name()).get(options).orElse(1) > 0,
                    "'map.shared-shredding.max-columns' of column '%s' must be positive",
                    column);
            rules.require(
                    !formats(options).contains("avro"),
                    "the 'map.storage-layout' of column '%s' needs Parquet or ORC files",
                    column);
            rules.require(
                    Set.of("none", "lz4", "zstd").containsAll(compressions),
                    "the 'map.storage-layout' of column '%s' needs the compression none, lz4 or zstd",
                    column);
            rules.require(schema.bucketCount() != -2, "the 'map.storage-layout' of column '%s' excludes 'bucket' = -2", column);
            holding(schema, type -> is(type, TypeKind.VARIANT) || type instanceof MultisetOf)
                    .forEach(other -> rules.require(
                            false, "the 'map.storage-layout' of column '%s' excludes the VARIANT or MULTISET in column '%s'", column, other));
        }
    }

    static void shreddedVariants(TableSchema schema, Violations rules)
    {
        Options options = schema.options();
        double admission = OptionKeys.VARIANT_SHREDDING_MIN_FIELD_CARDINALITY_RATIO.orDefault(options);
        rules.require(OptionKeys.VARIANT_SHREDDING_MAX_INFER_BUFFER_ROW.orDefault(options) > 0, "'variant.shredding.maxInferBufferRow' must be positive");
        rules.require(admission >= 0 && admission <= 1, "'variant.shredding.minFieldCardinalityRatio' must be between 0 and 1");
        if (OptionKeys.VARIANT_SHREDDING_INFERENCE_MODE.get(options).equalsIgnoreCase("adaptive")) {
            double retention = OptionKeys.VARIANT_SHREDDING_ADAPTIVE_RETENTION_RATIO.orDefault(options);
            rules.require(
                    OptionKeys.VARIANT_SHREDDING_ADAPTIVE_MAX_INFER_BUFFER_ROW.orDefault(options) > 0,
                    "'variant.shredding.adaptive.maxInferBufferRow' must be positive");
            rules.require(
                    retention >= 0 && retention <= admission,
                    "'variant.shredding.adaptive.retentionRatio' must be between 0 and 'variant.shredding.minFieldCardinalityRatio'");
        }
    }

    static void geospatial(TableSchema schema, Violations rules)
    {
        Options options = schema.options();
        for (Field column : holding(schema, StorageRules::isGeospatial)) {
            rules.require(
                    formats(options).stream().allMatch("parquet"::equals),
                    "geospatial column '%s' needs 'file.format' = 'parquet'",
                    column);
            rules.require(
                    Stream.of("clustering.columns", "bucket-key", "sequence.field").noneMatch(key -> options.getList(key).contains(column.name())),
                    "geospatial column '%s' cannot order or place rows",
                    column);
        }
    }

    static void iceberg(TableSchema schema, Violations rules)
    {
        String storage = OptionKeys.METADATA_ICEBERG_STORAGE.get(schema).toLowerCase(ROOT);
        if (storage.equals("disabled")) {
            return;
        }
        holding(schema, type -> is(type, "BLOB") || is(type, "VECTOR")
                || (type instanceof Atomic atomic
                && ((isTimestamp(type) && (atomic.size() < 3 || atomic.size() > 6)) || (is(type, TypeKind.TIME) && atomic.size() > 3))))
                .forEach(column -> rules.require(false, "'metadata.iceberg.storage' cannot publish the type of column '%s'", column));
        holding(schema, type -> is(type, TypeKind.VARIANT) || isGeospatial(type)).forEach(column -> rules.require(
                OptionKeys.METADATA_ICEBERG_FORMAT_VERSION.orDefault(schema.options()) >= 3 && !storage.equals("rest-catalog"),
                "'metadata.iceberg.storage' can publish column '%s' only with 'metadata.iceberg.format-version' = 3, and not to a REST catalog",
                column));
    }

    private static void listed(TableSchema schema, Violations rules, String key, String type, Predicate<DataType> fits)
    {
        rules.require(schema.options().get(key).filter(String::isBlank).isEmpty() || !key.equals("blob-field"), "'%s' must name a column", key);
        for (String name : schema.options().getList(key)) {
            Optional<Field> column = schema.field(name);
            if (rules.require(column.isPresent(), "'%s' names '%s', which is not a column of the table", key, name)) {
                rules.require(fits.test(column.orElseThrow().type()), "'%s' names column '%s', which is not a %s", key, column.orElseThrow(), type);
            }
        }
    }

    private static List<Field> holding(TableSchema schema, Predicate<DataType> part)
    {
        return schema.fields().stream().filter(field -> TypeParts.of(field.type()).anyMatch(part)).toList();
    }

    private static boolean isGeospatial(DataType type)
    {
        return is(type, "GEOMETRY") || is(type, "GEOGRAPHY");
    }
}
