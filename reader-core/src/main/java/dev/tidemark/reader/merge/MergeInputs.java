package dev.tidemark.reader.merge;

import dev.tidemark.format.memory.Heap;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.CoarseGrainLocalMemoryContext;
import io.trino.memory.context.LocalMemoryContext;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;

import static com.google.common.base.Preconditions.checkArgument;
import static java.lang.Math.clamp;
import static java.lang.Math.max;
import static java.util.Objects.requireNonNull;

/**
 * The files of one merge, and the memory that its windows take.
 */
final class MergeInputs
{
    static final long WINDOW_BYTES = 3 * Heap.BATCH_BYTES;
    private static final long MIN_BATCH_BYTES = Heap.BATCH_BYTES / 16;

    private final Map<String, MergeInput> inputs = new HashMap<>();
    private final LocalMemoryContext memory;
    private long windowBytes;

    /**
     * @param runs how many of the files are open at once; they share the bytes of a window
     */
    MergeInputs(List<? extends RunFile> files, int runs, MergeColumns columns, AggregatedMemoryContext memory)
    {
        this.memory = new CoarseGrainLocalMemoryContext(memory.newLocalMemoryContext(Window.class.getSimpleName()));
        long batchBytes = clamp(WINDOW_BYTES / max(1, runs), MIN_BATCH_BYTES, Heap.BATCH_BYTES);
        for (RunFile file : files) {
            checkArgument(inputs.put(file.name(), new MergeInput(file, columns, batchBytes, memory)) == null, "file is merged twice: %s", file.name());
        }
    }

    MergeInput get(String name)
    {
        return requireNonNull(inputs.get(name), name);
    }

    /**
     * Returns the counter for the bytes that the next window allocates. Windows are alike, so the last one's bytes stay reserved until this one has more.
     */
    LongConsumer startWindow()
    {
        memory.setBytes(windowBytes);
        windowBytes = 0;
        return bytes -> {
            windowBytes += bytes;
            if (windowBytes > memory.getBytes()) {
                memory.setBytes(windowBytes);
            }
        };
    }

    long bytesRead()
    {
        return inputs.values().stream().mapToLong(MergeInput::bytesRead).sum();
    }

    void close()
    {
        memory.close();
        inputs.values().forEach(MergeInput::close);
    }
}
