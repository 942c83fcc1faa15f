package dev.tidemark.conformance.deployment;

import dev.tidemark.testing.Definitions;
import dev.tidemark.trino.sql.Sql;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.options.Options;
import org.apache.paimon.rest.RESTCatalog;
import org.apache.paimon.rest.RESTCatalogServer;
import org.apache.paimon.rest.auth.BearTokenAuthProvider;
import org.apache.paimon.rest.responses.ConfigResponse;

import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * Paimon's own REST test server, which listens on loopback, behind a {@link FaultyProxy}.
 */
public final class RestServer
        implements Closeable
{
    static final String WAREHOUSE = "plant & co";
    static final String TOKEN = "the-bearer-token";

    private final RESTCatalogServer server;
    private final FaultyProxy proxy;

    public RestServer(Path folder)
            throws IOException
    {
        server = new RESTCatalogServer(
                folder.toString(),
                new BearTokenAuthProvider(TOKEN),
                new ConfigResponse(Map.of("prefix", "paimon", "warehouse", WAREHOUSE), Map.of()),
                WAREHOUSE);
        server.start();
        proxy = new FaultyProxy(URI.create(server.getUrl()).getPort());
    }

    RESTCatalogServer server()
    {
        return server;
    }

    FaultyProxy proxy()
    {
        return proxy;
    }

    public Catalog paimonClient()
    {
        return new RESTCatalog(
                CatalogContext.create(Options.fromMap(Map.of("uri", server.getUrl(), "warehouse", WAREHOUSE, "token.provider", "bear", "token", TOKEN))));
    }

    public Map<String, String> properties(String... more)
    {
        Map<String, String> properties = new HashMap<>(
                Map.of("metastore", "rest", "uri", proxy.uri(), "warehouse", WAREHOUSE, "token.provider", "bear", "token", TOKEN));
        properties.putAll(Definitions.options(more));
        return properties;
    }

    void createCatalog(String name, String... more)
    {
        Sql.createCatalog(name, properties(more).entrySet().stream().map(Object::toString).toArray(String[]::new));
    }

    @Override
    public void close()
            throws IOException
    {
        proxy.close();
        server.shutdown();
    }
}
