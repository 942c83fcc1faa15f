package dev.tidemark.catalogs.hive;

import com.google.inject.Inject;
import dev.tidemark.Internal;
import dev.tidemark.catalogs.store.StorageFactory;
import dev.tidemark.format.catalog.Catalog;
import io.trino.plugin.hive.metastore.thrift.IdentityAwareMetastoreClientFactory;
import io.trino.plugin.hive.metastore.thrift.ThriftMetastoreConfig;
import io.trino.spi.security.ConnectorIdentity;

import java.util.Optional;

import static java.util.Objects.requireNonNull;

@Internal
public final class HiveCatalogFactory
{
    private final IdentityAwareMetastoreClientFactory clients;
    private final ThriftMetastoreConfig thriftConfig;
    private final HiveCatalogConfig config;
    private final StorageFactory stores;

    @Inject
    HiveCatalogFactory(IdentityAwareMetastoreClientFactory clients, ThriftMetastoreConfig thriftConfig, HiveCatalogConfig config, StorageFactory stores)
    {
        this.clients = requireNonNull(clients, "clients is null");
        this.thriftConfig = requireNonNull(thriftConfig, "thriftConfig is null");
        this.config = requireNonNull(config, "config is null");
        this.stores = requireNonNull(stores, "stores is null");
    }

    public Catalog create(ConnectorIdentity identity, Optional<String> warehouse)
    {
        return new HiveCatalog(new Metastore(clients, thriftConfig, identity), stores.create(identity), warehouse, config);
    }
}
