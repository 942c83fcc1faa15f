package dev.tidemark.conformance.sql;

import dev.tidemark.conformance.PaimonTable;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;

import static dev.tidemark.conformance.sql.Sql.PAIMON;
import static dev.tidemark.conformance.sql.Sql.SQL;
import static dev.tidemark.testing.Change.insert;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * What Tidemark stores beside Paimon's files, spelled out as the first release wrote it. Every later release has to read these
 * very bytes, so a change of format adds a case here and alters none.
 */
final class TestStoredFormats
{
    @Test
    void testView()
            throws IOException
    {
        write(PAIMON.root().resolve("test.db/.views/view-stored_view"),
                """
                {"sql": "SELECT 7 n", "properties": {"trino.definition":
                 "{\\"originalSql\\": \\"SELECT 7 n\\", \\"columns\\": [{\\"name\\": \\"n\\", \\"type\\": \\"integer\\"}], \\"runAsInvoker\\": true, \\"path\\": []}"}}
                """);
        assertThat(SQL.value("TABLE stored_view")).isEqualTo(7L);
        SQL.run("DROP VIEW stored_view");
    }

    @Test
    void testNoteOfARollback()
            throws IOException
    {
        PaimonTable table = PAIMON.create("stored_rollback", "n INT").commit(insert(1));
        long committed = table.load().snapshot(1).timeMillis();
        String query = "SELECT n FROM stored_rollback FOR TIMESTAMP AS OF from_iso8601_timestamp('%s')".formatted(Instant.ofEpochMilli(committed + 1));
        assertThat(SQL.value(query)).isEqualTo(1L);
        write(table.location().resolve("rollback/erased-%s_%s".formatted(committed + 1, committed + 2)), "");
        SQL.fails(query).hasMessageContaining("rolled back");
    }

    @Test
    void testReplacementThatWasNeverCommitted()
            throws IOException
    {
        PaimonTable table = PAIMON.create("stored_replacement", "n INT").commit(insert(1));
        write(table.location().resolve("schema/schema-1"),
                """
                {"version": 3, "id": 1, "fields": [{"id": 1, "name": "other", "type": "STRING"}], "highestFieldId": 1,
                 "partitionKeys": [], "primaryKeys": [], "options": {}, "timeMillis": 1, "replacesTable": true}
                """);
        assertThat(SQL.value("SELECT n FROM stored_replacement")).isEqualTo(1L);
    }

    @Test
    void testSchemasThatWaitForARescaleOrARollback()
            throws IOException
    {
        PaimonTable table = PAIMON.create("stored_marks", "n INT").commit(insert(1)).setOptions("owner.team=a").commit(insert(2));
        String schema =
                """
                {"version": 3, "id": 2, "fields": [{"id": 0, "name": "n", "type": "INT"}], "highestFieldId": 0,
                 "partitionKeys": [], "primaryKeys": [], "options": {"owner.team": "b"}, "timeMillis": 1, %s}
                """;
        String team = "SELECT value FROM \"stored_marks$options\" WHERE key = 'owner.team'";
        for (String mark : List.of("\"awaitsCommit\": true", "\"restoresSchema\": 0")) {
            write(table.location().resolve("schema/schema-2"), schema.formatted(mark));
            assertThat(SQL.value(team)).isEqualTo("a");
        }
        Files.delete(table.location().resolve("snapshot/LATEST"));
        Files.delete(table.location().resolve("snapshot/snapshot-2"));
        assertThat(SQL.value(team)).isEqualTo("b");
    }

    @Test
    void testNotesOfUnfinishedWork()
            throws IOException
    {
        PaimonTable table = PAIMON.create("stored_notes.first", "n INT").commit(insert(1)).tag("shift");
        PaimonTable second = PAIMON.create("stored_notes.second", "n INT").commit(insert(1));
        Instant then = Instant.ofEpochMilli(second.load().snapshot(1).timeMillis());
        second.commit(insert(2));
        write(table.location().resolve("tag/.for-shift"), then.toString());
        SQL.run("CALL system.tag_schema('stored_notes', 'shift')");
        assertThat(second.rows("scan.tag-name=shift")).hasSize(1);

        Path note = table.location().resolve("rollback/unfinished-1_%s_false".formatted(then.toEpochMilli()));
        write(note, "");
        SQL.run("ALTER TABLE stored_notes.first EXECUTE rollback_to_snapshot(1)");
        assertThat(note).doesNotExist();
        SQL.fails("SELECT n FROM stored_notes.first FOR TIMESTAMP AS OF from_iso8601_timestamp('%s')".formatted(then)).hasMessageContaining("rolled back");

        SQL.run("CREATE BRANCH b IN TABLE stored_notes.first");
        write(table.location().resolve("branch/branch-b/.unfinished"), "");
        SQL.run("CREATE BRANCH b IN TABLE stored_notes.first");
        SQL.fails("CREATE BRANCH b IN TABLE stored_notes.first").hasMessageContaining("already exists");
    }

    private static void write(Path file, String content)
            throws IOException
    {
        Files.createDirectories(file.getParent());
        Files.writeString(file, content);
    }
}
