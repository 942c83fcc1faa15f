package dev.tidemark.trino.sql;

import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.trino.PluginOnCatalog;
import io.trino.testing.QueryRunner;
import io.trino.testing.StandaloneQueryRunner;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

import java.util.Map;
import java.util.stream.Stream;

import static io.trino.testing.TestingSession.testSessionBuilder;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Another statement runs from start to end after a refresh has been planned, and before its workers write their first file.
 */
@Tag("long")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
final class TestRefreshRaces
{
    private final FaultyFileSystem files = new FaultyFileSystem();
    private QueryRunner runner;

    @BeforeAll
    void start()
    {
        runner = new StandaloneQueryRunner(testSessionBuilder().setCatalog("paimon").setSchema("test").build());
        runner.installPlugin(new PluginOnCatalog(_ -> Warehouse.inMemory(files).catalog()));
        runner.createCatalog("paimon", "paimon", Map.of());
        runner.execute("CREATE SCHEMA test");
    }

    @BeforeEach
    void createView()
    {
        runner.execute("CREATE OR REPLACE TABLE source AS SELECT 1 AS n");
        runner.execute("DROP MATERIALIZED VIEW IF EXISTS raced");
        runner.execute("CREATE MATERIALIZED VIEW raced AS TABLE source");
    }

    @AfterAll
    void stop()
    {
        runner.close();
    }

    @Test
    void testCommitToTheSource()
    {
        refreshBeside("INSERT INTO source VALUES 2");
        assertView("STALE", 1);
    }

    @Test
    void testRefreshOfTheSameRows()
    {
        refreshBeside("REFRESH MATERIALIZED VIEW raced");
        assertView("FRESH", 1);
    }

    @Test
    void testRefreshOfNewerRows()
    {
        refreshBeside("INSERT INTO source VALUES 2", "REFRESH MATERIALIZED VIEW raced");
        assertView("STALE", 1);
    }

    @Test
    void testChangeOfProperties()
    {
        refreshBeside("COMMENT ON COLUMN raced.n IS 'x'", "ALTER MATERIALIZED VIEW raced SET PROPERTIES file_format = 'orc'");
        assertView("FRESH", 1);
    }

    @Test
    void testReplacement()
    {
        assertThatThrownBy(() -> refreshBeside("CREATE OR REPLACE MATERIALIZED VIEW raced AS SELECT n + 5 AS n FROM source")).hasMessageContaining("replaced");
        assertView("STALE", 6);
    }

    @Test
    void testDropAndCreation()
    {
        assertThatThrownBy(() -> refreshBeside("DROP MATERIALIZED VIEW raced", "CREATE MATERIALIZED VIEW raced AS SELECT n + 5 AS n FROM source"))
                .hasMessageContaining("dropped");
        assertView("STALE", 6);
    }

    private void refreshBeside(String... statements)
    {
        files.before("write", "raced/bucket-", () -> Stream.of(statements).forEach(runner::execute));
        runner.execute("REFRESH MATERIALIZED VIEW raced");
    }

    private void assertView(String freshness, int value)
    {
        assertThat(runner.execute("SELECT freshness FROM system.metadata.materialized_views").getOnlyValue()).isEqualTo(freshness);
        assertThat(runner.execute("TABLE raced").getOnlyValue()).isEqualTo(value);
    }
}
