package dev.tidemark.ingest.decode;

import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.ingest.event.BadEventException;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.value.EncodedValues;
import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * The columns of a Kafka Connect struct, and how their values are encoded.
 */
record ConnectRow(Map<String, DataType> columns, Map<String, UnaryOperator<Object>> decoders)
{
    static final ConnectRow UNKNOWN = new ConnectRow(Map.of(), Map.of());

    static ConnectRow ofChangeSchema(@Nullable Object schema)
    {
        if (schema instanceof Map<?, ?> envelope) {
            for (Object field : Json.list(envelope.get("fields"))) {
                if (field instanceof Map<?, ?> image && Set.of("before", "after").contains(Json.text(image.get("field")))) {
                    return of(image);
                }
            }
        }
        return UNKNOWN;
    }

    static ConnectRow of(Map<?, ?> struct)
    {
        Map<String, DataType> columns = new LinkedHashMap<>();
        Map<String, UnaryOperator<Object>> decoders = new HashMap<>();
        for (Object element : Json.list(struct.get("fields"))) {
            Map<String, ?> field = Json.object(element, "a field of the schema");
            Encoding encoding = encoding(field);
            columns.put(Json.text(field.get("field")), encoding.type());
            decoders.put(Json.text(field.get("field")), encoding.decoder());
        }
        return new ConnectRow(columns, decoders);
    }

    Map<String, ?> decode(Map<String, ?> row)
    {
        if (decoders.isEmpty()) {
            return row;
        }
        Map<String, @Nullable Object> decoded = LinkedHashMap.newLinkedHashMap(row.size());
        row.forEach((name, value) -> {
            try {
                decoded.put(name, value == null ? null : decoders.getOrDefault(name, UnaryOperator.identity()).apply(value));
            }
            catch (BadEventException e) {
                throw e.at("field " + BadEventException.quote(name));
            }
        });
        return decoded;
    }

    private static Encoding encoding(Map<?, ?> schema)
    {
        Map<?, ?> parameters = schema.get("parameters") instanceof Map<?, ?> map ? map : Map.of();
        return Encoding.ofConnectName(Json.text(schema.get("name")), parameters).orElseGet(() -> switch (Json.text(schema.get("type"))) {
            case "boolean" -> Encoding.plain(DataType.of(TypeKind.BOOLEAN));
            case "int8" -> Encoding.plain(DataType.of(TypeKind.TINYINT));
            case "int16" -> Encoding.plain(DataType.of(TypeKind.SMALLINT));
            case "int32" -> Encoding.plain(DataType.of(TypeKind.INT));
            case "int64" -> Encoding.plain(DataType.of(TypeKind.BIGINT));
            case "float", "float32" -> Encoding.plain(DataType.of(TypeKind.FLOAT));
            case "double", "float64" -> Encoding.plain(DataType.of(TypeKind.DOUBLE));
            case "bytes" -> new Encoding(DataType.BYTES, EncodedValues::bytes);
            case "array" -> {
                Encoding element = encoding(Json.object(schema.get("items"), "the schema of an array's items"));
                yield new Encoding(
                        new DataType.ArrayOf(element.type(), true),
                        value -> value instanceof List<?> items
                                ? items.stream().map(item -> item == null ? null : element.decoder().apply(item)).toList()
                                : value);
            }
            default -> Encoding.plain(DataType.STRING);
        });
    }
}
