package dev.tidemark.reader.aggregate;

import io.trino.spi.type.MapType;
import org.jspecify.annotations.Nullable;

import java.util.SequencedMap;

import static dev.tidemark.reader.aggregate.Containers.entries;

final class MergeMap
        implements Fold.Retractable
{
    private final MapType type;
    private final long entryBytes;

    MergeMap(Declaration declaration)
    {
        if (!(declaration.field().type().storedType() instanceof MapType mapType)) {
            throw declaration.invalid("a MAP");
        }
        this.type = mapType;
        this.entryBytes = Containers.entryBytes(mapType);
    }

    @Override
    public @Nullable Object add(@Nullable Object state, @Nullable Object input)
    {
        if (state == null || input == null) {
            return state == null ? input : state;
        }
        Merged merged = open(state);
        merged.entries().putAll(Containers.entries(type, input));
        return merged;
    }

    @Override
    public @Nullable Object retract(@Nullable Object state, @Nullable Object input)
    {
        if (state == null || input == null) {
            return state;
        }
        Merged remaining = open(state);
        Containers.entries(type, input).keySet().forEach(remaining.entries()::remove);
        return remaining;
    }

    private Merged open(Object state)
    {
        return state instanceof Merged open ? open : new Merged(state);
    }

    private final class Merged
            extends OpenMap
    {
        Merged(Object value)
        {
            super(type, entryBytes, value);
        }

        @Override
        public Object addBefore(@Nullable Object input)
        {
            if (input != null) {
                SequencedMap<@Nullable Object, @Nullable Object> first = Containers.entries(type, input);
                first.replaceAll(entries()::getOrDefault);
                Containers.putFirst(entries(), first);
            }
            return this;
        }
    }
}
