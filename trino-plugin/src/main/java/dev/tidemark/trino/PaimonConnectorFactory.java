package dev.tidemark.trino;

import dev.tidemark.catalogs.CatalogProperties;
import dev.tidemark.catalogs.CatalogsModule;
import dev.tidemark.catalogs.config.ConfigurationErrors;
import io.airlift.bootstrap.Bootstrap;
import io.airlift.json.JsonModule;
import io.trino.plugin.base.ConnectorContextModule;
import io.trino.plugin.base.jmx.ConnectorObjectNameGeneratorModule;
import io.trino.plugin.base.jmx.MBeanServerModule;
import io.trino.spi.TrinoException;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.Connector;
import io.trino.spi.connector.ConnectorContext;
import io.trino.spi.connector.ConnectorFactory;
import org.weakref.jmx.guice.MBeanModule;

import java.util.Map;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static dev.tidemark.format.Errors.error;
import static io.trino.plugin.base.Versions.checkStrictSpiVersionMatch;

final class PaimonConnectorFactory
        implements ConnectorFactory
{
    static final String NAME = "paimon";
    private static final String DEFAULT_PREFIX = "tidemark.catalog-default.";

    @Override
    public String getName()
    {
        return NAME;
    }

    @Override
    public Connector create(String catalogName, Map<String, String> config, ConnectorContext context)
    {
        checkStrictSpiVersionMatch(context, this);
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
            Bootstrap bootstrap = new Bootstrap(
                    "io.trino.bootstrap.catalog." + catalogName,
                    new MBeanModule(),
                    new MBeanServerModule(),
                    new ConnectorObjectNameGeneratorModule("dev.tidemark.trino", "trino.plugin.paimon"),
                    new JsonModule(),
                    new ConnectorContextModule(catalogName, context),
                    new CatalogsModule(catalogName, context),
                    new PaimonModule());
            bootstrap.doNotInitializeLogging()
                    .disableSystemProperties()
                    .setOptionalConfigurationProperties(serverDefaults())
                    .setRequiredConfigurationProperties(CatalogProperties.translate(config));
            return ConfigurationErrors.initialize(bootstrap).getInstance(PaimonConnector.class);
        }
        catch (TrinoException e) {
            throw error(e::getErrorCode, e, "Invalid catalog '%s': %s", catalogName, e.getRawMessage());
        }
    }

    /**
     * The defaults that {@code bin/tidemark serve} gives all Paimon catalogs of its Trino, as system properties. A catalog's file overrides them.
     */
    private static Map<String, String> serverDefaults()
    {
        return System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith(DEFAULT_PREFIX))
                .collect(toImmutableMap(name -> name.substring(DEFAULT_PREFIX.length()), System::getProperty));
    }
}
