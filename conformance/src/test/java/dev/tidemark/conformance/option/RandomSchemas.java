package dev.tidemark.conformance.option;

import com.google.common.base.Splitter;
import dev.tidemark.conformance.PaimonTypes;
import dev.tidemark.format.schema.OptionTable;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableOption;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.writer.schema.SchemaChange;
import org.apache.paimon.schema.Schema;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;

/**
 * Definitions and changes, of which many are invalid.
 */
final class RandomSchemas
{
    private static final List<String> NAMES = List.of("a", "b", "c", "d", "e", "f", "twice", "a.b");
    private static final List<String> TYPES = List.of(
            "INT",
            "INT",
            "BIGINT",
            "STRING",
            "STRING",
            "CHAR(4)",
            "BOOLEAN",
            "FLOAT",
            "DOUBLE",
            "DECIMAL(10, 2)",
            "DECIMAL(25, 2)",
            "BYTES",
            "DATE",
            "TIME(3)",
            "TIMESTAMP(0)",
            "TIMESTAMP(3)",
            "TIMESTAMP(6)",
            "TIMESTAMP(9)",
            "ARRAY<INT>",
            "MAP<STRING, INT>",
            "MAP<STRING NOT NULL, DECIMAL(5, 1)>",
            "ROW<x INT, y STRING>");
    private static final List<String> DEFAULTS = List.of("1", "'text'", "[1, 2]", "ARRAY()", "{k -> 1}", "{1, a}", "STRUCT(1)", "true");
    // Options that belong together. $1 and $2 are columns.
    private static final List<String> OPTIONS = List.of(
            "file-index.bloom-filter.columns=$1",
            "file-index.bloom-filter.columns=$1,$2;file-index.bloom-filter.$1.fpp=0.1",
            "file-index.bitmap.columns=$1",
            "file-index.bitmap.columns=$1[key]",
            "file-index.bsi.columns=$1",
            "file-index.range-bitmap.columns=$1",
            "file-index.blom.columns=$1",
            "file-index.bitmap.$1.version=2",
            "sequence.field=$1",
            "bucket-key=$1",
            "clustering.columns=$1,$2",
            "sink.clustering.by-columns=$1",
            "clustering.incremental=true",
            "clustering.incremental=true;bucket-append-ordered=false",
            "manifest-sort.enabled=true",
            "manifest-sort.enabled=true;manifest-sort.partition-field=$1",
            "table-read.sequence-number.enabled=true",
            "record-level.time-field=$1",
            "changelog-producer=lookup;changelog-producer.row-deduplicate=true;changelog-producer.row-deduplicate-ignore-fields=$1",
            "deletion-vectors.enabled=true",
            "deletion-vectors.enabled=true;pk-btree.index.columns=$1",
            "deletion-vectors.enabled=true;pk-bitmap.index.columns=$1,$2",
            "deletion-vectors.enabled=true;pk-fm.index.columns=$1",
            "deletion-vectors.enabled=true;pk-multivalue.index.columns=$1",
            "deletion-vectors.enabled=true;pk-full-text.index.columns=$1",
            "deletion-vectors.enabled=true;pk-clustering-override=true;clustering.columns=$1",
            "merge-engine=aggregation;fields.$1.aggregate-function=max",
            "merge-engine=partial-update;fields.$1.sequence-group=$2",
            "merge-engine=first-row",
            "fields.$1.stats-mode=counts",
            "fields.$1.x.stats-mode=none",
            "fields.$1.map.storage-layout=default",
            "fields.$1.map.storage-layout=shared-shredding",
            "fieldset=1",
            "file.format=orc;orc.bloom.filter.columns=$1",
            "file.format=avro",
            "file.format.per.level=0:avro",
            "parquet.bloom.filter.enabled#$1=true",
            "blob-field=$1",
            "blob.stored-descriptor-fields=$1",
            "vector-field=$1",
            "row-tracking.enabled=true;data-evolution.enabled=true",
            "metadata.iceberg.storage=table-location",
            "chain-table.enabled=true;sequence.field=$1;partition.timestamp-pattern=$p;partition.timestamp-formatter=yyyy",
            "scan.mode=from-snapshot;scan.snapshot-id=1",
            "scan.version=1",
            "variant.shredding.inferenceMode=adaptive;variant.shredding.minFieldCardinalityRatio=0.01",
            "schema.1.name=twice;schema.1.expr=`$1` IS NULL;schema.1.data-type=BOOLEAN;schema.1.comment=Computed",
            "schema.4.name=moment;schema.4.metadata=timestamp;schema.4.virtual=true;schema.4.data-type=TIMESTAMP(3)",
            "schema.watermark.0.rowtime=$1;schema.watermark.0.strategy.expr=`$1` - INTERVAL '5' SECOND");

    private final Random random;

    RandomSchemas(Random random)
    {
        this.random = random;
    }

    /**
     * @param anyOption whether to draw from all options of Paimon, rather than from those about columns and features
     */
    TableSchema definition(boolean anyOption)
    {
        Schema.Builder builder = Schema.newBuilder().column("k", PaimonTypes.type("INT NOT NULL")).column("p", PaimonTypes.type("STRING NOT NULL"));
        NAMES.subList(0, 2 + random.nextInt(3))
                .forEach(name -> builder.column(name, PaimonTypes.type(anyOption && random.nextInt(30) == 0 ? "VARIANT" : pick(TYPES))));
        TableSchema columns = TableSchema.fromJson(org.apache.paimon.schema.TableSchema.create(0, builder.build()).toString());
        boolean keyed = random.nextBoolean();
        boolean partitioned = random.nextBoolean();
        Map<String, String> options = new LinkedHashMap<>(keyed ? Map.of("bucket", "2") : Map.of());
        for (int count = 1 + random.nextInt(anyOption ? 2 : 4); count > 0; count--) {
            options.putAll(anyOption && random.nextInt(3) == 0 ? anyOption(columns) : options(columns));
        }
        List<Field> fields = columns.fields().stream()
                .map(field -> random.nextInt(25) > 0 ? field : new Field(field.id(), field.name(), field.type(), Optional.empty(), Optional.of(pick(DEFAULTS))))
                .toList();
        List<String> primaryKey = !keyed ? List.of() : partitioned ? List.of("k", "p") : List.of("k");
        return new TableSchema(
                0, fields, columns.highestFieldId(), partitioned ? List.of("p") : List.of(), primaryKey, Options.of(options), Optional.empty(), 0);
    }

    List<SchemaChange> change(TableSchema schema)
    {
        Field column = pick(schema.fields());
        List<String> path = column.type() instanceof DataType.RowOf row && random.nextBoolean()
                ? List.of(column.name(), pick(row.fields()).name())
                : List.of(column.name());
        return switch (random.nextInt(12)) {
            case 0, 1, 2 -> List.of(new SchemaChange.RenameColumn(path, pick(NAMES)));
            case 3, 4 -> List.of(new SchemaChange.DropColumn(path));
            case 5, 6 -> {
                List<String> added = new ArrayList<>(path);
                added.set(path.size() - 1, pick(NAMES));
                SchemaChange.Position position = pick(List.of(SchemaChange.Position.FIRST, SchemaChange.Position.LAST, new SchemaChange.After(path.getLast())));
                yield List.of(new SchemaChange.AddColumn(added, type(pick(TYPES)), Optional.empty(), Optional.empty(), position));
            }
            case 7, 8 -> wider(column.type()).<SchemaChange>map(type -> new SchemaChange.SetType(List.of(column.name()), type)).stream().toList();
            case 9 -> List.of(new SchemaChange.SetDefault(List.of(column.name()), Optional.of(pick(DEFAULTS))));
            case 10 -> schema.options().asMap().keySet().stream().skip(random.nextInt(4)).limit(1)
                    .<SchemaChange>map(key -> new SchemaChange.SetOption(key, Optional.empty())).toList();
            default -> options(schema).entrySet().stream()
                    .<SchemaChange>map(option -> new SchemaChange.SetOption(option.getKey(), Optional.of(option.getValue())))
                    .toList();
        };
    }

    private Optional<DataType> wider(DataType type)
    {
        return !(type instanceof DataType.Atomic atomic) ? Optional.empty() : switch (atomic.kind()) {
            case INT -> Optional.of(type(pick(List.of("BIGINT", "DECIMAL(25, 2)", "DOUBLE"))));
            case BIGINT, DECIMAL -> Optional.of(type("DECIMAL(25, 2)"));
            case FLOAT -> Optional.of(type("DOUBLE"));
            case CHAR -> Optional.of(type("STRING"));
            case TIMESTAMP -> Optional.of(type("TIMESTAMP(%s)".formatted(Math.min(9, atomic.size() + 3))));
            default -> Optional.empty();
        };
    }

    private Map<String, String> options(TableSchema schema)
    {
        List<String> names = schema.fields().stream().map(Field::name).toList();
        return Splitter.on(';').withKeyValueSeparator('=').split(pick(OPTIONS).replace("$1", pick(names)).replace("$2", pick(names)));
    }

    private Map<String, String> anyOption(TableSchema schema)
    {
        TableOption option = pick(OptionTable.rows().stream().filter(TableOption::property).toList());
        return Map.of(option.key(), pick(switch (option.kind()) {
            case "boolean" -> List.of("true", "true", "false");
            case "int", "long", "double" -> List.of("-1", "0", "1", "5");
            case "size" -> List.of("1 mb");
            case "duration" -> List.of("1 h");
            case "text" -> List.of("", pick(schema.fields()).name(), "a,b");
            default -> Splitter.on('|').splitToList(option.kind());
        }));
    }

    private static DataType type(String text)
    {
        Schema schema = Schema.newBuilder().column("c", PaimonTypes.type(text)).build();
        return TableSchema.fromJson(org.apache.paimon.schema.TableSchema.create(0, schema).toString()).fields().getFirst().type();
    }

    private <T> T pick(List<T> choices)
    {
        return choices.get(random.nextInt(choices.size()));
    }
}
