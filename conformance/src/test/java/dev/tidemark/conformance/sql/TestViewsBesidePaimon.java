package dev.tidemark.conformance.sql;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.UpkeepChain;
import dev.tidemark.trino.sql.MaterializedView;
import dev.tidemark.trino.sql.Sql;
import org.apache.paimon.TableType;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.table.sink.TableWriteImpl;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.List;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.MaterializedView.refreshed;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("long")
final class TestViewsBesidePaimon
{
    private final PaimonWarehouse paimon = new PaimonWarehouse(Sql.ROOT);

    @Test
    void testPaimonReadsTheStoredRows()
    {
        paimon.create("viewed", "id INT, name STRING").commit(insert(1, "a"), insert(2, "b"));
        SQL.run("CREATE MATERIALIZED VIEW rows_for_paimon WITH (partitioned_by = ARRAY['id'], bucket = '2', bucket_key = 'name') AS TABLE viewed");
        MaterializedView view = new MaterializedView("rows_for_paimon", "TABLE viewed").refresh();
        PaimonTable storage = paimon.table("rows_for_paimon");
        assertThat(storage.load().coreOptions().type()).isEqualTo(TableType.TABLE);
        assertThat(storage.rows()).containsExactlyInAnyOrder(row(1, "a"), row(2, "b"));
        SQL.run("DELETE FROM viewed WHERE id = 1");
        view.refresh();
        assertThat(storage.rows()).containsExactly(row(2, "b"));

        storage.commit(insert(3, "not of the query"));
        view.assertIs("STALE").refresh().assertIs("FRESH");
        SQL.run("CREATE OR REPLACE MATERIALIZED VIEW rows_for_paimon AS SELECT upper(name) AS name FROM viewed");
        assertThat(storage.rows()).isEmpty();
        view.refresh();
        assertThat(storage.rows()).containsExactly(row("B"));
    }

    @Test
    void testCommitsOfPaimon()
            throws Exception
    {
        PaimonTable source = paimon.create("flinked", "id INT", "primary-key=id", "bucket=1").commit(insert(1)).commit(insert(2));
        MaterializedView view = refreshed("of_flinked", "TABLE flinked");
        source.compact(true);
        try (TableCommitImpl commit = source.load().newCommit("idle").ignoreEmptyCommit(false)) {
            commit.commit(1, List.of());
        }
        assertThat(source.latestSnapshotId()).isEqualTo(4);
        view.assertIs("FRESH");

        source.commit(insert(3));
        view.assertIs("STALE").refresh();
        source.compact(true);
        SQL.expire("flinked");
        view.assertIs("FRESH");

        source.commit(insert(4));
        view.refresh();
        source.load().rollbackTo(source.latestSnapshotId() - 1);
        source.commit(insert(5));
        view.assertIs("STALE").refresh();
        source.overwrite(insert(6));
        view.assertIs("STALE");
    }

    @Test
    void testCompactionByAWriterThatLacksAColumn()
            throws Exception
    {
        PaimonTable source = paimon.create("outdated", "id INT", "primary-key=id", "bucket=1").commit(insert(1));
        FileStoreTable outdated = source.load();
        SQL.run("ALTER TABLE outdated ADD COLUMN v integer");
        SQL.run("INSERT INTO outdated VALUES (1, 5)");
        MaterializedView view = refreshed("of_outdated", "TABLE outdated");
        try (TableWriteImpl<?> write = outdated.newWrite("job"); TableCommitImpl commit = outdated.newCommit("job")) {
            write.compact(BinaryRow.EMPTY_ROW, 0, true);
            commit.commit(1, write.prepareCommit(true, 1));
        }
        assertThat(source.rows()).containsExactly(row(1, null));
        view.assertIs("STALE");
    }

    @Test
    void testOriginThatPaimonCopiesIsNotBelieved()
            throws Exception
    {
        PaimonTable source = paimon.create("copied_origin", "id INT", "primary-key=id", "bucket=1").commit(insert(1)).commit(insert(2));
        SQL.run("ALTER TABLE copied_origin EXECUTE optimize");
        source.tag("old").commit(insert(3));
        try (TableCommitImpl commit = source.load().newCommit("procedure")) {
            commit.rollbackToAsLatest(source.load().tagManager().getOrThrow("old"));
        }
        Snapshot copy = source.tidemark().snapshots().get(5);
        assertThat(copy.properties()).containsKey("tidemark.upkeep-since");
        assertThat(UpkeepChain.originOf(copy)).isEqualTo(UpkeepChain.nameOf(copy));
    }

    @Test
    void testArchiveProvesWhatExpiredSnapshotsCannot()
    {
        for (String retention : List.of("owner.team=quality", "tidemark.history.retention=1 d")) {
            String name = "upkept_" + retention.length();
            PaimonTable source = paimon.create(name, "id INT, p INT", "primary-key=id,p", "partition=p", "bucket=1", retention)
                    .commit(insert(1, 1))
                    .commit(insert(2, 1));
            MaterializedView view = refreshed("of_" + name, "TABLE %s", name);
            source.compact(true);
            SQL.run("ANALYZE %s", name);
            SQL.run("ANALYZE %s", name);
            SQL.expire(name);
            assertThat(source.tidemark().snapshots().ids()).containsExactly(5L);
            view.assertIs(retention.startsWith("tidemark") ? "FRESH" : "STALE");
        }
    }
}
