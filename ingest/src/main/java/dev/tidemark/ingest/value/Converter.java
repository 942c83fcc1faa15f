package dev.tidemark.ingest.value;

import dev.tidemark.ingest.event.Dialect;

/**
 * Turns a plain value into the native value of one stored type, or throws {@link BadEventException}.
 */
public interface Converter
{
    Object convert(Object value, Dialect dialect);
}
