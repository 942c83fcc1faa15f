package dev.tidemark.conformance.sql;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.TimeSummary;
import dev.tidemark.testing.Change;
import dev.tidemark.trino.sql.Sql;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.junit.jupiter.api.Test;

import java.util.List;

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

    @Test
    void testSummaryOfTimesThatPaimonCopiesIsNotBelieved()
            throws Exception
    {
        PaimonTable table = new PaimonWarehouse(Sql.ROOT).create("copied_times", "id INT");
        SQL.run("INSERT INTO copied_times VALUES 1");
        SQL.run("INSERT INTO copied_times VALUES 2");
        table.tag("old").commit(Change.insert(3));
        try (TableCommitImpl commit = table.load().newCommit("procedure")) {
            commit.rollbackToAsLatest(table.load().tagManager().getOrThrow("old"));
        }
        SQL.run("INSERT INTO copied_times VALUES 5");

        List<Snapshot> all = table.tidemark().snapshots().all();
        assertThat(TimeSummary.isIn(all.get(3))).isTrue();
        assertThat(TimeSummary.read("main", all.get(3), all.get(2))).isEmpty();
        assertThat(TimeSummary.read("main", all.get(4), all.get(3)).orElseThrow().blocks())
                .containsExactly(new TimeSummary.Block(1, 4, all.get(0).timeMillis(), all.get(3).timeMillis(), 0));
        assertThat(table.rows("scan.timestamp-millis=" + all.get(4).timeMillis())).hasSize(3);
    }
}
