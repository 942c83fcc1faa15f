package dev.tidemark.format.memory;

import dev.tidemark.Internal;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.LocalMemoryContext;

/**
 * Counts the bytes that one batch is about to decode, in case it proves far larger than the file's metadata said or is one
 * huge row. A batch of the usual size costs no call to Trino.
 */
@Internal
public final class Surge
{
    private static final long UNCOUNTED_BYTES = 2 * Heap.BATCH_BYTES;

    private final LocalMemoryContext memory;
    private long bytes;

    public Surge(AggregatedMemoryContext memory)
    {
        this.memory = memory.newLocalMemoryContext(Surge.class.getSimpleName());
    }

    public void add(long more)
    {
        bytes += more;
        if (bytes > UNCOUNTED_BYTES) {
            memory.setBytes(bytes);
        }
    }

    /**
     * Stops reporting a block that now has another owner. Its bytes count again if the same batch decodes more.
     */
    public void pause()
    {
        if (bytes > UNCOUNTED_BYTES) {
            memory.setBytes(0);
        }
    }

    public void startBatch()
    {
        pause();
        bytes = 0;
    }
}
