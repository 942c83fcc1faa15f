package dev.tidemark.conformance.sql;

import dev.tidemark.conformance.ingest.LocalMySql;
import dev.tidemark.testing.Seeds;
import dev.tidemark.trino.sql.Sql;
import io.trino.spi.type.SqlTimestampWithTimeZone;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;

import static dev.tidemark.trino.sql.Sql.SQL;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * MariaDB's system versioning is an independent oracle for {@code $versions}. Both run the same statements, and each version is told by its
 * values and by the numbers of the statements that began and ended it.
 */
@Tag("interop")
final class TestVersionsAgreeWithMariaDb
{
    private static final int STATEMENTS = 30;
    private static final long FIRST_SECOND = 1_700_000_000;
    private static final long CURRENT = STATEMENTS + 1;

    /**
     * @param upsert what the merge engine does with an INSERT of a key that exists, in MariaDB's words
     */
    private record Kind(String name, String columnProperties, String tableProperties, String upsert) {}

    private record Statement(String trino, String mariaDb) {}

    private record RowVersion(List<Object> row, long from, long to) {}

    @Test
    void testSameStatementsGiveTheSameVersions(@TempDir Path directory)
            throws Exception
    {
        List<Kind> kinds = List.of(
                new Kind("latest", "", "deletion_vectors_enabled = 'true'", "a = VALUES(a), b = VALUES(b)"),
                new Kind("partial", "", "merge_engine = 'partial-update'", "a = COALESCE(VALUES(a), a), b = COALESCE(VALUES(b), b)"),
                new Kind(
                        "summed",
                        "WITH (aggregate_function = 'sum')",
                        "merge_engine = 'aggregation'",
                        "a = COALESCE(a + VALUES(a), a, VALUES(a)), b = COALESCE(VALUES(b), b)"));
        try (LocalMySql mariaDb = LocalMySql.mariaDb(directory)) {
            for (int seed : Seeds.seeds(1).toArray()) {
                for (Kind kind : kinds) {
                    compare(mariaDb, kind, "versioned_%s_%s".formatted(kind.name(), seed), Seeds.random((seed * 31) + kinds.indexOf(kind)));
                }
            }
        }
    }

    private static void compare(LocalMySql mariaDb, Kind kind, String table, Random random)
            throws SQLException
    {
        mariaDb.execute("CREATE TABLE %s (k bigint PRIMARY KEY, a bigint, b bigint) WITH SYSTEM VERSIONING".formatted(table));
        SQL.run("CREATE TABLE %s (k bigint, a bigint %s, b bigint) WITH (primary_key = ARRAY['k'], bucket = '2', history_retention = '400 d', %s)",
                table,
                kind.columnProperties(),
                kind.tableProperties());
        // The time of each statement's last commit
        NavigableMap<Long, Long> numbers = new TreeMap<>();
        for (long number = 1; number <= STATEMENTS; number++) {
            Statement statement = number == 1 ? insert(kind, table, random) : draw(kind, table, random);
            mariaDb.execute("SET timestamp = " + (FIRST_SECOND + number), statement.mariaDb());
            SQL.run("%s", statement.trino());
            numbers.putIfAbsent(Sql.WAREHOUSE.table(table).snapshots().latest().orElseThrow().timeMillis(), number);
            if (number % 10 == 0) {
                SQL.run("ALTER TABLE %s EXECUTE archive_history", table);
                SQL.with("expire_snapshots_min_retention", "0s").run("ALTER TABLE %s EXECUTE expire_snapshots(retention_threshold => '0s')", table);
            }
        }
        assertThat(SQL.value("SELECT count(*) FROM \"%s$snapshots\"", table)).isEqualTo(1L);

        List<RowVersion> actual = SQL.rows("SELECT k, a, b, _valid_from, _valid_to FROM \"%s$versions\"", table).stream()
                .map(row -> new RowVersion(row.subList(0, 3), statementAt(numbers, row.get(3)), statementAt(numbers, row.get(4))))
                .toList();
        assertThat(actual).as(table).hasSizeGreaterThan(10).containsExactlyInAnyOrderElementsOf(versions(mariaDb, table));
    }

    private static long statementAt(NavigableMap<Long, Long> numbers, @Nullable Object time)
    {
        return time == null ? CURRENT : numbers.ceilingEntry(((SqlTimestampWithTimeZone) time).getEpochMillis()).getValue();
    }

    // MariaDB starts a version whenever a statement writes a row, even with the values that it has. Tidemark starts one when a value changes.
    private static List<RowVersion> versions(LocalMySql mariaDb, String table)
            throws SQLException
    {
        String query = "SELECT k, a, b, CAST(UNIX_TIMESTAMP(row_start) AS SIGNED), CAST(UNIX_TIMESTAMP(row_end) AS SIGNED) "
                + "FROM %s FOR SYSTEM_TIME ALL ORDER BY k, row_start";
        List<RowVersion> versions = new ArrayList<>();
        for (List<Object> row : mariaDb.rows(query.formatted(table))) {
            long from = (long) row.get(3) - FIRST_SECOND;
            boolean goesOn = !versions.isEmpty() && versions.getLast().to() == from && versions.getLast().row().equals(row.subList(0, 3));
            versions.add(new RowVersion(row.subList(0, 3), goesOn ? versions.removeLast().from() : from, Math.min((long) row.get(4) - FIRST_SECOND, CURRENT)));
        }
        return versions;
    }

    private static Statement draw(Kind kind, String table, Random random)
    {
        String keys = "k BETWEEN %1$s AND %1$s + %2$s".formatted(random.nextInt(8), random.nextInt(3));
        return switch (random.nextInt(10)) {
            case 0 -> same("UPDATE %s SET a = a + 1 WHERE %s".formatted(table, keys));
            case 1 -> same("UPDATE %s SET b = %s WHERE a >= %s".formatted(table, value(random), random.nextInt(3)));
            case 2 -> same("UPDATE %s SET a = a WHERE %s".formatted(table, keys));
            case 3 -> same("DELETE FROM %s WHERE %s".formatted(table, keys));
            case 4 -> same("DELETE FROM %s WHERE b = %s".formatted(table, random.nextInt(3)));
            case 5, 6 -> merge(table, rows(random));
            default -> insert(kind, table, random);
        };
    }

    private static Statement same(String sql)
    {
        return new Statement(sql, sql);
    }

    private static Statement insert(Kind kind, String table, Random random)
    {
        String insert = "INSERT INTO %s VALUES %s".formatted(table, rows(random));
        return new Statement(insert, insert + " ON DUPLICATE KEY UPDATE " + kind.upsert());
    }

    private static Statement merge(String table, String rows)
    {
        return new Statement(
                ("MERGE INTO %s t USING (VALUES %s) s (k, a, b) ON t.k = s.k "
                        + "WHEN MATCHED THEN UPDATE SET a = s.a WHEN NOT MATCHED THEN INSERT VALUES (s.k, s.a, s.b)").formatted(table, rows),
                "INSERT INTO %s VALUES %s ON DUPLICATE KEY UPDATE a = VALUES(a)".formatted(table, rows));
    }

    private static String rows(Random random)
    {
        return random.ints(5, 0, 8).distinct().mapToObj(key -> "(%s, %s, %s)".formatted(key, value(random), value(random))).collect(joining(", "));
    }

    private static String value(Random random)
    {
        return random.nextInt(4) == 0 ? "NULL" : Integer.toString(random.nextInt(3));
    }
}
