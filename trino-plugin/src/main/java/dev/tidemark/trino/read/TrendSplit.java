package dev.tidemark.trino.read;

import dev.tidemark.Internal;
import dev.tidemark.reader.history.TrendTask;
import io.airlift.slice.SizeOf;
import io.trino.spi.connector.ConnectorSplit;

import static io.airlift.slice.SizeOf.estimatedSizeOf;
import static java.util.Objects.requireNonNull;

/**
 * Some rows of a table at some instants.
 */
@Internal
public record TrendSplit(TrendTask task)
        implements ConnectorSplit
{
    public TrendSplit
    {
        requireNonNull(task, "task is null");
    }

    @Override
    public long getRetainedSizeInBytes()
    {
        return task.files().stream().mapToLong(PaimonSplit::retainedBytes).sum() + 2 * estimatedSizeOf(task.instants(), SizeOf::sizeOf);
    }

    @Override
    public String toString()
    {
        return "%s files at %s instants".formatted(task.files().size(), task.instants().size());
    }
}
