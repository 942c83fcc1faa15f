package dev.tidemark.reader.aggregate;

import io.trino.spi.type.MapType;
import org.jspecify.annotations.Nullable;

import java.util.Map;

import static dev.tidemark.reader.aggregate.Containers.entries;
import static dev.tidemark.reader.aggregate.Containers.map;

final class MergeMap
        implements Fold.Retractable
{
    private final MapType type;

    MergeMap(Declaration declaration)
    {
        if (!(declaration.field().type().storedType() instanceof MapType mapType)) {
            throw declaration.invalid("a MAP");
        }
        this.type = mapType;
    }

    @Override
    public @Nullable Object add(@Nullable Object state, @Nullable Object input)
    {
        if (state == null || input == null) {
            return state == null ? input : state;
        }
        Map<@Nullable Object, @Nullable Object> merged = entries(type, state);
        merged.putAll(entries(type, input));
        return map(type, merged);
    }

    @Override
    public @Nullable Object retract(@Nullable Object state, @Nullable Object input)
    {
        if (state == null || input == null) {
            return state;
        }
        Map<@Nullable Object, @Nullable Object> remaining = entries(type, state);
        remaining.keySet().removeAll(entries(type, input).keySet());
        return map(type, remaining);
    }
}
