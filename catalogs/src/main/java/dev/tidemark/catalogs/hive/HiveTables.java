package dev.tidemark.catalogs.hive;

import com.google.common.base.Ascii;
import com.google.common.collect.Maps;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.View;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import io.trino.hive.thrift.metastore.FieldSchema;
import io.trino.hive.thrift.metastore.SerDeInfo;
import io.trino.hive.thrift.metastore.StorageDescriptor;
import io.trino.hive.thrift.metastore.Table;
import io.trino.spi.TrinoException;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_BAD_METADATA;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

/**
 * The metastore's records of tables and views, as Paimon writes and recognises them.
 */
final class HiveTables
{
    static final String VIEW_TYPE = "VIRTUAL_VIEW";

    private static final String INPUT_FORMAT = "org.apache.paimon.hive.mapred.PaimonInputFormat";
    private static final String OUTPUT_FORMAT = "org.apache.paimon.hive.mapred.PaimonOutputFormat";
    private static final String STORAGE_HANDLER = "org.apache.paimon.hive.PaimonStorageHandler";
    private static final String SERDE = "org.apache.paimon.hive.PaimonSerDe";
    private static final String COMMENT = "comment";
    private static final int MAX_COLUMN_COMMENT = 255;
    private static final int MAX_CHAR = 255;
    private static final int MAX_VARCHAR = 65535;

    enum Kind
    {
        PAIMON,
        ICEBERG,
        HIVE,
        VIEW,
    }

    private HiveTables() {}

    static Kind kind(Table table)
    {
        if (VIEW_TYPE.equals(table.getTableType())) {
            return Kind.VIEW;
        }
        if (STORAGE_HANDLER.equals(parameters(table).get("storage_handler")) || (table.isSetSd() && INPUT_FORMAT.equals(table.getSd().getInputFormat()))) {
            return Kind.PAIMON;
        }
        return "iceberg".equalsIgnoreCase(parameters(table).get("table_type")) ? Kind.ICEBERG : Kind.HIVE;
    }

    static TableName name(Table table)
    {
        return new TableName(table.getDbName(), table.getTableName());
    }

    static String location(Table table)
    {
        // Paimon's location-in-properties serves a metastore that cannot reach the store
        return Optional.ofNullable(parameters(table).get("paimon_location"))
                .or(() -> Optional.ofNullable(table.getSd()).map(StorageDescriptor::getLocation))
                .orElseThrow(() -> new TrinoException(PAIMON_BAD_METADATA, "The Hive Metastore has no location for table '%s'".formatted(name(table))));
    }

    static boolean isExternal(Table table)
    {
        return "EXTERNAL_TABLE".equals(table.getTableType());
    }

    static Table newTable(TableName name, String owner, String location, TableSchema schema, boolean external)
    {
        Table table = newEntry(name, owner, external ? "EXTERNAL_TABLE" : "MANAGED_TABLE");
        table.putToParameters("table_type", "PAIMON");
        table.putToParameters("storage_handler", STORAGE_HANDLER);
        if (external) {
            table.putToParameters("EXTERNAL", "TRUE");
        }
        table.getSd().setLocation(location).setInputFormat(INPUT_FORMAT).setOutputFormat(OUTPUT_FORMAT).getSerdeInfo().setSerializationLib(SERDE);
        if (schema.options().getBoolean("metastore.partitioned-table", false)) {
            table.setPartitionKeys(schema.partitionFields().stream().map(HiveTables::column).toList());
        }
        return withSchema(table, schema);
    }

    /**
     * The columns and comment that Hive's own tools show. No reader of Paimon relies on them.
     */
    static Table withSchema(Table table, TableSchema schema)
    {
        Table copy = table.deepCopy();
        Set<String> partitionKeys = requireNonNullElse(table.getPartitionKeys(), List.<FieldSchema>of()).stream().map(FieldSchema::getName).collect(toImmutableSet());
        copy.getSd().setCols(schema.fields().stream().map(HiveTables::column).filter(column -> !partitionKeys.contains(column.getName())).toList());
        Map<String, String> parameters = new HashMap<>(parameters(table));
        parameters.compute(COMMENT, (_, _) -> schema.comment().orElse(null));
        return copy.setParameters(parameters);
    }

    static Table newView(TableName name, String owner, View view)
    {
        Table table = newEntry(name, owner, VIEW_TYPE).setViewOriginalText(view.sql()).setViewExpandedText(view.sql());
        // The metastore wants a column. The true ones are among the view's properties.
        table.getSd().setCols(List.of(new FieldSchema("dummy", "string", null)));
        view.properties().forEach(table::putToParameters);
        view.comment().ifPresent(comment -> table.putToParameters(COMMENT, comment));
        return table;
    }

    static View toView(Table table)
    {
        Map<String, String> parameters = parameters(table);
        return new View(requireNonNullElse(table.getViewOriginalText(), ""), Optional.ofNullable(parameters.get(COMMENT)), Maps.filterKeys(parameters, key -> !key.equals(COMMENT)));
    }

    private static Table newEntry(TableName name, String owner, String type)
    {
        return new Table()
                .setDbName(name.database())
                .setTableName(name.table())
                .setOwner(owner)
                .setTableType(type)
                .setPartitionKeys(List.of())
                .setParameters(new HashMap<>())
                .setSd(new StorageDescriptor().setSerdeInfo(new SerDeInfo().setParameters(Map.of())));
    }

    private static Map<String, String> parameters(Table table)
    {
        return requireNonNullElse(table.getParameters(), Map.of());
    }

    private static FieldSchema column(Field field)
    {
        String comment = field.description().map(text -> Ascii.truncate(text, MAX_COLUMN_COMMENT, "...")).orElse(null);
        return new FieldSchema(field.name().toLowerCase(ENGLISH), type(field.type()), comment);
    }

    private static String type(DataType type)
    {
        return switch (type) {
            case DataType.Atomic atomic -> type(atomic);
            case DataType.ArrayOf array -> "array<%s>".formatted(type(array.element()));
            case DataType.MultisetOf multiset -> "map<%s,int>".formatted(type(multiset.element()));
            case DataType.MapOf map -> "map<%s,%s>".formatted(type(map.key()), type(map.value()));
            case DataType.RowOf row -> row.fields().stream().map(member -> member.name() + ":" + type(member.type())).collect(joining(",", "struct<", ">"));
            case DataType.Unsupported _ -> "binary";
        };
    }

    private static String type(DataType.Atomic type)
    {
        return switch (type.kind()) {
            case BOOLEAN, TINYINT, SMALLINT, INT, BIGINT, FLOAT, DOUBLE, DATE -> type.kind().name().toLowerCase(ENGLISH);
            case DECIMAL -> "decimal(%s,%s)".formatted(type.size(), type.scale());
            case CHAR -> type.size() > MAX_CHAR ? "string" : "char(%s)".formatted(type.size());
            case VARCHAR -> type.size() > MAX_VARCHAR ? "string" : "varchar(%s)".formatted(type.size());
            case BINARY, VARBINARY -> "binary";
            case TIME -> "string";
            case TIMESTAMP, TIMESTAMP_LTZ -> "timestamp";
            case VARIANT -> "struct<metadata:binary,value:binary>";
        };
    }
}
