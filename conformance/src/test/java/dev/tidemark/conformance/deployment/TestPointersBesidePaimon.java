package dev.tidemark.conformance.deployment;

import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.trino.sql.HiveFiles;
import dev.tidemark.trino.sql.Sql;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.sql.SQLException;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("long")
final class TestPointersBesidePaimon
{
    @Test
    void testPaimonPassesOverPointers(@TempDir Path folder)
            throws Exception
    {
        PaimonWarehouse paimon = new PaimonWarehouse(folder.resolve("warehouse"));
        Sql sql = Sql.withLocations("pointing", "warehouse=file://" + paimon.root(), "paimon.remove-orphan-files.min-retention=0s");
        PlacedScenario.run(sql, folder.resolve("outside"));
        paimon.create("own", "id INT").commit(insert(1));
        assertThat(paimon.catalog().listTables("test")).containsExactly("own");
        sql.run("ALTER TABLE own EXECUTE remove_orphan_files(retention_threshold => '0s')");
        sql.run("ALTER TABLE placed EXECUTE remove_orphan_files(retention_threshold => '0s')");
        assertThat(sql.rows("TABLE placed")).hasSize(2);

        sql.run("CALL system.unregister_table('test', 'own')");
        assertThat(paimon.table("own").commit(insert(2)).setOptions("write-only=true").rows()).hasSize(2);
        paimon.catalog().dropTable(org.apache.paimon.catalog.Identifier.create("test", "own"), false);
        paimon.create("own", "id INT");
        assertThat(sql.rows("SHOW TABLES")).containsExactly(row("own"), row("placed"), row("registered"));

        paimon.catalog().dropDatabase("test", false, true);
        assertThat(new PaimonWarehouse(folder.resolve("outside")).table("ours").rows()).hasSize(2);
    }

    @Test
    void testOnS3(@TempDir Path folder)
            throws Exception
    {
        try (S3Server s3 = new S3Server(folder)) {
            Sql sql = Sql.withLocations(
                    "pointing_s3",
                    "warehouse=s3://lake/warehouse",
                    "s3.endpoint=http://127.0.0.1:" + s3.port(),
                    "s3.path-style-access=true",
                    "s3.aws-access-key=" + S3Server.ACCESS_KEY,
                    "s3.aws-secret-key=" + S3Server.SECRET_KEY);
            HiveFiles.parquet(s3.bucket().resolve("export/day=7/part-0"), "SELECT 1 AS id");
            HiveFiles.parquet(s3.bucket().resolve("export2/day=8/part-0"), "SELECT 2 AS id");
            sql.run("CREATE TABLE first (id integer, day integer) WITH (location = 's3://lake/other/test.db/t', partitioned_by = ARRAY['day'])");
            sql.run("ALTER TABLE first EXECUTE add_files('s3://lake/export', 'PARQUET')");
            sql.fails("ALTER TABLE first EXECUTE add_files('s3a://lake/export/day=7/part-0', 'PARQUET')").hasMessageContaining("File already exists");
            sql.run("ALTER TABLE first RENAME TO second");
            sql.fails("CALL system.register_table('test', 'again', 's3a://lake/other/test.db/t')").hasMessageContaining("'test.second'");
            assertThat(new PaimonWarehouse(s3.bucket().resolve("other")).table("t").rows()).containsExactly(row(1, 7));
            sql.run("DROP SCHEMA test CASCADE");
            assertThat(s3.bucket().resolve("other/test.db/t/snapshot/snapshot-1")).doesNotExist();
            assertThat(s3.bucket().resolve("export/day=7/part-0")).exists();
        }
    }

    @Test
    void testHistoryArchiveMovesWithTheFolder(@TempDir Path folder)
            throws SQLException
    {
        Sql.withLocations("origin", "warehouse=file://" + folder.resolve("origin"));
        Sql sql = Sql.withLocations("moved", "warehouse=file://" + folder.resolve("moved"));
        ArchiveScenario.IN_PROCESS.write("origin.test.recorded");
        sql.run("CALL system.register_table('test', 'recorded', '%s/origin/test.db/recorded')", folder);
        ArchiveScenario.IN_PROCESS.check("moved.test.recorded");
    }
}
