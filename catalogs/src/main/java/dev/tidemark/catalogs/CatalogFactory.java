package dev.tidemark.catalogs;

import dev.tidemark.Api;
import dev.tidemark.format.catalog.Catalog;
import io.trino.spi.security.ConnectorIdentity;

/**
 * Opens the configured catalog with a user's credentials.
 */
@Api
public interface CatalogFactory
{
    Catalog create(ConnectorIdentity identity);
}
