package dev.tidemark.conformance.faults;

import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.trino.PluginOnCatalog;
import io.trino.Session;
import io.trino.spi.ErrorCode;
import io.trino.spi.TrinoException;
import io.trino.testing.DistributedQueryRunner;
import io.trino.testing.QueryFailedException;
import io.trino.testing.QueryRunner;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.logging.Level;
import java.util.logging.Logger;

import static io.trino.testing.TestingSession.testSessionBuilder;

/**
 * A Trino that can retry tasks, on a warehouse in memory that can be exchanged between statements. It caches nothing, so a file that
 * is wrongly deleted is missed at once.
 */
final class FaultyTrino
        implements AutoCloseable
{
    static final String WAREHOUSE = Warehouse.inMemory().location();

    // Each injected fault would be logged with its stack. A logger that nothing refers to loses its level.
    private static final List<Logger> QUIET_LOGGERS = List.of(Logger.getLogger("dev.tidemark.format.io"), Logger.getLogger("io.trino.execution"));

    private final QueryRunner runner;
    private volatile FaultyFileSystem files = new FaultyFileSystem();

    FaultyTrino(Path folder)
            throws Exception
    {
        runner = DistributedQueryRunner.builder(session(false))
                .setWorkerCount(0)
                .addExtraProperty("fault-tolerant-execution-task-memory", "64MB")
                .addExtraProperty("fault-tolerant-execution-coordinator-task-memory", "64MB")
                .withExchange("filesystem", Map.of("exchange.base-directories", folder.toString()))
                .build();
        QUIET_LOGGERS.forEach(logger -> logger.setLevel(Level.OFF));
        runner.installPlugin(new PluginOnCatalog(_ -> catalog(files)));
        runner.createCatalog("paimon", "paimon", Map.of(
                "paimon.column-cache.max-size", "0B", "paimon.merge-cache.max-size", "0B", "paimon.as-of.settle-time", "0s"));
    }

    static Catalog catalog(FaultyFileSystem files)
    {
        return Warehouse.inMemory(files).catalog();
    }

    /**
     * @return the failure, if any
     */
    Optional<TrinoException> run(FaultyFileSystem store, String sql, boolean retriesTasks)
    {
        files = store;
        try {
            runner.execute(session(retriesTasks), sql);
            return Optional.empty();
        }
        catch (QueryFailedException e) {
            ErrorCode code = runner.getCoordinator().getDispatchManager().getQueryInfo(e.getQueryId()).getErrorCode();
            return Optional.of(new TrinoException(() -> code, e.getMessage(), e));
        }
    }

    @Override
    public void close()
    {
        QUIET_LOGGERS.forEach(logger -> logger.setLevel(null));
        runner.close();
    }

    private static Session session(boolean retriesTasks)
    {
        return testSessionBuilder()
                .setCatalog("paimon")
                .setSchema(PaimonWarehouse.DATABASE)
                .setSystemProperty("retry_policy", retriesTasks ? "TASK" : "NONE")
                .setSystemProperty("retry_initial_delay", "1ms")
                .setSystemProperty("retry_max_delay", "1ms")
                .setSystemProperty("task_concurrency", "1")
                .setSystemProperty("fault_tolerant_execution_max_partition_count", "1")
                .setSystemProperty("fault_tolerant_execution_min_partition_count", "1")
                .setSystemProperty("fault_tolerant_execution_min_partition_count_for_write", "1")
                .setCatalogSessionProperty("paimon", "expire_snapshots_min_retention", "0s")
                .setCatalogSessionProperty("paimon", "remove_orphan_files_min_retention", "0s")
                .build();
    }
}
