package dev.tidemark.ingest.decode;

import dev.tidemark.ingest.event.BadEventException;
import dev.tidemark.ingest.event.Dialect;
import dev.tidemark.ingest.event.Event;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.event.Origin;
import org.jspecify.annotations.Nullable;

import java.util.List;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

final class JsonDecoder
        implements Decoder
{
    private static final Origin ORIGIN = Origin.of(Dialect.PLAIN);

    @Override
    public List<Event> decode(byte @Nullable [] key, byte @Nullable [] value)
    {
        if (value == null) {
            return tombstone(key);
        }
        Object parsed = Json.parse(value);
        if (parsed instanceof List<?> rows) {
            return rows.stream().map(JsonDecoder::insert).toList();
        }
        return List.of(insert(parsed));
    }

    /**
     * The key is a JSON object of the key's columns, or the text of a key of one column.
     */
    static List<Event> tombstone(byte @Nullable [] key)
    {
        if (key == null) {
            throw new BadEventException("the record has neither a value nor a key");
        }
        String text = new String(key, UTF_8);
        Object parsed = text.startsWith("{") || text.startsWith("\"") ? requireNonNull(Json.parse(key)) : text;
        return List.of(new Event.Tombstone(ORIGIN, parsed, false));
    }

    private static Event insert(@Nullable Object row)
    {
        return new Event.Insert(ORIGIN, Json.object(row, "an event"));
    }
}
