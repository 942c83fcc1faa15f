package dev.tidemark.ingest.decode;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import dev.tidemark.Internal;
import dev.tidemark.format.type.DataType;
import dev.tidemark.ingest.Setting;
import dev.tidemark.ingest.event.Dialect;
import dev.tidemark.ingest.event.Event;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.event.Origin;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

import static dev.tidemark.ingest.event.BadEventException.badEvent;
import static dev.tidemark.ingest.event.BadEventException.quote;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Debezium's change events, with or without Kafka Connect's envelope of {@code schema} and {@code payload}.
 */
@Internal
public final class DebeziumDecoder
        implements Decoder
{
    private @Nullable Object lastSchema;
    private ConnectRow lastRow = ConnectRow.UNKNOWN;
    private byte @Nullable [] lastDeletedKey;

    @Override
    public List<Event> decode(byte @Nullable [] key, byte @Nullable [] value)
    {
        Object message = value == null ? null : Json.parse(value);
        if (message != null && payload(message) != null) {
            List<Event> events = decodeParsed(key == null ? null : parseKey(key), message);
            lastDeletedKey = !events.isEmpty() && events.getLast() instanceof Event.Delete ? key : null;
            return events;
        }
        if (key == null || Arrays.equals(key, lastDeletedKey)) {
            return List.of();
        }
        Object parsedKey = parseKey(key);
        Object fields = payload(parsedKey);
        if (fields instanceof Map<?, ?> && parsedKey instanceof Map<?, ?> envelope && envelope.get("schema") instanceof Map<?, ?> schema) {
            fields = ConnectRow.of(schema).decode(Json.object(fields, "the key"));
        }
        return fields == null ? List.of() : List.of(new Event.Tombstone(Origin.of(Dialect.DEBEZIUM), fields, true));
    }

    /**
     * Reads a key and a message that are already plain values.
     */
    public List<Event> decodeParsed(@Nullable Object key, Object message)
    {
        Object schema = isEnvelope(message) ? ((Map<?, ?>) message).get("schema") : null;
        if (!Objects.equals(schema, lastSchema)) {
            lastRow = ConnectRow.ofChangeSchema(schema);
            lastSchema = schema;
        }
        List<String> keyColumns = payload(key) instanceof Map<?, ?> fields ? Json.texts(List.copyOf(fields.keySet())) : List.of();
        return events(Json.object(payload(message), "an event"), lastRow, keyColumns);
    }

    static List<Event> events(Map<String, ?> change, ConnectRow row, List<String> key)
    {
        Map<?, ?> source = change.get("source") instanceof Map<?, ?> map ? map : Map.of();
        Dialect dialect = Set.of("mysql", "mariadb").contains(Json.text(source.get("connector"))) ? Dialect.DEBEZIUM_MYSQL : Dialect.DEBEZIUM;
        Optional<String> table = source.get("table") instanceof String name ? Optional.of(Json.text(source.get("db")) + "." + name) : Optional.empty();
        Origin origin = new Origin(dialect, table, row.columns(), key);
        if (change.containsKey("ddl") || change.containsKey("tableChanges")) {
            return definitions(change, dialect);
        }
        return switch (Json.text(change.get("op"))) {
            case "c", "r" -> List.of(new Event.Insert(origin, image(change, "after", row)));
            case "u" -> List.of(new Event.Update(
                    origin, change.get("before") == null ? Optional.empty() : Optional.of(image(change, "before", row)), image(change, "after", row)));
            case "d" -> List.of(new Event.Delete(origin, image(change, "before", row)));
            case "t" -> List.of(new Event.Truncate(origin));
            case "m" -> List.of();
            case "" -> {
                boolean heartbeat = change.keySet().equals(Set.of("ts_ms"));
                boolean transactionBoundary = change.containsKey("data_collections");
                if (!heartbeat && !transactionBoundary) {
                    throw badEvent("not a Debezium change event: it has no field 'op'. For plain rows use %s json", Setting.FORMAT);
                }
                yield List.of();
            }
            default -> throw badEvent("field 'op': %s is not a known operation", quote(Json.text(change.get("op"))));
        };
    }

    private static List<Event> definitions(Map<String, ?> change, Dialect dialect)
    {
        List<Event> events = new ArrayList<>();
        for (Object element : Json.list(change.get("tableChanges"))) {
            Map<String, ?> tableChange = Json.object(element, "a table change");
            // An id is "database"."table", with a schema in between on some systems; a rename lists the new id and then the old
            List<String> id = Splitter.on("\".\"").splitToList(CharMatcher.is('"').trimFrom(Json.text(tableChange.get("id")).replaceFirst("\",\".*", "")));
            Optional<String> name = Optional.of(id.getFirst() + "." + id.getLast());
            if (Json.text(tableChange.get("type")).equals("DROP")) {
                events.add(new Event.DropTable(new Origin(dialect, name, Map.of(), List.of())));
                continue;
            }
            Map<String, ?> table = Json.object(tableChange.get("table"), "a changed table");
            Map<String, DataType> columns = new LinkedHashMap<>();
            if (dialect == Dialect.DEBEZIUM_MYSQL) {
                for (Object item : Json.list(table.get("columns"))) {
                    Map<String, ?> column = Json.object(item, "a column");
                    OptionalInt length = column.get("length") instanceof Long size ? OptionalInt.of(Ints.saturatedCast(size)) : OptionalInt.empty();
                    int scale = column.get("scale") instanceof Long digits ? Ints.saturatedCast(digits) : 0;
                    columns.put(Json.text(column.get("name")), MySqlTypes.of(Json.text(column.get("typeName")), length, scale));
                }
            }
            events.add(AlterStatement.parse(new Origin(dialect, name, columns, Json.texts(table.get("primaryKeyColumnNames"))), Json.text(change.get("ddl"))));
        }
        return events;
    }

    private static Map<String, ?> image(Map<String, ?> change, String name, ConnectRow row)
    {
        return row.decode(Json.object(change.get(name), "field '%s'".formatted(name)));
    }

    private static @Nullable Object parseKey(byte[] key)
    {
        return key.length > 0 && key[0] == '{' ? Json.parse(key) : new String(key, UTF_8);
    }

    private static boolean isEnvelope(@Nullable Object message)
    {
        return message instanceof Map<?, ?> fields && fields.containsKey("payload") && fields.size() == (fields.containsKey("schema") ? 2 : 1);
    }

    private static @Nullable Object payload(@Nullable Object message)
    {
        return message instanceof Map<?, ?> fields && isEnvelope(fields) ? fields.get("payload") : message;
    }
}
