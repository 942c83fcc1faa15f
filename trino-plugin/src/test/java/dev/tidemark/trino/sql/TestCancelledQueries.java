package dev.tidemark.trino.sql;

import dev.tidemark.testing.Warehouse;
import dev.tidemark.trino.PluginOnCatalog;
import io.trino.dispatcher.DispatchManager;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoInputFile;
import io.trino.filesystem.memory.MemoryFileSystem;
import io.trino.testing.QueryRunner;
import io.trino.testing.StandaloneQueryRunner;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

import static io.trino.testing.TestingSession.testSessionBuilder;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * A query is cancelled part of the way through the files that it opens, and must then open hardly any more. The store is in
 * memory and, like a local disk, does not notice an interrupt by itself.
 */
@Tag("long")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
final class TestCancelledQueries
{
    private static final int COMMITS = 60;
    // Eight reads may be under way side by side, and as many may start while those end
    private static final int MAX_LATE_READS = 16;

    private final WatchedFiles files = new WatchedFiles();
    private QueryRunner runner;

    @BeforeAll
    void start()
    {
        runner = new StandaloneQueryRunner(testSessionBuilder().setCatalog("paimon").setSchema("test").setSystemProperty("task_concurrency", "1").build());
        runner.installPlugin(new PluginOnCatalog(_ -> Warehouse.inMemory(files).catalog()));
        runner.createCatalog("paimon", "paimon", Map.of(
                "paimon.column-cache.max-size", "0B", "paimon.merge-cache.max-size", "0B"));
        runner.execute("CREATE SCHEMA test");
        runner.execute("CREATE TABLE t (k int, p int) WITH (primary_key = ARRAY['k', 'p'], partitioned_by = ARRAY['p'], bucket = '1', "
                + "extra_properties = MAP(ARRAY['write-only', 'manifest.merge-min-count'], ARRAY['true', '1000']))");
        runner.execute("CREATE TABLE altered (k int)");
        for (int commit = 1; commit <= COMMITS; commit++) {
            runner.execute("INSERT INTO t VALUES (1, %s)".formatted(commit));
            runner.execute("ALTER TABLE t EXECUTE create_tag('t%s')".formatted(commit));
            runner.execute("ALTER TABLE altered ADD COLUMN c%s int".formatted(commit));
        }
    }

    @AfterAll
    void stop()
    {
        runner.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {
            "t",
            "t FOR TIMESTAMP AS OF TIMESTAMP '2000-01-01 00:00:00 UTC'",
            "\"t$versions\"",
            "\"t$changes\"",
            "\"t$audit_log\"",
            "\"t$snapshots\"",
            "\"t$tags\"",
            "\"altered$schemas\"",
            "\"t$files\"",
            "\"t$partitions\"",
            "\"t$health\"",
            "TABLE(system.table_diff('test', 't', 't59', 't60'))",
            "TABLE(system.table_changes(schema_name => 'test', table_name => 't', incremental_between => '1,60'))",
    })
    void testCancelledQueryStopsReading(String relation)
            throws InterruptedException
    {
        String sql = "SELECT * FROM " + relation;
        files.cancelAt(Integer.MAX_VALUE);
        CompletableFuture.runAsync(() -> runner.execute(sql)).exceptionally(_ -> null).join();
        int whole = files.settledReads();
        assertThat(whole).isGreaterThanOrEqualTo(COMMITS);

        for (int at : List.of(COMMITS / 3, whole - COMMITS * 2 / 3)) {
            files.cancelAt(at);
            assertThatThrownBy(() -> runner.execute(sql)).hasMessageContaining("canceled");
            assertThat(files.settledReads()).as("Reads, of %s, if cancelled at %s", whole, at).isBetween(at, at + MAX_LATE_READS);
        }
    }

    private final class WatchedFiles
            extends MemoryFileSystem
    {
        private final AtomicInteger reads = new AtomicInteger();
        private final AtomicInteger held = new AtomicInteger();
        private volatile int cancelAt = Integer.MAX_VALUE;

        void cancelAt(int read)
        {
            reads.set(0);
            cancelAt = read;
        }

        int settledReads()
                throws InterruptedException
        {
            int before;
            do {
                before = reads.get();
                Thread.sleep(200);
            }
            while (held.get() > 0 || reads.get() != before);
            return before;
        }

        @Override
        public TrinoInputFile newInputFile(Location location)
        {
            count();
            return super.newInputFile(location);
        }

        @Override
        public TrinoInputFile newInputFile(Location location, long length)
        {
            count();
            return super.newInputFile(location, length);
        }

        // The read waits for Trino's interrupt. A virtual thread gets none: the thread that waits for it does.
        private void count()
        {
            if (reads.incrementAndGet() != cancelAt) {
                return;
            }
            held.incrementAndGet();
            DispatchManager queries = runner.getCoordinator().getDispatchManager();
            CompletableFuture.runAsync(
                    () -> queries.getQueries().stream().filter(query -> !query.getState().isDone()).forEach(query -> queries.cancelQuery(query.getQueryId())));
            long end = System.nanoTime() + Duration.ofSeconds(Thread.currentThread().isVirtual() ? 1 : 5).toNanos();
            while (!Thread.currentThread().isInterrupted() && System.nanoTime() < end) {
                LockSupport.parkNanos(end - System.nanoTime());
            }
            held.decrementAndGet();
        }
    }
}
