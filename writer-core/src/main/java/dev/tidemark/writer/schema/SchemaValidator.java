package dev.tidemark.writer.schema;

import com.google.common.collect.Iterables;
import dev.tidemark.format.file.FileFormat;
import dev.tidemark.format.row.BucketFunction;
import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.schema.ChangelogProducer;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.SequenceGroup;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.DataType.ArrayOf;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.DataType.MapOf;
import dev.tidemark.format.type.DataType.MultisetOf;
import dev.tidemark.format.type.DataType.RowOf;
import dev.tidemark.format.type.DataType.Unsupported;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeJson;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.aggregate.AggregateFunction;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.merge.MergeScope;
import dev.tidemark.reader.merge.SortedMerge;
import dev.tidemark.writer.buffer.DefaultText;
import dev.tidemark.writer.option.WriterDuties;
import dev.tidemark.writer.upkeep.RetentionRules;

import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.Errors.unsupported;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_DEFINITION;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static java.util.Locale.ENGLISH;

/**
 * The rules that Paimon checks whenever it opens a table: a schema that breaks one could be used by nobody else. Where Paimon 2.0 and 2.1 differ,
 * the stricter counts. The rules about columns, keys and merging are here, and the others in the classes that {@link #rules} lists.
 */
final class SchemaValidator
        extends Rules
{
    private static final Set<String> RESERVED_NAMES = Set.of("_SEQUENCE_NUMBER", "_VALUE_KIND", "_LEVEL", "_ROW_ID", "rowkind");
    private static final Set<String> COMPRESSIONS = Set.of(
            "none", "null", "uncompressed", "zstd", "zstandard", "snappy", "gzip", "zlib", "deflate", "lz4", "lz4_raw", "lzo", "brotli", "bzip2", "xz");

    private SchemaValidator(TableSchema schema, Violations violations)
    {
        super(schema, violations);
    }

    static void validate(TableSchema schema)
    {
        rules(schema, new Violations()).forEach(Runnable::run);
    }

    /**
     * Refuses only what the schema before did not get wrong already.
     */
    static void validateChange(TableSchema before, TableSchema after)
    {
        Violations violations = new Violations();
        violations.tolerate(rules(before, violations));
        rules(after, violations).forEach(Runnable::run);
        boolean keptDays = OptionKeys.HISTORY_RETENTION.orDefault(before.options()).filter(time -> time.toDays() > 0).isPresent();
        if (keptDays && !Archive.mayMeanMonths(before.options()) && Archive.mayMeanMonths(after.options())) {
            throw error(PAIMON_INVALID_DEFINITION, "In history_retention 'm' is minutes, so older history would be deleted. "
                    + "Give months as days, such as '400 d', or write 'min' if minutes are meant");
        }
    }

    private static List<Runnable> rules(TableSchema schema, Violations violations)
    {
        Stream<Rules> groups = Stream.of(
                new SchemaValidator(schema, violations),
                new OptionRules(schema, violations),
                new IndexRules(schema, violations),
                new StorageRules(schema, violations));
        return Stream.concat(groups.flatMap(Rules::all), Stream.<Runnable>of(() -> FlinkColumns.validate(schema, violations))).toList();
    }

    @Override
    Stream<Runnable> all()
    {
        return Stream.of(this::columns, this::compressions, this::keys, this::buckets, this::columnOptions, this::changelog, this::merging, this::upkeep);
    }

    private void columns()
    {
        require(!schema.fields().isEmpty(), "a table needs at least one column");
        names(schema.fields());
        List<FileFormat> formats = StorageRules.formats(options).stream().map(FileFormat::named).toList();
        for (Field column : schema.fields()) {
            require(!RESERVED_NAMES.contains(column.name()) && !column.name().startsWith("_KEY_"), "Paimon reserves the column name '%s'", column.name());
            formats.forEach(format -> type(column, column.type(), format));
            column.defaultValue().ifPresent(text -> defaultValue(column, text));
        }
    }

    private void names(List<Field> fields)
    {
        Set<String> seen = new HashSet<>();
        for (Field field : fields) {
            require(!field.name().isBlank(), "a column or field needs a name");
            require(seen.add(field.name()), "there are two columns or fields named '%s'", field.name());
        }
    }

    private void type(Field column, DataType type, FileFormat format)
    {
        boolean storable = switch (type) {
            case Atomic atomic -> switch (atomic.kind()) {
                case VARIANT -> format == FileFormat.PARQUET;
                case BINARY, VARBINARY -> format != FileFormat.ORC || atomic.withNullable(true).equals(DataType.BYTES);
                case TIME -> format != FileFormat.AVRO || atomic.size() <= 3;
                case TIMESTAMP, TIMESTAMP_LTZ -> format != FileFormat.AVRO || atomic.size() <= 6;
                default -> true;
            };
            case MultisetOf _ -> format != FileFormat.ORC;
            case ArrayOf _, MapOf _, RowOf _, Unsupported _ -> true;
        };
        if (!storable) {
            throw unsupported("Column '%s' cannot be stored: Paimon's %s files have no type for %s", column.name(), format.suffix(), TypeJson.describe(type));
        }
        switch (type) {
            case Atomic atomic -> require(atomic.size() > 0 || !TypeParts.isText(type), "the length of text in column '%s' must be at least 1", column.name());
            case ArrayOf array -> type(column, array.element(), format);
            case MultisetOf multiset -> type(column, multiset.element(), format);
            case MapOf map -> Stream.of(map.key(), map.value()).forEach(part -> type(column, part, format));
            case RowOf row -> {
                require(!row.fields().isEmpty(), "a ROW in column '%s' has no fields", column.name());
                names(row.fields());
                row.fields().forEach(member -> type(column, member.type(), format));
            }
            case Unsupported _ -> {}
        }
    }

    private void defaultValue(Field column, String text)
    {
        try {
            if (column.type().isSupported()) {
                DefaultText.parse(column.type(), text);
            }
        }
        catch (RuntimeException e) {
            String type = TypeJson.describe(column.type().withNullable(true));
            require(false, "the default %s of column '%s' is not a %s (%s)", text, column, type, String.valueOf(e.getMessage()));
        }
    }

    private void compressions()
    {
        for (String key : List.of("file.compression", "changelog-file.compression", "manifest.compression")) {
            options.get(key).filter(name -> !COMPRESSIONS.contains(name.strip().toLowerCase(ENGLISH)))
                    .ifPresent(name -> require(false, "'%s' must be a compression such as zstd, snappy or none, but is '%s'", key, name));
        }
        boolean orc = OptionKeys.FILE_FORMAT.get(options).equalsIgnoreCase("orc") && !isSet(OptionKeys.ORC_COMPRESS);
        require(!orc || !OptionKeys.FILE_COMPRESSION.get(options).equalsIgnoreCase("gzip"),
                "ORC files cannot be compressed with gzip; set 'file.compression' to zlib");
    }

    private void keys()
    {
        key("the primary key", schema.primaryKeyFields());
        key("the partition key", schema.partitionFields());
        require(!schema.hasPrimaryKey() || !schema.trimmedKey().isEmpty(),
                "the primary key must have a column that is not a partition key, or each partition could hold only one row");
        require(!schema.hasPrimaryKey() || !isSet(OptionKeys.UPSERT_KEY), "'upsert-key' excludes a primary key");
        String upsertKey = OptionKeys.UPSERT_KEY.key();
        // Paimon allows a VARIANT here. Tidemark writes no such table, so it never has to compare one.
        key("'upsert-key'", schema.fieldsNamed(options.getList(upsertKey).stream().distinct().toList(), upsertKey).stream()
                .filter(field -> !TypeParts.is(field.type(), TypeKind.VARIANT))
                .toList());
        boolean binaryPartition = schema.partitionFields().stream().anyMatch(field -> field.type().storedType().equals(DataType.BYTES.storedType()));
        require(!binaryPartition || !OptionKeys.PARTITION_LEGACY_NAME.get(options), "a binary partition key needs 'partition.legacy-name' = 'false'");
    }

    private void key(String name, List<Field> fields)
    {
        require(Set.copyOf(fields).size() == fields.size(), "%s names a column twice", name);
        for (Field field : fields) {
            boolean comparable = field.type() instanceof Atomic atomic && atomic.kind() != TypeKind.VARIANT;
            require(comparable, "%s cannot hold column '%s' of type %s", name, field.name(), TypeJson.describe(field.type()));
        }
    }

    private void buckets()
    {
        int count = schema.bucketCount();
        List<String> declared = OptionKeys.BUCKET_KEY.get(options);
        require(count > 0 || count == -1 || (count == -2 && schema.hasPrimaryKey()),
                "'bucket' must be positive, -1, or -2 with a primary key, but is %s",
                count);
        require(count != -1 || !isSet(OptionKeys.BUCKET_KEY), "'bucket-key' needs a positive 'bucket'");
        require(count < 0 || !schema.bucketKey().isEmpty(), "a table with buckets needs a primary key or a 'bucket-key'");
        require(Collections.disjoint(declared, schema.partitionKeys()), "'bucket-key' must not hold a partition key");
        key("'bucket-key'", schema.bucketKey());
        require(!schema.hasPrimaryKey() || schema.primaryKeys().containsAll(declared), "'bucket-key' must lie within the primary key");
        require(schema.bucketMode() != BucketMode.UNAWARE || !isSet(OptionKeys.FULL_COMPACTION_DELTA_COMMITS),
                "'full-compaction.delta-commits' needs a primary key or buckets");
        require(!OptionKeys.ROW_TRACKING_ENABLED.get(options) || schema.bucketMode() == BucketMode.UNAWARE,
                "'row-tracking.enabled' needs a table without a primary key or buckets");
        if (count > 0) {
            BucketFunction.of(schema);
        }
    }

    private void columnOptions()
    {
        options.asMap().forEach((key, value) -> {
            if (key.startsWith("fields.") && !key.equals("fields.default-aggregate-function")) {
                require(!ColumnOptions.subjects(key).isEmpty(), "option '%s' must be of the form fields.<column>.<setting>", key);
                schema.fieldsNamed(ColumnOptions.subjects(key), key);
            }
            if (ColumnOptions.listsColumns(key)) {
                List<String> names = options.getList(key);
                boolean index = key.startsWith("file-index.");
                schema.fieldsNamed(index ? names.stream().map(ColumnOptions::withoutMapKey).toList() : names, key);
                require(index || value.equals(String.join(",", names)), "option '%s' must list its columns without blanks", key);
            }
        });
    }

    private void changelog()
    {
        ChangelogProducer producer = ChangelogProducer.of(options);
        boolean readsOverwrites = OptionKeys.STREAMING_READ_OVERWRITE.get(options);
        require(schema.hasPrimaryKey() || producer == ChangelogProducer.NONE, "'changelog-producer' needs a primary key");
        require(schema.hasPrimaryKey() || !readsOverwrites, "'streaming-read-overwrite' needs a primary key");
        require(!readsOverwrites || producer == ChangelogProducer.NONE || producer == ChangelogProducer.INPUT,
                "'streaming-read-overwrite' excludes the changelog producers lookup and full-compaction");
        require(producer != ChangelogProducer.LOOKUP || !isSet(OptionKeys.FULL_COMPACTION_DELTA_COMMITS),
                "'changelog-producer' = 'lookup' excludes 'full-compaction.delta-commits'");
    }

    private void merging()
    {
        MergeOptions merge = MergeOptions.of(schema);
        ChangelogProducer producer = ChangelogProducer.of(options);
        require(!merge.deletionVectors() || producer != ChangelogProducer.FULL_COMPACTION, "deletion vectors exclude 'changelog-producer' = 'full-compaction'");
        if (merge.engine() == MergeEngine.FIRST_ROW) {
            require(producer == ChangelogProducer.NONE || producer == ChangelogProducer.LOOKUP,
                    "the first-row engine allows only the changelog producers none and lookup");
            require(!merge.deletionVectors() || isOn(OptionKeys.PK_CLUSTERING_OVERRIDE), "the first-row engine excludes deletion vectors");
            require(merge.sequenceFields().isEmpty(), "the first-row engine excludes 'sequence.field'");
        }
        require(Set.copyOf(merge.sequenceFields()).size() == merge.sequenceFields().size(), "'sequence.field' names a column twice");
        require(merge.sequenceFields().isEmpty() || !schema.hasPrimaryKey() || schema.primaryKeys().containsAll(schema.partitionKeys()),
                "'sequence.field' needs a primary key that holds all partition keys");
        merge.sequenceFields().forEach(field -> require(
                !isSet(OptionKeys.FIELD_AGGREGATE_FUNCTION.of(field.name())), "sequence field '%s' must not have an aggregate function", field.name()));
        require(!merge.snapshotOrdering() || (schema.hasPrimaryKey() && merge.sequenceFields().isEmpty() && !new WriterDuties(schema).maintainsTable()),
                "'sequence.snapshot-ordering' needs a primary key and 'write-only', and excludes 'sequence.field'");
        if (!schema.hasPrimaryKey()) {
            return;
        }
        if (merge.engine() == MergeEngine.PARTIAL_UPDATE) {
            partialUpdate(merge);
        }
        require(merge.engine() != MergeEngine.AGGREGATION || !merge.removeRecordOnDelete() || merge.ignoringRetractions().isEmpty(),
                "'aggregation.remove-record-on-delete' excludes 'ignore-retract'");
        // Binding the merge finds an unknown aggregate function, and one that does not fit its column
        List<Field> columns = schema.fields().stream().filter(field -> field.type().isSupported()).toList();
        new SortedMerge(schema, List.of(), columns, MergeScope.ALL, newSimpleAggregatedMemoryContext()).close();
    }

    private void partialUpdate(MergeOptions merge)
    {
        List<String> removing = OptionKeys.PARTIAL_UPDATE_REMOVE_RECORD_ON_SEQUENCE_GROUP.get(options);
        Set<Field> guarded = new HashSet<>();
        Set<String> sequences = new HashSet<>();
        for (SequenceGroup group : merge.sequenceGroups()) {
            group.sequence().forEach(field -> sequences.add(field.name()));
            group.guarded().forEach(field -> require(guarded.add(field), "column '%s' is in two sequence groups", field.name()));
            // Whether Paimon opens such a table depends on the order in which its hash map gives the options
            for (Field field : group.sequence()) {
                require(merge.sequenceGroups().stream().noneMatch(other -> !other.equals(group) && other.guarded().contains(field)),
                        "column '%s' cannot order one sequence group and be guarded by another",
                        field.name());
            }
            for (Field field : Iterables.concat(group.sequence(), group.guarded())) {
                require(!schema.primaryKeys().contains(field.name()), "a sequence group must not hold primary key column '%s'", field.name());
            }
        }
        for (Field field : schema.fields()) {
            Optional<String> function = OptionKeys.FIELD_AGGREGATE_FUNCTION.of(field.name()).get(options)
                    .or(() -> OptionKeys.FIELDS_DEFAULT_AGGREGATE_FUNCTION.get(options));
            boolean exempt = guarded.contains(field) || sequences.contains(field.name()) || schema.primaryKeys().contains(field.name());
            boolean overwrites = function.map(AggregateFunction.LAST_NON_NULL_VALUE.toString()::equals).orElse(true);
            require(exempt || overwrites, "column '%s' needs a sequence group for its aggregate function", field.name());
        }
        require(!isSet(OptionKeys.PARTIAL_UPDATE_REMOVE_RECORD_ON_SEQUENCE_GROUP) || !removing.isEmpty(),
                "'partial-update.remove-record-on-sequence-group' must name a column");
        require(sequences.containsAll(removing), "'partial-update.remove-record-on-sequence-group' must name sequence columns of groups");
        require(!merge.removeRecordOnDelete() || merge.sequenceGroups().isEmpty(), "'partial-update.remove-record-on-delete' excludes sequence groups");
        require(!merge.ignoreDelete() || (!merge.removeRecordOnDelete() && removing.isEmpty()), "'ignore-delete' excludes removing records on a delete");
    }

    private void upkeep()
    {
        RetentionRules.validate(options);
        require(schema.topLevel() >= 1, "'num-levels' must be at least 2");
        require(!isSet(OptionKeys.PARTITION_EXPIRATION_TIME) || !schema.partitionKeys().isEmpty(), "'partition.expiration-time' needs a partitioned table");
        require(OptionKeys.SCAN_FALLBACK_BRANCH.get(options).orElse("").isBlank() || OptionKeys.SCAN_PRIMARY_BRANCH.get(options).orElse("").isBlank(),
                "'scan.fallback-branch' excludes 'scan.primary-branch'");
        require(!isSet(OptionKeys.PATH), "'path' cannot be set: the catalog decides where a table lies");
    }
}
