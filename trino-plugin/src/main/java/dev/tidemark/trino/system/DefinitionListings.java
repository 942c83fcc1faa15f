package dev.tidemark.trino.system;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Maps;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeJson;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;

/**
 * The system tables about a table's columns and options.
 */
final class DefinitionListings
{
    private static final ObjectMapper JSON = new ObjectMapper();

    private DefinitionListings() {}

    static SystemContent schemas(Table table)
    {
        return new Listing<>(() -> table.schemas().all())
                .bigint("schema_id", TableSchema::id)
                .text("fields", schema -> TypeJson.writeFields(schema.fields()).toString())
                .text("partition_keys", schema -> JSON.valueToTree(schema.partitionKeys()).toString())
                .text("primary_keys", schema -> JSON.valueToTree(schema.primaryKeys()).toString())
                .text("options", schema -> JSON.valueToTree(schema.options().asMap()).toString())
                .text("comment", TableSchema::comment)
                .instant("update_time", schema -> Instant.ofEpochMilli(schema.timeMillis()));
    }

    static SystemContent options(Supplier<TableSchema> schema)
    {
        return new Listing<>(() -> ImmutableList.copyOf(schema.get().options().asMap().entrySet()))
                .text("key", Map.Entry::getKey)
                .text("value", Map.Entry::getValue);
    }

    static SystemContent aggregationFields(Supplier<TableSchema> schema)
    {
        return new Listing<>(() -> schema.get().fields())
                .text("field_name", Field::name)
                .text("field_type", field -> TypeJson.describe(field.type()))
                .text("function", field -> optionsOf(schema.get(), field).values().toString())
                .text("function_options", field -> optionsOf(schema.get(), field).keySet().toString())
                .text("comment", Field::description);
    }

    private static Map<String, String> optionsOf(TableSchema schema, Field field)
    {
        return new LinkedHashMap<>(Maps.filterKeys(schema.options().asMap(), key -> key.startsWith("fields." + field.name() + ".")));
    }
}
