package dev.tidemark.trino.procedure;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import io.airlift.slice.Slice;
import io.trino.spi.Page;
import io.trino.spi.connector.ConnectorPageSink;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * Hands the results of {@link RewriteSource} on to the coordinator.
 */
@Internal
public final class RewriteSink
        implements ConnectorPageSink
{
    private final List<Slice> fragments = new ArrayList<>();

    @Override
    public CompletableFuture<?> appendPage(Page page)
    {
        for (int position = 0; position < page.getPositionCount(); position++) {
            fragments.add(VARCHAR.getSlice(page.getBlock(0), position).copy());
        }
        return NOT_BLOCKED;
    }

    @Override
    public CompletableFuture<Collection<Slice>> finish()
    {
        return CompletableFuture.completedFuture(ImmutableList.copyOf(fragments));
    }

    @Override
    public void abort() {}
}
