package dev.tidemark.ingest.load;

import dev.tidemark.ingest.event.Event;
import dev.tidemark.ingest.event.Origin;
import dev.tidemark.ingest.value.Names;
import org.jspecify.annotations.Nullable;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import static java.util.Objects.requireNonNull;

/**
 * Brings the fields of an event up to date with changes of its table that come after it.
 */
final class Redefinitions
{
    private Redefinitions() {}

    static Event apply(Collection<Event.Define> later, Event event)
    {
        if (later.isEmpty()) {
            return event;
        }
        return switch (event) {
            case Event.Insert(Origin origin, Map<String, ?> row) -> new Event.Insert(origin, apply(later, row));
            case Event.Delete(Origin origin, Map<String, ?> row) -> new Event.Delete(origin, apply(later, row));
            case Event.Update update -> new Event.Update(update.origin(), update.before().map(before -> apply(later, before)), apply(later, update.after()));
            case Event.Tombstone _, Event.Truncate _, Event.Define _, Event.DropTable _ -> event;
        };
    }

    private static Map<String, ?> apply(Collection<Event.Define> later, Map<String, ?> row)
    {
        Map<String, ?> current = row;
        for (Event.Define define : later) {
            Names dropped = new Names(define.dropped());
            List<String> oldNames = List.copyOf(define.renamed().keySet());
            Names renamed = new Names(oldNames);
            Map<String, @Nullable Object> next = new LinkedHashMap<>();
            current.forEach((name, value) -> {
                if (dropped.indexOf(name) == Names.UNKNOWN) {
                    int index = renamed.indexOf(name);
                    next.put(index == Names.UNKNOWN ? name : requireNonNull(define.renamed().get(oldNames.get(index))), value);
                }
            });
            define.filled().forEach((name, fill) -> fill.value().ifPresent(constant -> next.putIfAbsent(name, constant)));
            current = next;
        }
        return current;
    }
}
