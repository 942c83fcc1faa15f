package dev.tidemark.catalogs.hive;

import com.google.common.base.Ascii;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import io.trino.hive.thrift.metastore.FieldSchema;

import java.util.List;

import static java.util.Locale.ENGLISH;
import static java.util.stream.Collectors.joining;

/**
 * Columns as Paimon's Hive catalog spells them. Paimon's reader in Hive refuses a table whose columns in the metastore differ from these.
 */
final class HiveColumns
{
    private static final int MAX_COMMENT = 255;
    private static final int MAX_CHAR = 255;
    private static final int MAX_VARCHAR = 65535;
    // Hive 2 lacks this type, and Paimon writes "timestamp" there
    private static final String INSTANT = "timestamp with local time zone";
    private static final String TIMESTAMP = "timestamp";

    private HiveColumns() {}

    /**
     * @param stored the columns that the metastore has. Their spelling stays where Tidemark does not know the type, or where it depends on the release of Hive.
     */
    static FieldSchema column(Field field, List<FieldSchema> stored)
    {
        // Hive 3 takes "timestamp" for an instant too, but only as the type of a whole column
        String type = type(field.type()).equals(INSTANT) ? TIMESTAMP : type(field.type());
        String spelling = stored.stream()
                .filter(column -> column.getName().equalsIgnoreCase(field.name()))
                .map(FieldSchema::getType)
                .filter(known -> !field.type().isSupported() || known.replace(INSTANT, TIMESTAMP).equals(type.replace(INSTANT, TIMESTAMP)))
                .findFirst()
                .orElse(type);
        String comment = field.description().map(text -> Ascii.truncate(text.replace('\n', ' ').replace('\r', ' '), MAX_COMMENT, "...")).orElse(null);
        return new FieldSchema(field.name().toLowerCase(ENGLISH), spelling, comment);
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
            case TIMESTAMP -> TIMESTAMP;
            case TIMESTAMP_LTZ -> INSTANT;
            case VARIANT -> "struct<value:binary,metadata:binary>";
        };
    }
}
