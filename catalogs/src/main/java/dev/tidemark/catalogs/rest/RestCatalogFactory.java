package dev.tidemark.catalogs.rest;

import com.google.inject.Inject;
import dev.tidemark.Internal;
import dev.tidemark.catalogs.rest.RestCatalogModule.ClientOptions;
import dev.tidemark.catalogs.store.StorageFactory;
import dev.tidemark.format.catalog.Catalog;
import io.trino.spi.security.ConnectorIdentity;
import jakarta.annotation.PreDestroy;

import java.net.URI;
import java.net.http.HttpClient;
import java.util.Optional;

import static java.util.Objects.requireNonNull;

@Internal
public final class RestCatalogFactory
{
    private final HttpClient http;
    private final RestClient client;
    private final DataTokens tokens;
    private final StorageFactory stores;

    @Inject
    RestCatalogFactory(RestCatalogConfig config, Optional<DlfConfig> dlf, ClientOptions options, StorageFactory stores)
    {
        URI uri = config.getUri().orElseThrow();
        http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(config.getRequestTimeout().toJavaTime()).build();
        Authenticator authenticator = dlf.<Authenticator>map(keys -> new DlfAuthenticator(keys, uri, new DlfKeys(keys, http)))
                .orElseGet(() -> Authenticator.bearer(config.getToken()));
        this.client = new RestClient(http, config, authenticator, options.values());
        this.tokens = new DataTokens(client, dlf.flatMap(DlfConfig::getOssEndpoint));
        this.stores = requireNonNull(stores, "stores is null");
    }

    public Catalog create(ConnectorIdentity identity)
    {
        return new RestCatalog(client, tokens, stores, identity);
    }

    @PreDestroy
    public void close()
    {
        http.shutdownNow();
    }
}
