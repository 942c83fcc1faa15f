package dev.tidemark.catalogs.hive;

import com.google.common.base.Stopwatch;
import com.google.common.reflect.Reflection;
import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.testing.Warehouse;
import io.trino.hive.thrift.metastore.LockResponse;
import io.trino.hive.thrift.metastore.LockState;
import io.trino.hive.thrift.metastore.NoSuchLockException;
import io.trino.plugin.hive.metastore.thrift.ThriftMetastoreClient;
import io.trino.plugin.hive.metastore.thrift.ThriftMetastoreConfig;
import io.trino.spi.TrinoException;
import io.trino.spi.security.ConnectorIdentity;
import org.apache.thrift.transport.TTransportException;
import org.junit.jupiter.api.Test;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_COMMIT_FAILED;
import static io.trino.hive.thrift.metastore.LockState.ACQUIRED;
import static io.trino.hive.thrift.metastore.LockState.NOT_ACQUIRED;
import static io.trino.hive.thrift.metastore.LockState.WAITING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Waiting for the metastore's lock. The metastore answers each request for the lock with the next state or exception of a script,
 * and repeats the last one.
 */
final class TestHiveCommits
{
    private final Table table = Warehouse.inMemory().create("orders", "id INT");
    private final HiveCatalogConfig config = new HiveCatalogConfig().setLockEnabled(true);
    private final List<String> calls = new ArrayList<>();

    @Test
    void testFreeLockIsNotCheckedAgain()
    {
        assertThat(commit(ACQUIRED)).isTrue();
        assertThat(calls).containsExactly("acquireLock", "commit", "unlock");
    }

    @Test
    void testPausesDouble()
    {
        Stopwatch stopwatch = Stopwatch.createStarted();
        assertThat(commit(WAITING, WAITING, WAITING, WAITING, ACQUIRED)).isTrue();
        assertThat(stopwatch.elapsed()).isGreaterThanOrEqualTo(Duration.ofMillis(20 + 40 + 80 + 160));
        assertThat(calls).containsExactly("acquireLock", "checkLock", "checkLock", "checkLock", "checkLock", "commit", "unlock");
    }

    @Test
    void testWaitEndsAtTheTimeout()
    {
        config.setLockCheckMaxSleep("5 ms");
        for (String timeout : List.of("0 ms", "10 ms", "100 ms")) {
            config.setLockAcquireTimeout(timeout);
            assertNotCommitted("within %s (lock-acquire-timeout)".formatted(timeout), WAITING);
            assertThat(calls).endsWith("unlock");
        }
    }

    @Test
    void testRefusedOrLostLockIsNotWaitedFor()
    {
        assertNotCommitted("another writer holds the lock", WAITING, NOT_ACQUIRED, ACQUIRED);
        assertThat(calls).containsExactly("acquireLock", "checkLock", "unlock");
        assertNotCommitted("timed out", WAITING, new NoSuchLockException("timed out"), ACQUIRED);
        assertThat(calls).containsExactly("acquireLock", "checkLock", "unlock");
    }

    // A second request would queue behind the first, whose id was lost with the reply
    @Test
    void testRequestForTheLockIsSentOnce()
    {
        assertNotCommitted("reply lost", new TTransportException("reply lost"), ACQUIRED);
        assertThat(calls).containsExactly("acquireLock");
    }

    @Test
    void testFailedCommitIsNotRepeated()
    {
        IllegalStateException failure = new IllegalStateException("reply lost");
        assertThatThrownBy(() -> commits(WAITING, ACQUIRED).locked(table, () -> {
            calls.add("commit");
            throw failure;
        })).isSameAs(failure);
        assertThat(calls).containsExactly("acquireLock", "checkLock", "commit", "unlock");
    }

    @Test
    void testInterruptEndsTheWait()
    {
        Thread.currentThread().interrupt();
        try {
            assertNotCommitted("Interrupted while waiting to lock table", WAITING, ACQUIRED);
        }
        finally {
            assertThat(Thread.interrupted()).isTrue();
        }
        assertThat(calls).containsExactly("acquireLock", "unlock");
    }

    @Test
    void testTimeIsTakenUnderTheLock()
    {
        // Its time is the number of calls to the metastore so far
        Clock clock = ((InstantSource) () -> Instant.ofEpochMilli(calls.size())).withZone(ZoneOffset.UTC);
        Snapshot snapshot = Snapshot.fromJson(
                """
                {"id": 1, "schemaId": 0, "baseManifestList": "base", "deltaManifestList": "delta", "commitUser": "writer", "commitIdentifier": 1,
                 "commitKind": "APPEND", "timeMillis": 0}
                """);
        assertThat(commits(WAITING, ACQUIRED).publishStamped(table, snapshot, clock, () -> !calls.contains("checkLock"))).isEmpty();
        assertThat(commits(WAITING, WAITING, ACQUIRED).publishStamped(table, snapshot, clock, () -> true)).hasValue(snapshot.withTime(3));
        assertThat(table.snapshots().get(1).timeMillis()).isEqualTo(3);
    }

    private void assertNotCommitted(String message, Object... script)
    {
        assertThatThrownBy(() -> commit(script))
                .hasMessageContaining(message)
                .isInstanceOfSatisfying(TrinoException.class, e -> assertThat(e.getErrorCode()).isEqualTo(PAIMON_COMMIT_FAILED.toErrorCode()));
        assertThat(calls).doesNotContain("commit");
    }

    private boolean commit(Object... script)
    {
        return commits(script).locked(table, () -> calls.add("commit"));
    }

    private HiveCommits commits(Object... script)
    {
        calls.clear();
        Deque<Object> answers = new ArrayDeque<>(List.of(script));
        ThriftMetastoreClient client = Reflection.newProxy(ThriftMetastoreClient.class, (_, method, _) -> {
            if (!method.getName().equals("close")) {
                calls.add(method.getName());
            }
            if (method.getReturnType() != LockResponse.class) {
                return null;
            }
            Object answer = answers.size() > 1 ? answers.remove() : answers.element();
            if (answer instanceof Exception failure) {
                throw failure;
            }
            return new LockResponse(7, (LockState) answer);
        });
        return new HiveCommits(new Metastore(_ -> client, new ThriftMetastoreConfig(), ConnectorIdentity.ofUser("writer")), config);
    }
}
