package dev.tidemark.conformance.sql;

import dev.tidemark.conformance.PaimonTable;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.stream.IntStream;

import static dev.tidemark.conformance.sql.SharedWarehouse.PAIMON;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

final class TestProceduresWithPaimon
{
    @Test
    void testOptimizeAndRescale()
    {
        PaimonTable table = PAIMON.create("tuned", "k INT, p INT, v INT", "primary-key=k,p", "partition=p", "bucket=1");
        for (int version : List.of(1, 2)) {
            table.commit(IntStream.range(0, 40).mapToObj(key -> insert(key, key % 2, version)).toList());
        }
        List<List<Object>> rows = table.rows();

        SQL.fails("ALTER TABLE tuned EXECUTE optimize WHERE v = 1").hasMessageContaining("only partition columns");
        SQL.as("reader").fails("ALTER TABLE tuned EXECUTE optimize").hasMessageContaining("Access Denied");
        SQL.run("ALTER TABLE tuned EXECUTE optimize WHERE p = 0");
        assertThat(SQL.rows("SELECT p, file_count FROM \"tuned$partitions\"")).containsExactlyInAnyOrder(row(0, 1), row(1, 2));

        SQL.run("ALTER TABLE tuned EXECUTE rescale(bucket => 3)");
        SQL.run("ALTER TABLE tuned EXECUTE optimize_manifests");
        assertThat(SQL.value("SELECT count(*) FROM \"tuned$buckets\"")).isEqualTo(6L);
        assertThat(table.rows()).containsExactlyInAnyOrderElementsOf(rows);
        assertThat(table.commit(insert(7, 1, 3)).rows()).hasSameSizeAs(rows).contains(row(7, 1, 3));
    }

    @Test
    void testTagsRollbackAndCleaning()
    {
        PaimonTable table = PAIMON.create("cleaned", "k INT").commit(insert(1)).commit(insert(2)).commit(insert(3));
        SQL.run("ALTER TABLE cleaned EXECUTE create_tag('first', 1)");
        SQL.run("ALTER TABLE cleaned EXECUTE create_tag(tag => 'third', retain => '1d')");
        assertThat(table.rows("scan.tag-name=first")).containsExactly(row(1));

        SQL.fails("ALTER TABLE cleaned EXECUTE rollback_to_snapshot(2)").hasMessageContaining("third").hasMessageContaining("force");
        SQL.run("ALTER TABLE cleaned EXECUTE rollback_to_snapshot(snapshot_id => 2, force => true)");
        SQL.fails("ALTER TABLE cleaned EXECUTE expire_snapshots('1s')").hasMessageContaining("minimum retention");
        SQL.fails("ALTER TABLE cleaned EXECUTE remove_orphan_files('1h')").hasMessageContaining("minimum retention");
        SQL.with("expire_snapshots_min_retention", "0s").run("ALTER TABLE cleaned EXECUTE expire_snapshots('0s')");
        SQL.with("remove_orphan_files_min_retention", "0s").run("ALTER TABLE cleaned EXECUTE remove_orphan_files('0s')");
        assertThat(table.location().resolve("bucket-0").toFile().list((_, name) -> name.startsWith("data-"))).hasSize(2);
        assertThat(SQL.rows("SELECT snapshot_id FROM \"cleaned$snapshots\"")).containsExactly(row(2));

        SQL.run("ALTER TABLE cleaned EXECUTE rollback_to_tag('first')");
        SQL.run("ALTER TABLE cleaned EXECUTE delete_tag('first')");
        assertThat(table.commit(insert(4)).rows()).containsExactlyInAnyOrder(row(1), row(4));
    }

    @Test
    void testAnalyze()
    {
        SQL.run("CREATE TABLE analyzed AS SELECT name, regionkey FROM tpch.tiny.nation");
        SQL.run("ANALYZE analyzed");
        assertThat(PAIMON.table("analyzed").load().statistics().orElseThrow().colStats().get("regionkey").distinctCount()).hasValue(5);
        assertThat(SQL.rows("SHOW STATS FOR analyzed").getFirst().subList(0, 3)).containsExactly("name", 175.0, 25.0);
    }
}
