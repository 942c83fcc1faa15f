package dev.tidemark.trino.write;

import dev.tidemark.Internal;
import dev.tidemark.trino.handle.TableReference;
import io.trino.spi.connector.ConnectorInsertTableHandle;
import io.trino.spi.connector.ConnectorOutputTableHandle;

import static java.util.Objects.requireNonNull;

/**
 * The table that rows are inserted into, which need not exist yet.
 *
 * @param overwriting whether the rows will replace those of their partitions
 */
@Internal
public record PaimonWriteHandle(TableReference table, boolean overwriting)
        implements ConnectorInsertTableHandle, ConnectorOutputTableHandle
{
    public PaimonWriteHandle
    {
        requireNonNull(table, "table is null");
    }
}
