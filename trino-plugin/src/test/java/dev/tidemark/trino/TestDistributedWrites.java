package dev.tidemark.trino;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.trino.Session;
import io.trino.execution.FailureInjector;
import io.trino.execution.TestingFailureInjectionConfig;
import io.trino.execution.TestingFailureInjector;
import io.trino.plugin.tpch.TpchPlugin;
import io.trino.testing.AbstractTestQueryFramework;
import io.trino.testing.DistributedQueryRunner;
import io.trino.testing.QueryRunner;
import io.trino.testing.QueryRunner.MaterializedResultWithPlan;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

import static com.google.inject.multibindings.OptionalBinder.newOptionalBinder;
import static io.trino.execution.FailureInjector.InjectedFailureType.TASK_FAILURE;
import static io.trino.spi.ErrorType.INTERNAL_ERROR;
import static io.trino.testing.TestingNames.randomNameSuffix;
import static io.trino.testing.TestingSession.testSessionBuilder;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Tables with keys and buckets, which Trino's suite does not make, written by several workers.
 */
@Tag("connector")
final class TestDistributedWrites
        extends AbstractTestQueryFramework
{
    private static final int STAGES = 4;

    @Override
    protected QueryRunner createQueryRunner()
            throws Exception
    {
        Path folder = Files.createTempDirectory("tidemark-distributed");
        closeAfterClass(() -> MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE));
        QueryRunner runner = DistributedQueryRunner.builder(testSessionBuilder().setCatalog("paimon").setSchema("test").build())
                .setWorkerCount(1)
                .withExchange("filesystem", Map.of("exchange.base-directories", folder.resolve("exchange").toString()))
                .setExtraProperties(Map.of(
                        "retry-initial-delay", "10ms",
                        "fault-tolerant-execution-task-memory", "100MB",
                        "fault-tolerant-execution-max-partition-count", "4",
                        "fault-tolerant-execution-min-partition-count-for-write", "4"))
                .setAdditionalModule(binder -> newOptionalBinder(binder, FailureInjector.class)
                        .setBinding()
                        .toInstance(new TestingFailureInjector(new TestingFailureInjectionConfig())))
                .build();
        runner.installPlugin(new TpchPlugin());
        runner.createCatalog("tpch", "tpch");
        runner.installPlugin(new PaimonPlugin());
        runner.createCatalog("paimon", "paimon", Map.of("warehouse", "file://" + folder));
        runner.execute("CREATE SCHEMA test");
        return runner;
    }

    @ParameterizedTest
    @ValueSource(strings = {
            "primary_key = ARRAY['k']",
            "primary_key = ARRAY['k'], partitioned_by = ARRAY['p']",
            "primary_key = ARRAY['k', 'p'], partitioned_by = ARRAY['p'], bucket = '4', merge_engine = 'partial-update'",
            "partitioned_by = ARRAY['p'], deletion_vectors_enabled = 'true'",
    })
    void testPipelined(String properties)
    {
        checkStatements(properties, sql -> assertQuerySucceeds(sql));
    }

    @ParameterizedTest
    @ValueSource(strings = {"primary_key = ARRAY['k'], bucket = '4'", "partitioned_by = ARRAY['p']"})
    void testTaskRetries(String properties)
    {
        checkStatements(properties, sql -> {
            String token = randomNameSuffix();
            // The first stage commits, and runs on the coordinator without retries
            for (int stage = 1; stage < STAGES; stage++) {
                getQueryRunner().injectTaskFailure(token, stage, 0, 0, TASK_FAILURE, Optional.of(INTERNAL_ERROR));
            }
            Session session = Session.builder(getSession()).setTraceToken(Optional.of(token)).setSystemProperty("retry_policy", "TASK").build();
            MaterializedResultWithPlan result = getQueryRunner().executeWithPlan(session, sql);
            assertThat(getQueryRunner().getCoordinator().getQueryManager().getFullQueryInfo(result.queryId()).getQueryStats().getFailedTasks())
                    .as(sql)
                    .isPositive();
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"NONE", "TASK"})
    void testArchiving(String retryPolicy)
    {
        String table = "archived_" + randomNameSuffix();
        String properties = "primary_key = ARRAY['k'], bucket = '4', history_retention = '1 d'";
        assertQuerySucceeds("CREATE TABLE %s WITH (%s) AS SELECT orderkey k, custkey n FROM tpch.tiny.orders".formatted(table, properties));
        assertQuerySucceeds("UPDATE %s SET n = 0 WHERE k %% 2 = 0".formatted(table));
        String token = randomNameSuffix();
        if (retryPolicy.equals("TASK")) {
            getQueryRunner().injectTaskFailure(token, 1, 0, 0, TASK_FAILURE, Optional.of(INTERNAL_ERROR));
        }
        Session session = Session.builder(getSession())
                .setTraceToken(Optional.of(token))
                .setSystemProperty("retry_policy", retryPolicy)
                .setCatalogSessionProperty("paimon", "expire_snapshots_min_retention", "0s")
                .build();
        assertThat(computeActual(session, "ALTER TABLE %s EXECUTE archive_history".formatted(table)).getMaterializedRows().getFirst().getFields())
                .containsExactly("archived_commits_count", 2L);
        assertQuerySucceeds(session, "ALTER TABLE %s EXECUTE expire_snapshots('0s')".formatted(table));
        assertQuery("SELECT snapshot_id FROM \"%s$snapshots\"".formatted(table), "VALUES 2");
        assertQuery("SELECT * FROM %s FOR VERSION AS OF 1".formatted(table), "SELECT orderkey, custkey FROM orders");

        assertQuerySucceeds(session, "ALTER TABLE %s EXECUTE restore(version => '1')".formatted(table));
        assertQuery("SELECT snapshot_id FROM \"%s$snapshots\"".formatted(table), "VALUES 2, 3");
        assertQuery("TABLE " + table, "SELECT orderkey, custkey FROM orders");
    }

    private void checkStatements(String properties, Consumer<String> execute)
    {
        String table = "orders_" + randomNameSuffix();
        execute.accept("CREATE TABLE %s WITH (%s) AS SELECT orderkey k, orderstatus p, custkey n FROM tpch.tiny.orders WHERE orderkey %% 2 = 0"
                .formatted(table, properties));
        execute.accept("UPDATE %s SET n = -n, p = 'X' WHERE k %% 5 = 0".formatted(table));
        execute.accept(
                """
                MERGE INTO %s USING tpch.tiny.orders ON k = orderkey
                WHEN MATCHED AND k %% 3 = 0 THEN DELETE
                WHEN MATCHED THEN UPDATE SET n = n + 1
                WHEN NOT MATCHED THEN INSERT VALUES (orderkey, orderstatus, 0)
                """.formatted(table));
        assertQuerySucceeds("ALTER TABLE %s EXECUTE optimize".formatted(table));
        assertQuery(
                "SELECT * FROM " + table,
                """
                SELECT orderkey, CASE WHEN orderkey % 10 = 0 THEN 'X' ELSE orderstatus END,
                    CASE WHEN orderkey % 2 = 1 THEN 0 WHEN orderkey % 5 = 0 THEN 1 - custkey ELSE custkey + 1 END
                FROM orders WHERE orderkey % 6 <> 0
                """);
    }
}
