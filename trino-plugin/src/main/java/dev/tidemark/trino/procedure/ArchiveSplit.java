package dev.tidemark.trino.procedure;

import dev.tidemark.Internal;
import dev.tidemark.writer.archive.ArchiveTask;
import io.trino.spi.connector.ConnectorSplit;

import java.util.Optional;

import static java.util.Objects.requireNonNull;

/**
 * One bucket for a worker to archive.
 *
 * @param task empty if the worker is to archive all of a long backlog, and commit it batch by batch
 */
@Internal
public record ArchiveSplit(Optional<ArchiveTask> task)
        implements ConnectorSplit
{
    private static final int OVERHEAD_BYTES = 128;

    public ArchiveSplit
    {
        requireNonNull(task, "task is null");
    }

    // The coordinator holds the batch that the task belongs to in any case
    @Override
    public long getRetainedSizeInBytes()
    {
        return OVERHEAD_BYTES;
    }
}
