package dev.tidemark.trino.sql;

import dev.tidemark.format.Table;
import dev.tidemark.reader.Settling;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.trino.PluginOnCatalog;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.WrittenTable;
import io.trino.Session;
import io.trino.dispatcher.DispatchManager;
import io.trino.testing.QueryRunner;
import io.trino.testing.StandaloneQueryRunner;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

import static dev.tidemark.testing.Change.insert;
import static io.trino.testing.TestingSession.testSessionBuilder;
import static java.time.temporal.ChronoUnit.MILLIS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * A commit or an ALTER appears only once the queries for its instant are waiting.
 */
@Tag("long")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
final class TestSettleTime
{
    private static final Executor THREADS = task -> Thread.ofPlatform().start(task);

    private final Warehouse warehouse = Warehouse.inMemory();
    private final Session session = testSessionBuilder().setCatalog("paimon").setSchema("test").build();
    private QueryRunner runner;

    @BeforeAll
    void start()
    {
        runner = new StandaloneQueryRunner(session);
        runner.installPlugin(new PluginOnCatalog(_ -> warehouse.catalog()));
        runner.createCatalog("paimon", "paimon", Map.of("paimon.as-of.settle-time", "6s"));
        runner.createCatalog("patient", "paimon", Map.of("paimon.as-of.settle-time", "1h"));
    }

    @AfterAll
    void stop()
    {
        runner.close();
    }

    @Test
    void testEveryWayInWaits()
            throws InterruptedException
    {
        Table table = warehouse.create("t", "k INT", "primary-key=k", "bucket=1");
        Instant before = Instant.now().minusSeconds(60);
        writtenAt(table, before).write(insert(1));
        runner.execute("SELECT max(k) FROM t");

        Instant now = Instant.now().truncatedTo(MILLIS);
        runner.createCatalog("pinned", "paimon", Map.of("paimon.as-of.settle-time", "6s", "paimon.as-of", now.toString()));
        Session asOf = Session.builder(session).setCatalogSessionProperty("paimon", "as_of", now.toString()).build();
        Session millis = Session.builder(session).setCatalogSessionProperty("paimon", "scan_timestamp_millis", String.valueOf(now.toEpochMilli())).build();
        String between = "schema_name => 'test', table_name => 't', incremental_between_timestamp => '%s,%s'".formatted(before, now);
        List<CompletableFuture<Object>> twos = List.of(
                ask(session, "SELECT count(*) FROM t FOR TIMESTAMP AS OF from_iso8601_timestamp('%s')".formatted(now)),
                ask(asOf, "SELECT count(*) FROM t"),
                ask(millis, "SELECT count(*) FROM t"),
                ask(session, "SELECT count(*) FROM pinned.test.t"),
                ask(asOf, "SELECT count(*) FROM \"t$audit_log\""),
                ask(asOf, "SELECT count(*) FROM \"t$versions\""),
                ask(asOf, "SELECT count(*) FROM information_schema.columns WHERE table_schema = 'test' AND table_name LIKE 't%'"),
                ask(session, "SELECT sum(k) FROM TABLE(system.table_diff('test', 't', '%s', '%s'))".formatted(before, now)),
                ask(session, "SELECT sum(k) FROM TABLE(system.table_changes(%s))".formatted(between)));
        List<CompletableFuture<?>> calls = Stream.of("'now'", "'given', '%s'".formatted(now))
                .map("CALL system.tag_schema('test', %s)"::formatted)
                .<CompletableFuture<?>>map(sql -> CompletableFuture.runAsync(() -> runner.execute(sql), THREADS))
                .toList();

        awaitWaiting(twos.size() + calls.size());
        writtenAt(table, now).with(insert(2)).addColumn("added");
        assertThat(twos).extracting(CompletableFuture::join).containsOnly(2L);
        calls.forEach(CompletableFuture::join);
        assertThat(table.tags().all()).extracting(tag -> tag.snapshot().id()).containsExactly(2L, 2L);
    }

    @ParameterizedTest
    @ValueSource(strings = {
            "SELECT * FROM patient.slow.u FOR TIMESTAMP AS OF current_timestamp - INTERVAL '1' SECOND",
            // Trino does not interrupt a procedure, so this one waits to the end
            "CALL paimon.system.tag_schema('slow', 'never')",
    })
    void testCancellingDuringTheWait(String sql)
            throws InterruptedException
    {
        runner.execute("CREATE SCHEMA IF NOT EXISTS slow");
        runner.execute("CREATE TABLE IF NOT EXISTS slow.u AS SELECT 1 k");
        CompletableFuture<?> waiting = CompletableFuture.runAsync(() -> runner.execute(sql), THREADS);
        awaitWaiting(1);
        DispatchManager queries = runner.getCoordinator().getDispatchManager();
        queries.getQueries().stream().filter(query -> !query.getState().isDone()).forEach(query -> queries.cancelQuery(query.getQueryId()));
        awaitWaiting(0);
        assertThatThrownBy(waiting::join).hasMessageContaining("canceled");
        assertThat(warehouse.table("slow.u").tags().names()).isEmpty();
    }

    private CompletableFuture<Object> ask(Session asker, String sql)
    {
        return CompletableFuture.supplyAsync(() -> runner.execute(asker, sql).getOnlyValue(), THREADS);
    }

    private static WrittenTable writtenAt(Table table, Instant time)
    {
        return new WrittenTable(table, WriteOptions.DEFAULT.withClock(Clock.fixed(time, ZoneOffset.UTC)));
    }

    private static void awaitWaiting(int threads)
            throws InterruptedException
    {
        Instant end = Instant.now().plus(Duration.ofSeconds(20));
        while (waitingThreads() != threads) {
            assertThat(Instant.now()).as("%s threads wait, and not %s", waitingThreads(), threads).isBefore(end);
            Thread.sleep(20);
        }
    }

    private static long waitingThreads()
    {
        return Thread.getAllStackTraces().values().stream()
                .filter(stack -> Arrays.stream(stack).anyMatch(frame -> frame.getClassName().equals(Settling.class.getName())))
                .count();
    }
}
