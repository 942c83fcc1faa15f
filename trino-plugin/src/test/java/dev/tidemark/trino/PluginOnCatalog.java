package dev.tidemark.trino;

import dev.tidemark.catalogs.CatalogFactory;
import io.airlift.bootstrap.Bootstrap;
import io.airlift.json.JsonModule;
import io.trino.plugin.base.ConnectorContextModule;
import io.trino.spi.Plugin;
import io.trino.spi.connector.Connector;
import io.trino.spi.connector.ConnectorContext;
import io.trino.spi.connector.ConnectorFactory;

import java.util.List;
import java.util.Map;

/**
 * The connector on a catalog that a test supplies, such as one whose store fails on demand. It is in the connector's package to reach its module.
 */
public record PluginOnCatalog(CatalogFactory catalogs)
        implements Plugin, ConnectorFactory
{
    @Override
    public Iterable<ConnectorFactory> getConnectorFactories()
    {
        return List.of(this);
    }

    @Override
    public String getName()
    {
        return "paimon";
    }

    @Override
    public Connector create(String catalogName, Map<String, String> config, ConnectorContext context)
    {
        return new Bootstrap(new JsonModule(), new ConnectorContextModule(catalogName, context), new PaimonModule(), binder -> binder.bind(CatalogFactory.class)
                .toInstance(catalogs))
                .doNotInitializeLogging()
                .quiet()
                .setRequiredConfigurationProperties(config)
                .initialize()
                .getInstance(PaimonConnector.class);
    }
}
