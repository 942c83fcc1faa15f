package dev.tidemark.trino.handle;

import dev.tidemark.Internal;
import io.trino.spi.connector.ConnectorTransactionHandle;

import java.util.UUID;

import static java.util.Objects.requireNonNull;

@Internal
public record PaimonTransactionHandle(UUID id)
        implements ConnectorTransactionHandle
{
    public PaimonTransactionHandle
    {
        requireNonNull(id, "id is null");
    }
}
