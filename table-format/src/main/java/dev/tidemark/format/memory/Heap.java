package dev.tidemark.format.memory;

import dev.tidemark.Internal;

import static io.airlift.units.DataSize.succinctBytes;
import static java.lang.Math.clamp;

/**
 * The sizes that follow the heap of this JVM. The figures in the comments are for a heap of 1 GB.
 */
@Internal
public final class Heap
{
    public static final long BYTES = Runtime.getRuntime().maxMemory();

    /**
     * The rows that are decoded or converted at once, counted as {@link FlatSizes} does: 4 MB, and never more than 8 MB.
     */
    public static final long BATCH_BYTES = clamp(BYTES / 256, 1 << 20, 8 << 20);

    /**
     * The encoded rows that a file writer holds before it ends a row group or stripe: 32 MB.
     */
    public static final long ROW_GROUP_BYTES = BYTES / 32;

    /**
     * How many rewrites may run at once: 2, and at most two a core. Each holds a merge window, a page of every run and a row group, up to 100 MB or so.
     */
    public static final int CONCURRENT_REWRITES = clamp(BYTES / (512 << 20), 1, 2 * Runtime.getRuntime().availableProcessors());

    private Heap() {}

    /**
     * A size for an error message, such as {@code 256MB}.
     */
    public static String describe(long bytes)
    {
        return succinctBytes(bytes).toString();
    }
}
