package dev.tidemark.trino.handle;

import dev.tidemark.Internal;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.SchemaTableName;

import static java.util.Objects.requireNonNull;

/**
 * A table that is damaged or refused. It can be dropped, and its options changed; anything else gets the failure.
 * It never leaves the coordinator.
 */
@Internal
public record UnreadableTableHandle(SchemaTableName name, TrinoException failure)
        implements ConnectorTableHandle
{
    public UnreadableTableHandle
    {
        requireNonNull(name, "name is null");
        requireNonNull(failure, "failure is null");
    }
}
