package dev.tidemark.ingest.value;

import dev.tidemark.Internal;
import dev.tidemark.ingest.event.Dialect;

/**
 * Turns a plain value into the native value of one stored type, or throws {@link BadEventException}.
 */
@Internal
public interface Converter
{
    Object convert(Object value, Dialect dialect);
}
