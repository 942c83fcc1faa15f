package dev.tidemark.trino;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import com.google.inject.Inject;
import dev.tidemark.trino.catalog.Transactions;
import dev.tidemark.trino.config.PaimonSessionProperties;
import dev.tidemark.trino.ddl.BranchStatements;
import dev.tidemark.trino.ddl.TableProperties;
import dev.tidemark.trino.procedure.TableProcedure;
import dev.tidemark.trino.system.SystemTables;
import io.airlift.bootstrap.LifeCycleManager;
import io.trino.plugin.base.classloader.ClassLoaderSafeConnectorMetadata;
import io.trino.plugin.base.classloader.ClassLoaderSafeConnectorPageSinkProvider;
import io.trino.plugin.base.classloader.ClassLoaderSafeConnectorPageSourceProvider;
import io.trino.plugin.base.classloader.ClassLoaderSafeConnectorSplitManager;
import io.trino.plugin.base.classloader.ClassLoaderSafeConnectorTableFunction;
import io.trino.plugin.base.classloader.ClassLoaderSafeNodePartitioningProvider;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.Connector;
import io.trino.spi.connector.ConnectorCapabilities;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorNodePartitioningProvider;
import io.trino.spi.connector.ConnectorPageSinkProvider;
import io.trino.spi.connector.ConnectorPageSourceProvider;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplitManager;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.TableProcedureMetadata;
import io.trino.spi.function.table.ConnectorTableFunction;
import io.trino.spi.procedure.Procedure;
import io.trino.spi.session.PropertyMetadata;
import io.trino.spi.transaction.IsolationLevel;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.spi.connector.ConnectorCapabilities.DEFAULT_COLUMN_VALUE;
import static io.trino.spi.connector.ConnectorCapabilities.NOT_NULL_COLUMN_CONSTRAINT;
import static io.trino.spi.transaction.IsolationLevel.REPEATABLE_READ;
import static io.trino.spi.transaction.IsolationLevel.checkConnectorSupports;
import static java.util.Objects.requireNonNull;

final class PaimonConnector
        implements Connector
{
    private final ClassLoader classLoader = PaimonConnector.class.getClassLoader();
    private final LifeCycleManager lifeCycle;
    private final Transactions transactions;
    private final SystemTables systemTables;
    private final ExecutorService executor;
    private final PaimonSessionProperties sessionProperties;
    private final PaimonSplitManager splitManager;
    private final PaimonPageSourceProvider pageSourceProvider;
    private final PaimonPageSinkProvider pageSinkProvider;
    private final Set<ConnectorTableFunction> tableFunctions;
    private final Set<Procedure> procedures;

    @Inject
    PaimonConnector(
            LifeCycleManager lifeCycle,
            Transactions transactions,
            SystemTables systemTables,
            ExecutorService executor,
            PaimonSessionProperties sessionProperties,
            PaimonSplitManager splitManager,
            PaimonPageSourceProvider pageSourceProvider,
            PaimonPageSinkProvider pageSinkProvider,
            Set<ConnectorTableFunction> tableFunctions,
            Set<Procedure> procedures)
    {
        this.lifeCycle = requireNonNull(lifeCycle, "lifeCycle is null");
        this.transactions = requireNonNull(transactions, "transactions is null");
        this.systemTables = requireNonNull(systemTables, "systemTables is null");
        this.executor = requireNonNull(executor, "executor is null");
        this.sessionProperties = requireNonNull(sessionProperties, "sessionProperties is null");
        this.splitManager = requireNonNull(splitManager, "splitManager is null");
        this.pageSourceProvider = requireNonNull(pageSourceProvider, "pageSourceProvider is null");
        this.pageSinkProvider = requireNonNull(pageSinkProvider, "pageSinkProvider is null");
        this.tableFunctions = ImmutableSet.copyOf(tableFunctions);
        this.procedures = ImmutableSet.copyOf(procedures);
    }

    @Override
    public ConnectorTransactionHandle beginTransaction(IsolationLevel isolationLevel, boolean readOnly, boolean autoCommit)
    {
        checkConnectorSupports(REPEATABLE_READ, isolationLevel);
        return transactions.begin();
    }

    @Override
    public ConnectorMetadata getMetadata(ConnectorSession session, ConnectorTransactionHandle transaction)
    {
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(classLoader)) {
            return new ClassLoaderSafeConnectorMetadata(new PaimonMetadata(transactions.tables(transaction, session), systemTables, executor), classLoader);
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
        return new ClassLoaderSafeConnectorSplitManager(splitManager, classLoader);
    }

    @Override
    public ConnectorPageSourceProvider getPageSourceProvider()
    {
        return new ClassLoaderSafeConnectorPageSourceProvider(pageSourceProvider, classLoader);
    }

    @Override
    public ConnectorPageSinkProvider getPageSinkProvider()
    {
        return new ClassLoaderSafeConnectorPageSinkProvider(pageSinkProvider, classLoader);
    }

    @Override
    public ConnectorNodePartitioningProvider getNodePartitioningProvider()
    {
        return new ClassLoaderSafeNodePartitioningProvider(new PaimonNodePartitioningProvider(), classLoader);
    }

    @Override
    public Set<Procedure> getProcedures()
    {
        return procedures;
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
        return tableFunctions.stream().map(function -> new ClassLoaderSafeConnectorTableFunction(function, classLoader)).collect(toImmutableSet());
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
    public List<PropertyMetadata<?>> getColumnProperties()
    {
        return TableProperties.columnProperties();
    }

    @Override
    public Set<ConnectorCapabilities> getCapabilities()
    {
        return Sets.immutableEnumSet(NOT_NULL_COLUMN_CONSTRAINT, DEFAULT_COLUMN_VALUE);
    }

    @Override
    public void shutdown()
    {
        lifeCycle.stop();
    }
}
