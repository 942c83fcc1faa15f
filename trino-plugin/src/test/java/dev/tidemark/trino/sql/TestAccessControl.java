package dev.tidemark.trino.sql;

import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.upkeep.Branching;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Every user here has a rule for the table {@code guarded} alone, and may select from any other name.
 */
final class TestAccessControl
{
    private static final List<String> ROUTES = Stream.concat(
                    Stream.of(
                                    "snapshots",
                                    "tags",
                                    "branches",
                                    "consumers",
                                    "erasures",
                                    "statistics",
                                    "schemas",
                                    "options",
                                    "aggregation_fields",
                                    "files",
                                    "manifests",
                                    "partitions",
                                    "buckets",
                                    "table_indexes",
                                    "health",
                                    "audit_log",
                                    "binlog",
                                    "versions",
                                    "changes",
                                    "by_minute",
                                    "branch_b$by_day",
                                    "branch_b$files")
                            .map(suffix -> "\"guarded$" + suffix + "\""),
                    Stream.of(
                            "TABLE(system.table_changes('test', 'guarded', 'delta', '0,1'))",
                            "TABLE(system.table_diff('test', 'guarded', '1', '2'))",
                            "TABLE(system.table_versions('test', 'guarded'))",
                            "TABLE(system.table_diff('test', 'GUARDED$branch_b', '1', '1'))"))
            .toList();

    @BeforeAll
    static void createTable()
    {
        WrittenTable table = Sql.create("guarded", "id INT, secret STRING", "primary-key=id", "bucket=1")
                .with(insert(1, "a"))
                .tag("first")
                .with(insert(2, "b"));
        new Branching(table.table(), Clock.systemUTC()).create("b", Optional.of("first"));
    }

    @Test
    void testFunctionsAndSystemTablesCheckTheBaseTable()
    {
        for (String route : ROUTES) {
            assertThat(SQL.as("reader").rows("SELECT count(*) FROM %s", route)).as(route).hasSize(1);
            SQL.as("denied").fails("SELECT count(*) FROM %s", route).as(route).hasMessageContaining("Access Denied: Cannot select from");
        }
    }

    @Test
    void testFiltersMasksAndColumnRulesCannotBeGoneAround()
    {
        assertThat(SQL.as("filtered").rows("SELECT * FROM guarded")).containsExactly(row(1, "a"));
        assertThat(SQL.as("masked").rows("SELECT * FROM guarded FOR VERSION AS OF 'b'")).containsExactly(row(1, "***"));
        for (String route : ROUTES.subList(ROUTES.indexOf("\"guarded$audit_log\""), ROUTES.size())) {
            SQL.as("filtered").fails("SELECT * FROM %s", route).as(route).hasMessageContaining("row filters or column masks");
            SQL.as("masked").fails("SELECT * FROM %s", route).as(route).hasMessageContaining("row filters or column masks");
            SQL.as("narrow").fails("SELECT * FROM %s", route).as(route).hasMessageContaining("Access Denied");
        }
    }

    @Tag("long")
    @Test
    void testColumnThatOnlyTheArchiveHas()
    {
        WrittenTable table = Sql.create("forwarded.guarded", "id INT, secret STRING", "primary-key=id", "bucket=1", "tidemark.history.retention=1 d");
        table.with(insert(1, "a")).alter(new SchemaChange.DropColumn(List.of("secret"))).with(insert(2)).compact().expire();
        // As Paimon's fast-forward does
        table.table().storage().delete(table.table().schemas().path(0));
        Sql pinned = SQL.with("scan_snapshot_id", 1);
        for (String route : List.of(
                "forwarded.guarded",
                "forwarded.\"guarded$versions\"",
                "forwarded.\"guarded$changes\"",
                "TABLE(system.table_diff('forwarded', 'guarded', '3', '1'))")) {
            pinned.as("narrow").fails("SELECT secret FROM %s", route).as(route).hasMessageContaining("Access Denied");
        }
        assertThat(pinned.rows("SELECT secret FROM forwarded.\"guarded$changes\"")).containsExactly(row("a"));
    }

    @Test
    void testArchiveIsNoTableOfItsOwn()
    {
        Sql.create("vault", "id INT", "tidemark.history.retention=1 d").with(insert(1)).with(insert(2)).expire();
        for (String name : List.of("\"vault/history\"", "\"vault$history\"", "\"test.db/vault\".history")) {
            SQL.fails("SELECT * FROM %s", name).hasMessageContaining("does not exist");
        }
    }

    @Test
    void testNamesThatTrinoAuthorizesAlone()
    {
        for (String name : List.of("\"guarded$branch_b\"", "\"guarded$ro\"")) {
            assertThat(SQL.as("denied").rows("SELECT count(*) FROM %s", name)).hasSize(1);
            SQL.as("careful").fails("SELECT * FROM %s", name).hasMessageContaining("Access Denied");
            SQL.fails("SELECT * FROM locked.test.%s", name).hasMessageContaining("paimon.suffixed-tables.enabled");
        }
        assertThat(SQL.rows("SELECT * FROM locked.test.guarded FOR VERSION AS OF 'b'")).containsExactly(row(1, "a"));
    }
}
