package dev.tidemark.ingest.cdc;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.MapMaker;
import dev.tidemark.ingest.event.Json;
import io.airlift.slice.Slices;
import io.debezium.time.ZonedTimestamp;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.jspecify.annotations.Nullable;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Gives Kafka Connect's objects the shape that they have in JSON, without the text in between.
 */
final class ConnectValues
{
    // Before the first moment that a TIMESTAMP can hold
    private static final Pattern ZERO_TIMESTAMP = Pattern.compile("1970-01-01T00:00:00(\\.0+)?Z");

    private final JsonConverter converter = new JsonConverter();
    private final Map<Schema, Object> schemas = new MapMaker().weakKeys().makeMap();

    ConnectValues()
    {
        converter.configure(Map.of("schemas.enable", "true"), false);
    }

    Map<String, ?> envelope(Struct value)
    {
        Object schema = schemas.computeIfAbsent(value.schema(), _ -> Json.parse(converter.asJsonSchema(value.schema()).toString().getBytes(UTF_8)));
        return ImmutableMap.of("schema", schema, "payload", fields(value));
    }

    static Map<String, ?> fields(Struct struct)
    {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        // A plain get would turn a null into the column's default
        struct.schema().fields().forEach(field -> {
            Object value = struct.getWithoutDefault(field.name());
            boolean zero = value instanceof String text && ZonedTimestamp.SCHEMA_NAME.equals(field.schema().name()) && ZERO_TIMESTAMP.matcher(text).matches();
            fields.put(field.name(), zero ? null : plain(value));
        });
        return fields;
    }

    private static @Nullable Object plain(@Nullable Object value)
    {
        return switch (value) {
            case null -> null;
            case Struct struct -> fields(struct);
            case Byte _, Short _, Integer _ -> ((Number) value).longValue();
            case ByteBuffer buffer -> Slices.wrappedHeapBuffer(buffer).getBytes();
            case List<?> elements -> elements.stream().map(ConnectValues::plain).toList();
            default -> value;
        };
    }
}
