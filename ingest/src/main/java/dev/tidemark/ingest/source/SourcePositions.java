package dev.tidemark.ingest.source;

import dev.tidemark.Internal;
import dev.tidemark.ingest.event.Json;
import io.trino.spi.TrinoException;

import java.util.Map;

import static io.trino.spi.StandardErrorCode.INVALID_ARGUMENTS;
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
            throw new TrinoException(INVALID_ARGUMENTS, "Load '%s' reads from %s, not from %s. Choose another --name"
                    .formatted(name, String.join(", ", fields.keySet()), kind));
        }
        return position;
    }
}
