package dev.tidemark.trino;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import io.trino.spi.Plugin;
import io.trino.spi.connector.ConnectorFactory;
import io.trino.spi.eventlistener.EventListenerFactory;

@Internal
public final class PaimonPlugin
        implements Plugin
{
    @Override
    public Iterable<ConnectorFactory> getConnectorFactories()
    {
        return ImmutableList.of(new PaimonConnectorFactory());
    }

    @Override
    public Iterable<EventListenerFactory> getEventListenerFactories()
    {
        return ImmutableList.of(new QueryLogFactory());
    }
}
