package dev.tidemark.reader.merge;

import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.LocalMemoryContext;
import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

/**
 * The files of one merge, and the memory that its windows take.
 */
final class MergeInputs
{
    private final Map<String, MergeInput> inputs = new HashMap<>();
    private final LocalMemoryContext memory;
    private @Nullable Window lastWindow;

    MergeInputs(List<? extends RunFile> files, MergeColumns columns, AggregatedMemoryContext memory)
    {
        this.memory = memory.newLocalMemoryContext(Window.class.getSimpleName());
        for (RunFile file : files) {
            checkArgument(inputs.put(file.name(), new MergeInput(file, columns, memory)) == null, "file is merged twice: %s", file.name());
        }
    }

    MergeInput get(String name)
    {
        return requireNonNull(inputs.get(name), name);
    }

    Window track(Window window)
    {
        lastWindow = window;
        return window;
    }

    /**
     * Columns load lazily, so a window's size is known only once it has been used. The next one is much the same.
     */
    void reportLastWindow()
    {
        if (lastWindow != null) {
            memory.setBytes(lastWindow.retainedBytes());
        }
    }

    long bytesRead()
    {
        return inputs.values().stream().mapToLong(MergeInput::bytesRead).sum();
    }

    void close()
    {
        lastWindow = null;
        memory.close();
        inputs.values().forEach(MergeInput::close);
    }
}
