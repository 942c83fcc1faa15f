package dev.tidemark.conformance.sql;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.testing.Change;
import dev.tidemark.trino.sql.Sql;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.junit.jupiter.api.Test;

import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

final class TestAuthorsBesidePaimon
{
    @Test
    void testAuthorThatPaimonCopiesIsNotBlamed()
            throws Exception
    {
        PaimonTable table = new PaimonWarehouse(Sql.ROOT).create("copied_author", "id INT");
        SQL.run("INSERT INTO copied_author VALUES 1");
        table.tag("old").commit(Change.insert(2));
        try (TableCommitImpl commit = table.load().newCommit("procedure")) {
            commit.rollbackToAsLatest(table.load().tagManager().getOrThrow("old"));
        }
        assertThat(table.rows()).containsExactly(row(1));
        assertThat(table.load().snapshot(3).properties()).containsEntry("tidemark.author", "admin");
        assertThat(table.tidemark().snapshots().all()).extracting(snapshot -> Authorship.of(snapshot).author())
                .containsExactly("admin", table.load().snapshot(2).commitUser(), "procedure");
    }
}
