package dev.tidemark.ingest.decode;

import dev.tidemark.Api;
import dev.tidemark.ingest.event.Event;
import org.jspecify.annotations.Nullable;

import java.util.List;

/**
 * Reads one message, which is a Kafka record or a record of a file. A decoder serves one thread.
 */
@Api
public interface Decoder
{
    /**
     * @return nothing for a message that changes no table, such as a heartbeat
     * @throws BadEventException if the message is not in the format
     */
    List<Event> decode(byte @Nullable [] key, byte @Nullable [] value);
}
