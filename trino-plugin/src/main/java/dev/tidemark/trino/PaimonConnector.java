package dev.tidemark.trino;

import com.google.common.collect.Sets;
import com.google.inject.Inject;
import com.google.inject.Provider;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.trino.catalog.Transactions;
import dev.tidemark.trino.config.PaimonSessionProperties;
import dev.tidemark.trino.ddl.BranchStatements;
import dev.tidemark.trino.ddl.TableProperties;
import dev.tidemark.trino.function.TableChangesFunction;
import dev.tidemark.trino.function.TableDiffFunction;
import dev.tidemark.trino.function.TableTrendFunction;
import dev.tidemark.trino.function.TableVersionsFunction;
import dev.tidemark.trino.materialized.ViewProperties;
import dev.tidemark.trino.procedure.SystemProcedures;
import dev.tidemark.trino.procedure.TableProcedure;
import io.airlift.bootstrap.LifeCycleManager;
import io.trino.plugin.base.classloader.ClassLoaderSafeConnectorMetadata;
import io.trino.plugin.base.classloader.ClassLoaderSafeConnectorPageSinkProvider;
import io.trino.plugin.base.classloader.ClassLoaderSafeConnectorPageSourceProviderFactory;
import io.trino.plugin.base.classloader.ClassLoaderSafeConnectorSplitManager;
import io.trino.plugin.base.classloader.ClassLoaderSafeConnectorTableFunction;
import io.trino.plugin.base.classloader.ClassLoaderSafeNodePartitioningProvider;
import io.trino.spi.NodeManager;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.Connector;
import io.trino.spi.connector.ConnectorCapabilities;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorNodePartitioningProvider;
import io.trino.spi.connector.ConnectorPageSinkProvider;
import io.trino.spi.connector.ConnectorPageSourceProviderFactory;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplitManager;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.TableProcedureMetadata;
import io.trino.spi.function.table.ConnectorTableFunction;
import io.trino.spi.procedure.Procedure;
import io.trino.spi.session.PropertyMetadata;
import io.trino.spi.transaction.IsolationLevel;
import io.trino.spi.type.TypeManager;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.spi.connector.ConnectorCapabilities.DEFAULT_COLUMN_VALUE;
import static io.trino.spi.connector.ConnectorCapabilities.MATERIALIZED_VIEW_GRACE_PERIOD;
import static io.trino.spi.connector.ConnectorCapabilities.MATERIALIZED_VIEW_WHEN_STALE_BEHAVIOR;
import static io.trino.spi.connector.ConnectorCapabilities.NOT_NULL_COLUMN_CONSTRAINT;
import static io.trino.spi.transaction.IsolationLevel.REPEATABLE_READ;
import static io.trino.spi.transaction.IsolationLevel.checkConnectorSupports;

record PaimonConnector(
        CatalogName catalog,
        LifeCycleManager lifeCycle,
        NodeManager nodes,
        TypeManager types,
        Transactions transactions,
        SplitReader reader,
        ExecutorService executor,
        PaimonSessionProperties sessionProperties,
        PaimonSplitManager splitManager,
        Provider<PaimonPageSourceProvider> pageSourceProviders,
        PaimonPageSinkProvider pageSinkProvider)
        implements Connector
{
    private static final ClassLoader CLASS_LOADER = PaimonConnector.class.getClassLoader();

    @Inject
    PaimonConnector {}

    @Override
    public ConnectorTransactionHandle beginTransaction(IsolationLevel isolationLevel, boolean readOnly, boolean autoCommit)
    {
        checkConnectorSupports(REPEATABLE_READ, isolationLevel);
        return transactions.begin();
    }

    @Override
    public ConnectorMetadata getMetadata(ConnectorSession session, ConnectorTransactionHandle transaction)
    {
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(CLASS_LOADER)) {
            PaimonMetadata metadata = new PaimonMetadata(catalog, transactions.tables(transaction, session), reader, executor, nodes, types);
            return new ClassLoaderSafeConnectorMetadata(metadata, CLASS_LOADER);
        }
    }

    @Override
    public void commit(ConnectorTransactionHandle transaction)
    {
        transactions.end(transaction);
    }

    @Override
    public void rollback(ConnectorTransactionHandle transaction)
    {
        transactions.end(transaction);
    }

    @Override
    public ConnectorSplitManager getSplitManager()
    {
        return new ClassLoaderSafeConnectorSplitManager(splitManager, CLASS_LOADER);
    }

    @Override
    public ConnectorPageSourceProviderFactory getPageSourceProviderFactory()
    {
        return new ClassLoaderSafeConnectorPageSourceProviderFactory(pageSourceProviders::get, CLASS_LOADER);
    }

    @Override
    public ConnectorPageSinkProvider getPageSinkProvider()
    {
        return new ClassLoaderSafeConnectorPageSinkProvider(pageSinkProvider, CLASS_LOADER);
    }

    @Override
    public ConnectorNodePartitioningProvider getNodePartitioningProvider()
    {
        return new ClassLoaderSafeNodePartitioningProvider(new PaimonNodePartitioningProvider(), CLASS_LOADER);
    }

    @Override
    public Set<Procedure> getProcedures()
    {
        return SystemProcedures.all(transactions);
    }

    @Override
    public Set<TableProcedureMetadata> getTableProcedures()
    {
        return Stream.of(TableProcedure.values()).map(TableProcedure::metadata).collect(toImmutableSet());
    }

    @Override
    public List<PropertyMetadata<?>> getBranchProperties()
    {
        return BranchStatements.properties();
    }

    @Override
    public Set<ConnectorTableFunction> getTableFunctions()
    {
        return Stream.<ConnectorTableFunction>of(
                        new TableChangesFunction(transactions),
                        new TableDiffFunction(transactions),
                        new TableVersionsFunction(transactions),
                        new TableTrendFunction(transactions))
                .map(function -> new ClassLoaderSafeConnectorTableFunction(function, CLASS_LOADER))
                .collect(toImmutableSet());
    }

    @Override
    public List<PropertyMetadata<?>> getSessionProperties()
    {
        return sessionProperties.properties();
    }

    @Override
    public List<PropertyMetadata<?>> getTableProperties()
    {
        return TableProperties.tableProperties();
    }

    @Override
    public List<PropertyMetadata<?>> getMaterializedViewProperties()
    {
        return ViewProperties.properties();
    }

    @Override
    public List<PropertyMetadata<?>> getColumnProperties()
    {
        return TableProperties.columnProperties();
    }

    @Override
    public Set<ConnectorCapabilities> getCapabilities()
    {
        return Sets.immutableEnumSet(NOT_NULL_COLUMN_CONSTRAINT, DEFAULT_COLUMN_VALUE, MATERIALIZED_VIEW_GRACE_PERIOD, MATERIALIZED_VIEW_WHEN_STALE_BEHAVIOR);
    }

    @Override
    public void shutdown()
    {
        lifeCycle.stop();
    }
}
