package dev.tidemark.ingest.file;

import dev.tidemark.Internal;
import dev.tidemark.ingest.event.Event;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;

/**
 * The records of a file, one at a time.
 */
@Internal
public interface Records
        extends Closeable
{
    /**
     * @return null at the end
     */
    @Nullable
    Item next()
            throws IOException;

    /**
     * @param line where the record starts, from 1
     * @param content the record as it was read, for the dead-letter file
     * @param events decodes the record, or throws {@link BadEventException}
     */
    record Item(long line, Supplier<byte[]> content, Supplier<List<Event>> events) {}
}
