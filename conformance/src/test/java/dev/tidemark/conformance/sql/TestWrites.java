package dev.tidemark.conformance.sql;

import com.google.common.collect.ObjectArrays;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Seeds;
import io.trino.testing.QueryFailedException;
import org.apache.paimon.table.BucketMode;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

import static dev.tidemark.conformance.sql.SharedWarehouse.PAIMON;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static io.trino.testing.assertions.TrinoExceptionAssert.assertThatTrinoException;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * After each kind of statement on each kind of table, Trino and Paimon's library read what SQL says, and Paimon goes on writing.
 */
final class TestWrites
{
    private static final AtomicInteger NEXT_TABLE = new AtomicInteger();
    private static final String KEY = "primary_key = ARRAY['k', 'p'], partitioned_by = ARRAY['p']";

    static List<String> commonTables()
    {
        return List.of(
                "primary_key = ARRAY['k']",
                KEY + ", bucket = '2', merge_engine = 'PARTIAL_UPDATE'",
                "primary_key = ARRAY['k'], bucket = '1', merge_engine = 'aggregation', extra_properties = "
                        + "MAP(ARRAY['fields.n.aggregate-function'], ARRAY['sum'])",
                "partitioned_by = ARRAY['p']");
    }

    static List<String> otherTables()
    {
        return List.of(
                KEY,
                KEY + ", bucket = '3', file_format = 'orc'",
                KEY + ", bucket = '1', file_format = 'avro', changelog_producer = 'input'",
                KEY + ", bucket = '-2'",
                KEY + ", bucket = '2', sequence_field = 'n'",
                KEY + ", bucket = '2', ignore_delete = 'true'",
                KEY + ", bucket = '2', deletion_vectors_enabled = 'true'",
                KEY + ", bucket = '2', merge_engine = 'first-row'",
                KEY + ", bucket = '2', changelog_producer = 'full-compaction'",
                KEY + ", bucket = '2', merge_engine = 'aggregation', changelog_producer = 'lookup', extra_properties = "
                        + "MAP(ARRAY['fields.n.aggregate-function'], ARRAY['sum'])",
                KEY + ", merge_engine = 'partial-update', extra_properties = MAP(ARRAY['fields.n.sequence-group'], ARRAY['v'])",
                KEY + ", bucket = '2', merge_engine = 'partial-update', deletion_vectors_enabled = 'true'",
                "primary_key = ARRAY['k'], partitioned_by = ARRAY['p']",
                "primary_key = ARRAY['k'], partitioned_by = ARRAY['p'], merge_engine = 'partial-update'",
                "file_format = 'parquet'",
                "deletion_vectors_enabled = 'true', partitioned_by = ARRAY['p']",
                "bucket = '2', bucket_key = 'k'",
                "bucket = '2', bucket_key = 'k', deletion_vectors_enabled = 'true'");
    }

    @ParameterizedTest
    @MethodSource("commonTables")
    void testCommonTables(String properties)
    {
        checkStatements(properties);
    }

    @Tag("long")
    @ParameterizedTest
    @MethodSource("otherTables")
    void testOtherTables(String properties)
    {
        checkStatements(properties);
    }

    @Test
    void testConcurrentIncrements()
            throws Exception
    {
        int clients = 20;
        SQL.run("CREATE TABLE counter WITH (primary_key = ARRAY['k'], bucket = '1') AS SELECT 1 k, 0 n");
        AtomicBoolean streaming = new AtomicBoolean(true);
        try (ExecutorService executor = Executors.newCachedThreadPool()) {
            Future<Integer> stream = executor.submit(() -> {
                int key = 1;
                while (streaming.get()) {
                    key++;
                    SQL.run("INSERT INTO counter VALUES (%s, 0)", key);
                }
                return key;
            });
            Random random = Seeds.random();
            try {
                for (Future<Object> client : executor.invokeAll(Collections.nCopies(clients, Executors.callable(() -> increment(random))))) {
                    client.get();
                }
            }
            finally {
                streaming.set(false);
            }
            int keys = stream.get();
            assertThat(PAIMON.table("counter").rows()).hasSize(keys).contains(row(1, clients));
        }
        assertThat(SQL.rows("SELECT n FROM counter WHERE k = 1")).containsExactly(row(clients));
    }

    private static void increment(Random random)
    {
        while (true) {
            try {
                assertThat(SQL.run("UPDATE counter SET n = n + 1 WHERE k = 1")).isOne();
                return;
            }
            catch (QueryFailedException e) {
                assertThatTrinoException(e).hasErrorCode(TRANSACTION_CONFLICT);
                Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(random.nextInt(2000)));
            }
        }
    }

    private static void checkStatements(String properties)
    {
        String name = "writes_" + NEXT_TABLE.getAndIncrement();
        SQL.run("CREATE TABLE %s (k integer, p varchar, n bigint, v varchar) WITH (%s)", name, properties);
        PaimonTable table = PAIMON.table(name);

        check(table,
                "INSERT INTO %s VALUES (1, 'a', 10, 'x'), (2, 'a', 20, 'y'), (3, 'b', 30, 'z')",
                row(1, "a", 10, "x"),
                row(2, "a", 20, "y"),
                row(3, "b", 30, "z"));
        paimonWrites(table, insert(4, "b", 40, "w"));
        check(table, "UPDATE %s SET n = 5, v = NULL WHERE k = 1", row(1, "a", 5, null), row(2, "a", 20, "y"), row(3, "b", 30, "z"), row(4, "b", 40, "w"));
        check(table, "DELETE FROM %s WHERE v = 'w'", row(1, "a", 5, null), row(2, "a", 20, "y"), row(3, "b", 30, "z"));
        check(table, "UPDATE %s SET k = k + 1, p = 'b' WHERE p = 'a' AND k = 2 OR k = 3", row(1, "a", 5, null), row(3, "b", 20, "y"), row(4, "b", 30, "z"));
        check(table,
                """
                MERGE INTO %s t USING (VALUES 1, 3, 5) s(k) ON t.k = s.k
                WHEN MATCHED AND t.k = 1 THEN UPDATE SET n = t.n + 1
                WHEN MATCHED THEN DELETE
                WHEN NOT MATCHED THEN INSERT VALUES (s.k, 'c', 50, 'new')
                """,
                row(1, "a", 6, null),
                row(4, "b", 30, "z"),
                row(5, "c", 50, "new"));
        // A deleted key starts afresh
        paimonWrites(table, insert(3, "b", 21, "back"));
        check(table, "ALTER TABLE %s EXECUTE optimize", row(1, "a", 6, null), row(3, "b", 21, "back"), row(4, "b", 30, "z"), row(5, "c", 50, "new"));
        check(table, "DELETE FROM %s WHERE p = 'b'", row(1, "a", 6, null), row(5, "c", 50, "new"));
        check(table, "TRUNCATE TABLE %s");
        paimonWrites(table, insert(1, "a", 1, "again"));
        check(table, "ANALYZE %s", row(1, "a", 1, "again"));
    }

    private static void paimonWrites(PaimonTable table, Change change)
    {
        // Paimon needs an engine's help to give rows of these two kinds of table their buckets
        if (Set.of(BucketMode.KEY_DYNAMIC, BucketMode.POSTPONE_MODE).contains(table.load().bucketMode())) {
            SQL.run("INSERT INTO %s VALUES (%s, '%s', %s, '%s')", ObjectArrays.<Object>concat(table.name(), change.values().toArray()));
        }
        else {
            table.commit(change);
        }
        assertThat(table.rows()).contains(change.values());
    }

    @SafeVarargs
    private static void check(PaimonTable table, String statement, List<Object>... expected)
    {
        SQL.run(statement, table.name());
        assertThat(table.rows()).as("Paimon after " + statement.replace("%s", "t")).containsExactlyInAnyOrder(expected);
        assertThat(SQL.rows("SELECT * FROM %s", table.name())).as("Trino after " + statement.replace("%s", "t")).containsExactlyInAnyOrder(expected);
    }
}
