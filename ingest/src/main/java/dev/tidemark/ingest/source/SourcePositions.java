package dev.tidemark.ingest.source;

import dev.tidemark.Internal;
import dev.tidemark.ingest.Setting;
import dev.tidemark.ingest.event.Json;

import java.util.Map;

import static dev.tidemark.ingest.Setting.invalid;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A position is a JSON object whose one field says which kind of source it belongs to.
 */
@Internal
public final class SourcePositions
{
    private SourcePositions() {}

    public static String write(String kind, Object position)
    {
        return Json.write(Map.of(kind, position));
    }

    public static Object read(String text, String kind, String name)
    {
        Map<String, ?> fields = Json.object(Json.parse(text.getBytes(UTF_8)), "a position");
        Object position = fields.get(kind);
        if (position == null) {
            throw invalid("Load '%s' reads from %s, not from %s. Choose another %s", name, String.join(", ", fields.keySet()), kind, Setting.NAME);
        }
        return position;
    }
}
