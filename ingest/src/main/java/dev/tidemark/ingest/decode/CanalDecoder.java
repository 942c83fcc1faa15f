package dev.tidemark.ingest.decode;

import dev.tidemark.format.type.DataType;
import dev.tidemark.ingest.event.BadEventException;
import dev.tidemark.ingest.event.Dialect;
import dev.tidemark.ingest.event.Event;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.event.Origin;
import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

import static dev.tidemark.ingest.event.BadEventException.badEvent;
import static dev.tidemark.ingest.event.BadEventException.quote;
import static java.util.Locale.ENGLISH;

/**
 * Canal's flat messages. One holds several rows, and every value is text.
 */
final class CanalDecoder
        extends BinlogDecoder
{
    private Map<?, ?> lastTypes = Map.of();
    private Map<String, DataType> lastColumns = Map.of();
    private final Map<String, Labels> labels = new HashMap<>();

    @Override
    List<Event> events(byte @Nullable [] key, Map<String, ?> message, Optional<String> table)
    {
        Origin origin = new Origin(Dialect.CANAL, table, columns(message), Json.texts(message.get("pkNames")));
        String type = Json.text(message.get("type")).toUpperCase(ENGLISH);
        return switch (type) {
            case "INSERT", "INIT" -> rows(message).stream().<Event>map(row -> new Event.Insert(origin, row)).toList();
            case "DELETE" -> rows(message).stream().<Event>map(row -> new Event.Delete(origin, row)).toList();
            case "UPDATE" -> {
                List<Map<String, ?>> rows = rows(message);
                List<?> old = Json.list(message.get("old"));
                yield IntStream.range(0, rows.size()).mapToObj(index -> update(
                        origin, rows.get(index), index < old.size() && old.get(index) != null ? row(old.get(index), "old") : null)).toList();
            }
            case "TRUNCATE" -> List.of(new Event.Truncate(origin));
            case "ERASE" -> List.of(new Event.DropTable(origin));
            case "ALTER" -> List.of(AlterStatement.parse(origin, Json.text(message.get("sql"))));
            case "CREATE", "QUERY", "RENAME", "CINDEX", "DINDEX", "GTID", "XACOMMIT", "XAROLLBACK", "MHEARTBEAT", "TIDB_WATERMARK" -> List.of();
            default -> throw badEvent("field 'type': %s is not a type of Canal event", quote(type));
        };
    }

    private Map<String, DataType> columns(Map<String, ?> message)
    {
        Map<?, ?> types = message.get("mysqlType") instanceof Map<?, ?> map ? map : Map.of();
        if (!types.equals(lastTypes)) {
            Map<String, DataType> columns = new LinkedHashMap<>();
            labels.clear();
            types.forEach((name, type) -> {
                // Canal spells a wide BIT as a number
                columns.put(Json.text(name), MySqlTypes.of(Json.text(type).replaceFirst("(?i)^bit\\((?!1\\)).*", "bigint unsigned")));
                Labels.of(Json.text(type)).ifPresent(found -> labels.put(Json.text(name), found));
            });
            lastColumns = columns;
            lastTypes = types;
        }
        return lastColumns;
    }

    private List<Map<String, ?>> rows(Map<String, ?> message)
    {
        if (!(message.get("data") instanceof List<?> rows)) {
            throw new BadEventException("field 'data' must be an array of rows");
        }
        return rows.stream().<Map<String, ?>>map(row -> row(row, "data")).toList();
    }

    private Map<String, ?> row(@Nullable Object row, String field)
    {
        Map<String, ?> values = Json.object(row, "a row of field '" + field + "'");
        if (labels.isEmpty()) {
            return values;
        }
        Map<String, @Nullable Object> decoded = new LinkedHashMap<>(values);
        labels.forEach((name, known) -> decoded.computeIfPresent(name, (_, value) -> value instanceof String text ? known.decode(text) : value));
        return decoded;
    }
}
