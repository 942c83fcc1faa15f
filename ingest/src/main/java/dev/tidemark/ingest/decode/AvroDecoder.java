package dev.tidemark.ingest.decode;

import dev.tidemark.ingest.event.BadEventException;
import dev.tidemark.ingest.event.Dialect;
import dev.tidemark.ingest.event.Event;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.event.Origin;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Avro in Confluent's wire format: a zero byte, a schema id, and a record. The record is a row, or a Debezium change event.
 */
final class AvroDecoder
        implements Decoder
{
    private static final int HEADER_BYTES = 5;

    private final SchemaRegistry registry;
    private final Map<Integer, AvroValues> schemas = new HashMap<>();

    AvroDecoder(SchemaRegistry registry)
    {
        this.registry = registry;
    }

    @Override
    public List<Event> decode(byte @Nullable [] key, byte @Nullable [] value)
    {
        if (value == null) {
            if (key == null || !isFramed(key)) {
                return JsonDecoder.tombstone(key);
            }
            AvroValues reader = reader(key);
            Object fields = reader.read(key, HEADER_BYTES);
            return fields == null ? List.of() : List.of(new Event.Tombstone(Origin.of(Dialect.PLAIN), fields, reader.schema().getProp("connect.name") != null));
        }

        AvroValues reader = reader(value);
        Map<String, ?> row = Json.object(reader.read(value, HEADER_BYTES), "an event");
        if (!reader.isChangeEvent()) {
            return List.of(new Event.Insert(new Origin(Dialect.PLAIN, Optional.empty(), reader.columns(), List.of()), row));
        }
        Schema keySchema = key != null && isFramed(key) ? reader(key).schema() : null;
        List<String> keyColumns = keySchema != null && keySchema.getType() == Schema.Type.RECORD
                ? keySchema.getFields().stream().map(Schema.Field::name).toList()
                : List.of();
        return DebeziumDecoder.events(row, new ConnectRow(reader.columns(), Map.of()), keyColumns);
    }

    private static boolean isFramed(byte[] message)
    {
        return message.length >= HEADER_BYTES && message[0] == 0;
    }

    private AvroValues reader(byte[] message)
    {
        if (!isFramed(message)) {
            throw new BadEventException("not in Confluent's wire format, which starts with a zero byte and a schema id");
        }
        return schemas.computeIfAbsent(ByteBuffer.wrap(message).getInt(1), id -> new AvroValues(registry.schema(id)));
    }
}
