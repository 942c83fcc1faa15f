package dev.tidemark.format.manifest;

import org.apache.avro.JsonProperties;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;

import java.util.List;

/**
 * The records of the three kinds of manifest, under the names that Paimon gives them.
 */
final class ManifestLayouts
{
    static final int MANIFEST_VERSION = 2;
    static final int INDEX_VERSION = 1;

    private static final Schema INT = Schema.create(Schema.Type.INT);
    private static final Schema LONG = Schema.create(Schema.Type.LONG);
    private static final Schema STRING = Schema.create(Schema.Type.STRING);
    private static final Schema BYTES = Schema.create(Schema.Type.BYTES);

    static final Schema LIST = record(
            "record",
            required("_VERSION", INT),
            required("_FILE_NAME", STRING),
            required("_FILE_SIZE", LONG),
            required("_NUM_ADDED_FILES", LONG),
            required("_NUM_DELETED_FILES", LONG),
            required("_PARTITION_STATS", stats("record__PARTITION_STATS")),
            required("_SCHEMA_ID", LONG),
            optional("_MIN_BUCKET", INT),
            optional("_MAX_BUCKET", INT),
            optional("_MIN_LEVEL", INT),
            optional("_MAX_LEVEL", INT),
            optional("_MIN_ROW_ID", LONG),
            optional("_MAX_ROW_ID", LONG));

    static final Schema MANIFEST = record(
            "record",
            required("_VERSION", INT),
            required("_KIND", INT),
            required("_PARTITION", BYTES),
            required("_BUCKET", INT),
            required("_TOTAL_BUCKETS", INT),
            required("_FILE", record(
                    "record__FILE",
                    required("_FILE_NAME", STRING),
                    required("_FILE_SIZE", LONG),
                    required("_ROW_COUNT", LONG),
                    required("_MIN_KEY", BYTES),
                    required("_MAX_KEY", BYTES),
                    required("_KEY_STATS", stats("record__FILE__KEY_STATS")),
                    required("_VALUE_STATS", stats("record__FILE__VALUE_STATS")),
                    required("_MIN_SEQUENCE_NUMBER", LONG),
                    required("_MAX_SEQUENCE_NUMBER", LONG),
                    required("_SCHEMA_ID", LONG),
                    required("_LEVEL", INT),
                    required("_EXTRA_FILES", Schema.createArray(STRING)),
                    optional("_CREATION_TIME", LogicalTypes.timestampMillis().addToSchema(Schema.create(Schema.Type.LONG))),
                    optional("_DELETE_ROW_COUNT", LONG),
                    optional("_EMBEDDED_FILE_INDEX", BYTES),
                    optional("_FILE_SOURCE", INT),
                    optional("_VALUE_STATS_COLS", Schema.createArray(STRING)),
                    optional("_EXTERNAL_PATH", STRING),
                    optional("_FIRST_ROW_ID", LONG),
                    optional("_WRITE_COLS", Schema.createArray(STRING)))));

    static final Schema INDEX = record(
            "record",
            required("_VERSION", INT),
            required("_KIND", INT),
            required("_PARTITION", BYTES),
            required("_BUCKET", INT),
            required("_INDEX_TYPE", STRING),
            required("_FILE_NAME", STRING),
            required("_FILE_SIZE", LONG),
            required("_ROW_COUNT", LONG),
            optional("_DELETIONS_VECTORS_RANGES", Schema.createArray(nullable(record(
                    "record__DELETIONS_VECTORS_RANGES",
                    required("f0", STRING),
                    required("f1", INT),
                    required("f2", INT),
                    optional("_CARDINALITY", LONG))))),
            optional("_EXTERNAL_PATH", STRING),
            optional("_GLOBAL_INDEX", record(
                    "record__GLOBAL_INDEX",
                    required("_ROW_RANGE_START", LONG),
                    required("_ROW_RANGE_END", LONG),
                    required("_INDEX_FIELD_ID", INT),
                    optional("_EXTRA_FIELD_IDS", Schema.createArray(INT)),
                    optional("_INDEX_META", BYTES),
                    optional("_SOURCE_META", BYTES))));

    private ManifestLayouts() {}

    static Schema withoutNull(Schema schema)
    {
        return schema.isUnion() ? schema.getTypes().getLast() : schema;
    }

    private static Schema stats(String name)
    {
        return record(name, required("_MIN_VALUES", BYTES), required("_MAX_VALUES", BYTES), optional("_NULL_COUNTS", Schema.createArray(nullable(LONG))));
    }

    private static Schema record(String name, Schema.Field... fields)
    {
        return Schema.createRecord(name, null, "org.apache.paimon.avro.generated", false, List.of(fields));
    }

    private static Schema.Field required(String name, Schema type)
    {
        return new Schema.Field(name, type);
    }

    private static Schema.Field optional(String name, Schema type)
    {
        return new Schema.Field(name, nullable(type), null, JsonProperties.NULL_VALUE);
    }

    // Paimon takes the first branch of every union for null
    private static Schema nullable(Schema type)
    {
        return Schema.createUnion(Schema.create(Schema.Type.NULL), type);
    }
}
