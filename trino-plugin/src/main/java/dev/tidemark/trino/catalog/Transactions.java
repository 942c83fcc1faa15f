package dev.tidemark.trino.catalog;

import com.google.inject.Inject;
import dev.tidemark.Internal;
import dev.tidemark.catalogs.CatalogFactory;
import dev.tidemark.trino.config.PaimonConfig;
import dev.tidemark.trino.handle.PaimonTransactionHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTransactionHandle;

import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

/**
 * The open transactions, each with the tables that it has pinned.
 */
@Internal
public final class Transactions
{
    private final CatalogFactory catalogs;
    private final PaimonConfig config;
    private final Map<ConnectorTransactionHandle, Optional<Tables>> open = new ConcurrentHashMap<>();

    @Inject
    public Transactions(CatalogFactory catalogs, PaimonConfig config)
    {
        this.catalogs = requireNonNull(catalogs, "catalogs is null");
        this.config = requireNonNull(config, "config is null");
    }

    public ConnectorTransactionHandle begin()
    {
        ConnectorTransactionHandle transaction = new PaimonTransactionHandle(UUID.randomUUID());
        open.put(transaction, Optional.empty());
        return transaction;
    }

    public Tables tables(ConnectorTransactionHandle transaction, ConnectorSession session)
    {
        Optional<Tables> tables = open.computeIfPresent(transaction, (_, known) -> known.or(() -> Optional.of(outsideTransaction(session))));
        checkArgument(tables != null, "No such transaction: %s", transaction);
        return tables.orElseThrow();
    }

    public Tables outsideTransaction(ConnectorSession session)
    {
        return new Tables(catalogs.create(session.getIdentity()), config);
    }

    public void end(ConnectorTransactionHandle transaction)
    {
        open.remove(transaction);
    }
}
