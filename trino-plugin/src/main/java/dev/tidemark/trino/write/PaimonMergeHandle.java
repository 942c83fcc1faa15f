package dev.tidemark.trino.write;

import dev.tidemark.Internal;
import dev.tidemark.trino.handle.PaimonTableHandle;
import io.trino.spi.connector.ConnectorMergeTableHandle;
import io.trino.spi.connector.ConnectorTableHandle;

import static java.util.Objects.requireNonNull;

@Internal
public record PaimonMergeHandle(PaimonTableHandle table)
        implements ConnectorMergeTableHandle
{
    public PaimonMergeHandle
    {
        requireNonNull(table, "table is null");
    }

    @Override
    public ConnectorTableHandle getTableHandle()
    {
        return table;
    }
}
