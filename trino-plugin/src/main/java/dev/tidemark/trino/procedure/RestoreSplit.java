package dev.tidemark.trino.procedure;

import dev.tidemark.Internal;
import dev.tidemark.writer.RestorePlan;
import io.trino.spi.connector.ConnectorSplit;

import static java.util.Objects.requireNonNull;

/**
 * One bucket or partition for a worker to restore.
 */
@Internal
public record RestoreSplit(RestorePlan.Task task)
        implements ConnectorSplit
{
    private static final int BYTES_PER_SCOPE = 256;

    public RestoreSplit
    {
        requireNonNull(task, "task is null");
    }

    @Override
    public long getRetainedSizeInBytes()
    {
        return (long) BYTES_PER_SCOPE * task.scopes().size();
    }
}
