package dev.tidemark.reader.aggregate;

import io.trino.spi.type.MapType;
import org.jspecify.annotations.Nullable;

import java.util.SequencedMap;

/**
 * The state of a function whose result is a MAP.
 */
abstract class OpenMap
        implements OpenState
{
    private final MapType type;
    private final long entryBytes;
    private final SequencedMap<@Nullable Object, @Nullable Object> entries;

    OpenMap(MapType type, long entryBytes, Object value)
    {
        this.type = type;
        this.entryBytes = entryBytes;
        this.entries = Containers.entries(type, value);
    }

    final SequencedMap<@Nullable Object, @Nullable Object> entries()
    {
        return entries;
    }

    @Override
    public final Object toValue()
    {
        return Containers.map(type, entries);
    }

    @Override
    public final long retainedBytes()
    {
        return entryBytes * entries.size();
    }
}
