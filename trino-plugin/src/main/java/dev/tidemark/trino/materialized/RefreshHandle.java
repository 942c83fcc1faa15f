package dev.tidemark.trino.materialized;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.trino.write.PaimonWriteHandle;
import io.trino.spi.connector.ConnectorInsertTableHandle;
import io.trino.spi.type.Type;

import java.util.List;

import static java.util.Objects.requireNonNull;

/**
 * The table that a refresh overwrites.
 *
 * @param types those of the rows that Trino sends
 */
@Internal
public record RefreshHandle(PaimonWriteHandle target, List<Type> types)
        implements ConnectorInsertTableHandle
{
    public RefreshHandle
    {
        requireNonNull(target, "target is null");
        types = ImmutableList.copyOf(types);
    }
}
