package dev.tidemark.ingest.mysql;

import com.google.common.collect.Maps;
import dev.tidemark.Internal;
import org.apache.kafka.connect.runtime.WorkerConfig;
import org.apache.kafka.connect.storage.MemoryOffsetBackingStore;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Tells the engine where to start, and keeps nothing: the {@link BinlogCheckpoint} has the offsets. The engine makes it by reflection.
 */
@Internal
public final class StartOffset
        extends MemoryOffsetBackingStore
{
    static final String PROPERTY = "offset.storage.start";

    private String offset = "";

    @Override
    public void configure(WorkerConfig config)
    {
        offset = String.valueOf(config.originals().get(PROPERTY));
    }

    @Override
    public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> keys)
    {
        return CompletableFuture.completedFuture(offset.isEmpty() ? Map.of() : Maps.toMap(keys, _ -> ByteBuffer.wrap(offset.getBytes(UTF_8))));
    }

    @Override
    public Set<Map<String, Object>> connectorPartitions(String connectorName)
    {
        return Set.of();
    }
}
