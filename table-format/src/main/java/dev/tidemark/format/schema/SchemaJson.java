package dev.tidemark.format.schema;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import dev.tidemark.Api;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeJson;

import java.util.LinkedHashMap;
import java.util.Map;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.tidemark.format.Errors.unsupported;

/**
 * The content of a schema file.
 */
@Api
public final class SchemaJson
{
    private static final int VERSION = 3;

    private SchemaJson() {}

    public static TableSchema read(JsonObject json)
    {
        long version = json.findLong("version").orElse(1);
        if (version > VERSION) {
            throw unsupported("Schema version %s is not supported; the newest known is %s", version, VERSION);
        }
        // Fails if the options are absent, which textMap would allow
        json.get("options");
        // The defaults of two options have changed, and a file of an older version keeps the old ones
        Map<String, String> options = new LinkedHashMap<>(json.textMap("options"));
        if (version <= 1) {
            options.putIfAbsent(OptionKeys.BUCKET.key(), "1");
        }
        if (version <= 2) {
            options.putIfAbsent(OptionKeys.FILE_FORMAT.key(), "orc");
        }
        TableSchema schema = new TableSchema(
                json.getLong("id"),
                TypeJson.readFields(json.array("fields")),
                json.getInt("highestFieldId"),
                json.texts("partitionKeys"),
                json.texts("primaryKeys"),
                Options.of(options),
                json.findText("comment"),
                json.findLong("timeMillis").orElse(0));
        checkArgument(!schema.fields().isEmpty(), "it has no columns");
        checkArgument(schema.fields().stream().map(Field::id).distinct().count() == schema.fields().size(), "two columns share an id");
        for (String key : Iterables.concat(schema.partitionKeys(), schema.primaryKeys())) {
            checkArgument(schema.field(key).isPresent(), "key '%s' is not a column", key);
        }
        return schema;
    }

    public static ObjectNode write(TableSchema schema)
    {
        ObjectNode json = JsonObject.newNode();
        json.put("version", VERSION);
        json.put("id", schema.id());
        json.set("fields", TypeJson.writeFields(schema.fields()));
        json.put("highestFieldId", schema.highestFieldId());
        schema.partitionKeys().forEach(json.putArray("partitionKeys")::add);
        schema.primaryKeys().forEach(json.putArray("primaryKeys")::add);
        schema.options().asMap().forEach(json.putObject("options")::put);
        schema.comment().ifPresent(comment -> json.put("comment", comment));
        json.put("timeMillis", schema.timeMillis());
        return json;
    }
}
