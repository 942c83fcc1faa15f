package dev.tidemark.benchmarks;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.trino.PaimonPlugin;
import io.trino.Session;
import io.trino.execution.QueryStats;
import io.trino.plugin.iceberg.IcebergPlugin;
import io.trino.testing.DistributedQueryRunner;
import io.trino.testing.MaterializedRow;
import io.trino.testing.QueryRunner;

import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;

import static com.google.common.collect.Iterables.getOnlyElement;
import static io.trino.testing.TestingSession.testSessionBuilder;
import static java.util.Locale.ENGLISH;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * One Trino with Iceberg, and with the warehouse once for each state of Tidemark's caches.
 */
final class SqlServer
        implements AutoCloseable
{
    private final QueryRunner trino;

    enum Catalog
    {
        ICEBERG("Iceberg"),
        /**
         * Every cache is empty, in a warm JVM.
         */
        FIRST("first"),
        PAIMON("repeat"),
        NO_COLUMNS("repeat, column cache off");

        private final String label;

        Catalog(String label)
        {
            this.label = label;
        }

        String label()
        {
            return label;
        }

        String sqlName()
        {
            return name().toLowerCase(ENGLISH);
        }
    }

    SqlServer(Warehouse warehouse)
            throws Exception
    {
        trino = start(warehouse);
        trino.createCatalog(Catalog.FIRST.sqlName(), "paimon", properties(warehouse, Map.of()));
        trino.createCatalog(Catalog.NO_COLUMNS.sqlName(), "paimon", properties(warehouse, Map.of("paimon.column-cache.max-size", "0B")));
        trino.installPlugin(new IcebergPlugin());
        trino.createCatalog(Catalog.ICEBERG.sqlName(), "iceberg", Map.of(
                "iceberg.catalog.type", "TESTING_FILE_METASTORE",
                "hive.metastore.catalog.dir", "local:///iceberg",
                "fs.local.enabled", "true",
                "local.location", warehouse.root().toString()));
    }

    /**
     * A Trino with the catalog {@code paimon} alone.
     */
    static QueryRunner start(Warehouse warehouse)
            throws Exception
    {
        Files.createDirectories(warehouse.root());
        System.setProperty("airlift.quiet", "true");
        QueryRunner trino = DistributedQueryRunner.builder(testSessionBuilder().setCatalog("paimon").setSchema(Warehouse.DATABASE).build())
                .setWorkerCount(0)
                .addExtraProperty("query.max-memory-per-node", "50%")
                .addExtraProperty("query.max-memory", "1TB")
                .build();
        Benchmark.silenceLibraries();
        trino.installPlugin(new PaimonPlugin());
        trino.createCatalog("paimon", "paimon", properties(warehouse, Map.of()));
        return trino;
    }

    private static Map<String, String> properties(Warehouse warehouse, Map<String, String> others)
    {
        return ImmutableMap.<String, String>builder()
                .putAll(Map.of("warehouse", "file://" + warehouse.root(), "fs.local.enabled", "true", "local.location", "/"))
                .putAll(others)
                .buildOrThrow();
    }

    QueryRunner trino()
    {
        return trino;
    }

    Samples.Timed execute(Catalog catalog, String schema, String sql)
            throws JMException
    {
        Samples.Timed timed = execute(trino, Session.builder(trino.getDefaultSession()).setCatalog(catalog.sqlName()).setSchema(schema).build(), sql);
        if (catalog == Catalog.FIRST) {
            flush(catalog);
        }
        return timed;
    }

    void flush(Catalog catalog)
            throws JMException
    {
        MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
        ObjectName pattern = new ObjectName("trino.plugin.paimon:type=CacheStatistics,name=%s,*".formatted(catalog.sqlName()));
        beans.invoke(getOnlyElement(beans.queryNames(pattern, null)), "flush", new Object[0], new String[0]);
    }

    static Samples.Timed execute(QueryRunner trino, String sql)
    {
        return execute(trino, trino.getDefaultSession(), sql);
    }

    /**
     * The CPU time is what Trino charges to the query. The process's would mostly be the JIT compiler's, and bring every ratio near 1.
     */
    private static Samples.Timed execute(QueryRunner trino, Session session, String sql)
    {
        QueryRunner.MaterializedResultWithPlan result = trino.executeWithPlan(session, sql);
        QueryStats statistics = trino.getCoordinator().getQueryManager().getFullQueryInfo(result.queryId()).getQueryStats();
        double cpu = statistics.getTotalCpuTime().getValue(MILLISECONDS);
        List<List<Object>> rows = result.result().getMaterializedRows().stream().map(MaterializedRow::getFields).toList();
        return new Samples.Timed(rows, new Clock(cpu, statistics.getElapsedTime().getValue(MILLISECONDS)));
    }

    @Override
    public void close()
    {
        trino.close();
    }
}
