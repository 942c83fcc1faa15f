package dev.tidemark.conformance.sql;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.trino.sql.Sql;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

import static dev.tidemark.conformance.sql.SharedWarehouse.PAIMON;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.apache.paimon.schema.SchemaChange.renameColumn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

/**
 * A replacement keeps the table's past, and a read across it is right or refused.
 */
final class TestReplacedTables
{
    private static final Sql CLEANING = SQL.with("expire_snapshots_min_retention", "0s");

    @ParameterizedTest
    @ValueSource(strings = {"snapshot.time-retained=30 d", "write-only=true", "write.compaction-skip=true"})
    void testOldHistoryOutlivesAReplacement(String option)
            throws IOException
    {
        PaimonTable table = PAIMON.create("long_kept", "k INT", option, "data-file.path-directory=data");
        for (int id = 1; id <= 12; id++) {
            table.commit(insert(id));
            Path file = table.location().resolve("snapshot/snapshot-" + id);
            Files.writeString(file, Files.readString(file)
                    .replaceFirst("(\"timeMillis\" *: *)\\d+", "$1" + Instant.now().minus(Duration.ofDays(1)).toEpochMilli()));
        }
        SQL.run("CREATE OR REPLACE TABLE long_kept AS SELECT 'x' AS other");
        SQL.run("INSERT INTO long_kept VALUES 'y'");
        assertThat(SQL.rows("SELECT * FROM long_kept FOR VERSION AS OF 1")).isEqualTo(table.rowsAt(1)).containsExactly(row(1));
        SQL.run("DROP TABLE long_kept");
    }

    @Test
    void testColumnsThatPaimonSwapped()
    {
        PaimonTable table = swapped("swapped");

        SQL.fails("SELECT * FROM TABLE(system.table_diff('test', 'swapped', '1', '3'))").hasMessageContaining("replaced by another definition");
        SQL.fails("SELECT * FROM TABLE(system.table_changes(schema_name => 'test', table_name => 'swapped', incremental_between => '0,3'))")
                .hasMessageContaining("replaced");
        assertThat(SQL.rows("SELECT _change, a, b FROM TABLE(system.table_diff('test', 'swapped', '2', '3'))"))
                .containsExactly(row("insert", "new a", "new b"));
        assertThat(SQL.rows("SELECT a, b FROM \"swapped$versions\"")).containsExactly(row("new a", "new b"));

        SQL.run("ALTER TABLE swapped EXECUTE rollback_to_snapshot(1, true)");
        assertThat(table.load().rowType().getFieldNames()).containsExactly("k", "a", "b");
        assertThat(SQL.rows("SELECT * FROM swapped")).isEqualTo(table.rows()).containsExactly(row(1, "old a", "old b"));
        // The restored definition continues the first one
        SQL.run("INSERT INTO swapped VALUES (1, 'newer a', 'old b')");
        assertThat(SQL.rows("SELECT a FROM \"swapped$versions\"")).containsExactlyInAnyOrder(row("old a"), row("newer a"));
    }

    @Test
    void testSwapWhoseTraceHasExpired()
    {
        swapped("traceless");
        CLEANING.run("ALTER TABLE traceless EXECUTE expire_snapshots(retention_threshold => '0s')");
        SQL.fails("SELECT * FROM TABLE(system.table_diff('test', 'traceless', 'old', 'new'))").hasMessageContaining("replaced by another definition");
    }

    @Test
    void testOldSnapshotThatPaimonCommitsAgain()
            throws Exception
    {
        PaimonTable table = swapped("brought_back");
        try (TableCommitImpl commit = table.load().newCommit("procedure")) {
            commit.rollbackToAsLatest(table.load().tagManager().getOrThrow("old"));
        }
        assertThat(SQL.rows("SELECT a, b FROM brought_back")).containsExactly(row("old a", "old b"));
        SQL.fails("INSERT INTO brought_back VALUES (2, 'a', 'b')").hasMessageContaining("replaced");

        SQL.run("ALTER TABLE brought_back EXECUTE rollback_to_snapshot(4)");
        SQL.run("INSERT INTO brought_back VALUES (2, 'a', 'b')");
        assertThat(table.rows()).containsExactlyInAnyOrder(row(1, "old a", "old b"), row(2, "a", "b"));
    }

    @Test
    void testChangesThatAreNoBreak()
    {
        PaimonTable same = replace(create("same_columns"), "k", "a", "b").commit(insert(1, "new a", "old b")).tag("new");
        PaimonTable renamed = create("renamed_twice").alter(renameColumn("a", "t"), renameColumn("b", "a"), renameColumn("t", "b"))
                .commit(insert(1, "new a", "old b")).tag("new");

        for (PaimonTable table : List.of(same, renamed)) {
            String diff = "SELECT * FROM TABLE(system.table_diff('test', '%s', 'old', 'new'))".formatted(table.name());
            List<List<Object>> expected = List.of(row("update_before", 1, "old a", "old b"), row("update_after", 1, "new a", "old b"));
            assertThat(SQL.rows(diff)).containsExactlyInAnyOrderElementsOf(expected);
            CLEANING.run("ALTER TABLE %s EXECUTE expire_snapshots(retention_threshold => '0s')", table.name());
            assertThat(SQL.rows(diff)).containsExactlyInAnyOrderElementsOf(expected);
        }
    }

    private static PaimonTable create(String name)
    {
        return PAIMON.create(name, "k INT, a STRING, b STRING", "primary-key=k", "bucket=1").commit(insert(1, "old a", "old b")).tag("old");
    }

    private static PaimonTable swapped(String name)
    {
        return replace(create(name), "k", "b", "a").commit(insert(1, "new b", "new a")).tag("new");
    }

    private static PaimonTable replace(PaimonTable table, String key, String... texts)
    {
        Schema.Builder schema = Schema.newBuilder().column(key, DataTypes.INT()).primaryKey(key).option("bucket", "1");
        Stream.of(texts).forEach(column -> schema.column(column, DataTypes.STRING()));
        assertThatNoException().isThrownBy(() -> PAIMON.catalog().replaceTable(Identifier.create(table.database(), table.name()), schema.build(), false));
        return table;
    }
}
