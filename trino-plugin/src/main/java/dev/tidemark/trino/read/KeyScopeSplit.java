package dev.tidemark.trino.read;

import dev.tidemark.Internal;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.reader.history.KeyScope;
import io.trino.spi.connector.ConnectorSplit;

import java.util.Optional;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * One share of the keys of a table, to be compared between states.
 */
@Internal
public record KeyScopeSplit(KeyScope scope)
        implements ConnectorSplit
{
    private static final int OVERHEAD_BYTES = 256;

    public KeyScopeSplit
    {
        requireNonNull(scope, "scope is null");
    }

    @Override
    public long getRetainedSizeInBytes()
    {
        return OVERHEAD_BYTES + Stream.of(scope.partition(), scope.from(), scope.until()).flatMap(Optional::stream).mapToLong(BinaryRow::sizeInBytes).sum();
    }
}
