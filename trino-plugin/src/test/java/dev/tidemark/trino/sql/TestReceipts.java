package dev.tidemark.trino.sql;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.tidemark.writer.WrittenTable;
import io.airlift.json.JsonCodec;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static io.trino.testing.assertions.Assert.assertEventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Follows docs/auditing.md: from the query log to the rows that a query saw.
 */
final class TestReceipts
{
    private static final String KEYED = "primary_key = ARRAY['k'], bucket = '1'";

    private record Seen(String table, String receipt, List<List<Object>> rows)
    {
        void check()
        {
            assertThat(SQL.rows("SELECT *, \"$snapshot_id\" FROM \"%s\" FOR VERSION AS OF '%s'", table, receipt))
                    .as(receipt)
                    .containsExactlyInAnyOrderElementsOf(rows);
        }
    }

    @Test
    void testHiddenColumn()
    {
        Sql.create("stamped", "k INT, v ROW<x INT>", "primary-key=k", "bucket=1").with(insert(1, null)).tag("one").with(insert(2, null));
        assertThat(SQL.rows("SELECT k, \"$snapshot_id\", v.x FROM stamped")).containsExactlyInAnyOrder(row(1, 2, null), row(2, 2, null));
        assertThat(SQL.value("SELECT \"$snapshot_id\" FROM stamped FOR VERSION AS OF 'one'")).isEqualTo(1L);
        assertThat(SQL.with("as_of_tag", "one").value("SELECT \"$snapshot_id\" FROM stamped")).isEqualTo(1L);
        assertThat(SQL.value("SELECT count(*) FROM stamped WHERE \"$snapshot_id\" = 2")).isEqualTo(2L);
        assertThat(SQL.run("DELETE FROM stamped WHERE \"$snapshot_id\" = 1")).isZero();
        assertThat(SQL.run("UPDATE stamped SET v = ROW(\"$snapshot_id\") WHERE k = 1 AND \"$snapshot_id\" = 2")).isEqualTo(1);
        assertThat(SQL.rows("SELECT v.x FROM stamped WHERE k = 1")).containsExactly(row(2));

        SQL.run("CREATE TABLE stamps AS SELECT k, \"$snapshot_id\" FROM stamped FOR VERSION AS OF 2");
        assertThat(SQL.rows("SELECT *, \"$snapshot_id\" FROM stamps")).containsExactlyInAnyOrder(row(1, 2, 2), row(2, 2, 2));
    }

    @Test
    @Tag("long")
    void testHiddenColumnInOtherStatements()
    {
        Sql.create("receipted", "k INT, day INT", "partition=day").with(insert(1, 1), insert(2, 2));
        assertThat(SQL.run("DELETE FROM receipted WHERE day = 1 AND \"$snapshot_id\" = 7")).isZero();
        SQL.fails("ALTER TABLE receipted EXECUTE optimize WHERE \"$snapshot_id\" = 7").isNotNull();
        SQL.fails("UPDATE receipted SET \"$snapshot_id\" = 7").isNotNull();
        SQL.run("MERGE INTO receipted g USING (SELECT k, \"$snapshot_id\" id FROM receipted) s ON g.k = s.k AND g.\"$snapshot_id\" = s.id "
                + "WHEN MATCHED AND s.k = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET k = g.k + 10 * s.id");
        SQL.run("ANALYZE receipted");
        assertThat(SQL.rows("TABLE receipted")).containsExactly(row(12, 2));
        assertThat(SQL.rows("SHOW STATS FOR receipted")).hasSize(3);
    }

    @Test
    void testEventHasEachScan()
    {
        Sql.create("watched", "k INT", "primary-key=k", "bucket=1").with(insert(1)).with(insert(2));
        Sql.create("unwatched", "k INT");
        SQL.run("CREATE VIEW watched_view AS SELECT k FROM watched");

        assertThat(inputs(SQL, "SELECT * FROM watched_view JOIN watched FOR VERSION AS OF 1 USING (k), unwatched, tpch.tiny.region"))
                .extracting(input -> input.path("table").asText() + " " + input.path("connectorInfo").path("receipt").asText().replaceAll("/\\w+$", ""))
                .containsExactlyInAnyOrder("watched main/2/0", "watched main/1/0", "unwatched main/0/0");
        assertThat(inputs(SQL, "SELECT count(*) FROM watched")).extracting(input -> input.at("/connectorInfo/snapshotId").asLong()).containsExactly(2L);
        // Trino has no place for the snapshot of a system table, and no input for a scan that it has removed
        assertThat(inputs(SQL, "SELECT k FROM \"watched$versions\" UNION ALL SELECT k FROM watched WHERE false"))
                .singleElement()
                .matches(input -> input.path("table").asText().equals("watched$versions") && !input.hasNonNull("connectorInfo"));

        JsonNode diff = inputs(SQL, "SELECT * FROM TABLE(system.table_diff('test', 'watched', '1', 'latest'))").getFirst().path("connectorInfo");
        String again = "SELECT * FROM TABLE(system.table_diff('test', 'watched', '%s', '%s'))";
        assertThat(SQL.rows(again, diff.path("fromReceipt").asText(), diff.path("receipt").asText())).containsExactly(row("insert", 2));
        SQL.fails("SELECT * FROM unwatched FOR VERSION AS OF '%s'", diff.path("receipt").asText()).hasMessageContaining("another table");
    }

    @Test
    @Tag("long")
    void testReceiptOutlivesAltersRollbacksAndExpiry()
    {
        SQL.run("CREATE TABLE audited (k int, v int) WITH (%s, history_retention = '1 d')", KEYED);
        List<Seen> seen = new ArrayList<>(List.of(see(SQL, "audited")));
        for (String statement : List.of(
                "INSERT INTO audited VALUES (1, 1), (2, 1)",
                "UPDATE audited SET v = 2 WHERE k = 1",
                "ALTER TABLE audited RENAME COLUMN v TO w",
                "ALTER TABLE audited ADD COLUMN note varchar",
                "ALTER TABLE audited EXECUTE rollback_to_snapshot(1)",
                "DELETE FROM audited WHERE k = 2",
                "ALTER TABLE audited DROP COLUMN note",
                "CREATE OR REPLACE TABLE audited AS SELECT 'other' k",
                "INSERT INTO audited VALUES 'more'")) {
            SQL.run(statement);
            seen.add(see(SQL, "audited"));
        }
        assertThat(seen).extracting(Seen::receipt).doesNotHaveDuplicates();
        seen.forEach(Seen::check);

        SQL.expire("audited");
        SQL.fails("SELECT * FROM audited FOR VERSION AS OF 2").hasMessageContaining("several commits");
        seen.forEach(Seen::check);

        // A tag keeps one state beyond the archive
        SQL.run("ALTER TABLE audited EXECUTE create_tag('first', 1)");
        assertThat(see(SQL.with("as_of_tag", "first"), "audited").receipt()).isEqualTo(seen.get(1).receipt());
        SQL.run("ALTER TABLE audited SET PROPERTIES history_retention = DEFAULT");
        SQL.run("ALTER TABLE audited EXECUTE drop_history");
        seen.get(1).check();
        assertThatThrownBy(seen.get(2)::check).hasMessageContaining("does not have the state of receipt");
        SQL.fails("SELECT * FROM audited FOR VERSION AS OF '%s/ro'", seen.get(1).receipt()).hasMessageContaining("read-optimized");
    }

    @Test
    @Tag("long")
    void testReusedIdIsRefusedWithoutAnArchive()
    {
        WrittenTable table = Sql.create("reused_id", "k INT").with(insert(1)).with(insert(2));
        Seen seen = see(SQL, "reused_id");
        SQL.run("ALTER TABLE reused_id EXECUTE rollback_to_snapshot(1)");
        table.write(insert(3));
        assertThatThrownBy(seen::check).hasMessageContaining("rolled back");
    }

    @Test
    @Tag("long")
    void testRebuiltState()
    {
        WrittenTable table = Sql.create("replayed", "k INT", "primary-key=k", "bucket=1", "changelog-producer=input", "changelog.time-retained=1 d")
                .with(insert(1)).tag("base").with(insert(2));
        Seen seen = see(SQL, "replayed");
        Instant then = TestPinnedQueries.tick();
        table.with(insert(3)).expire();
        assertThat(table.table().snapshots().exists(2)).isFalse();
        seen.check();
        assertThat(see(SQL.with("as_of", then), "replayed").receipt()).isEqualTo(seen.receipt());
    }

    @Test
    @Tag("long")
    void testBranchesAndReadOptimizedScans()
    {
        SQL.run("CREATE TABLE forked (k int, day int) WITH (primary_key = ARRAY['k', 'day'], bucket = '1', partitioned_by = ARRAY['day'])");
        SQL.run("INSERT INTO forked VALUES (1, 1)");
        SQL.run("ALTER TABLE forked EXECUTE optimize");
        SQL.run("CREATE BRANCH stream IN TABLE forked");
        SQL.run("INSERT INTO forked VALUES (2, 1)");
        SQL.run("INSERT INTO forked@stream VALUES (3, 2)");
        SQL.run("INSERT INTO forked@stream VALUES (4, 2)");
        List<Seen> seen = new ArrayList<>(List.of(see(SQL, "forked$ro"), see(SQL.with("read_optimized", true), "forked"), see(SQL, "forked$branch_stream")));
        assertThat(seen.get(0).rows()).containsExactly(row(1, 1, 3));
        assertThat(seen.get(2).rows()).containsExactlyInAnyOrder(row(1, 1, 4), row(3, 2, 4), row(4, 2, 4));
        seen.add(new Seen("forked", seen.get(2).receipt(), seen.get(2).rows()));

        SQL.run("ALTER TABLE forked SET PROPERTIES scan_fallback_branch = 'stream'");
        seen.add(see(SQL, "forked"));
        SQL.run("INSERT INTO forked@stream VALUES (5, 3)");
        seen.add(see(SQL, "forked"));
        assertThat(seen.getLast().rows()).hasSize(5);
        SQL.run("INSERT INTO forked VALUES (6, 2)");
        seen.forEach(Seen::check);
    }

    private static Seen see(Sql sql, String table)
    {
        String query = "SELECT *, \"$snapshot_id\" FROM \"%s\"".formatted(table);
        JsonNode input = Iterables.getOnlyElement(inputs(sql, query));
        return new Seen(input.path("table").asText(), input.at("/connectorInfo/receipt").asText(), sql.rows(query));
    }

    // Trino tells its listeners after the client has the rows
    private static List<JsonNode> inputs(Sql sql, String query)
    {
        String id = sql.queryId(query);
        assertEventually(() -> assertThat(loggedLines(id)).hasSize(1));
        return ImmutableList.copyOf(JsonCodec.jsonCodec(JsonNode.class).fromJson(loggedLines(id).getFirst()).path("inputs"));
    }

    private static List<String> loggedLines(String queryId)
    {
        try {
            return Files.readAllLines(Sql.QUERY_LOG).stream().filter(line -> line.contains(queryId) && line.endsWith("]}")).toList();
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
