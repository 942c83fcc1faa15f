package dev.tidemark.trino.handle;

import dev.tidemark.Internal;
import dev.tidemark.format.schema.TableSchema;
import io.trino.spi.connector.ConnectorPartitioningHandle;

import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNull;

/**
 * Sends the rows that one writer must see together to that writer.
 *
 * @param ofRowIds whether the input is the row id of a changed row, rather than the routing columns of a new one
 */
@Internal
public record PaimonPartitioningHandle(TableSchema schema, boolean ofRowIds)
        implements ConnectorPartitioningHandle
{
    public PaimonPartitioningHandle
    {
        requireNonNull(schema, "schema is null");
    }

    // Options may hold secrets, and handles are printed in plans
    @Override
    public String toString()
    {
        return schema.bucketMode().name().toLowerCase(ENGLISH) + " buckets";
    }
}
