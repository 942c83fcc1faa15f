package dev.tidemark.ingest.decode;

import dev.tidemark.ingest.event.Event;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.event.Origin;
import org.jspecify.annotations.Nullable;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

final class PartialImages
{
    private PartialImages() {}

    /**
     * An update from a source that lists the old values of only the columns that changed.
     */
    static Event update(Origin origin, Map<String, ?> after, @Nullable Object changed)
    {
        if (changed == null) {
            return new Event.Update(origin, Optional.empty(), after);
        }
        Map<String, @Nullable Object> before = new LinkedHashMap<>(after);
        before.putAll(Json.object(changed, "field 'old'"));
        return new Event.Update(origin, Optional.of(before), after);
    }
}
