package dev.tidemark.conformance.deployment;

import com.google.common.collect.ObjectArrays;
import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.trino.sql.Sql;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

@Tag("interop")
@TestInstance(PER_CLASS)
final class TestHiveMetastore
{
    private Path folder;
    private Neighbour hive;

    @BeforeAll
    void start(@TempDir Path temporary)
            throws IOException
    {
        folder = temporary;
        hive = new Neighbour("Hive", folder, folder.toString());
        createCatalog("hms", "lock.enabled=true", "lock-check-max-sleep=100 ms");
    }

    @AfterAll
    void stop()
    {
        hive.close();
    }

    @Test
    void testTablesOfPaimon()
            throws IOException
    {
        Path outside = folder.resolve("elsewhere");
        hive.run("create theirs.inside");
        hive.run("create theirs.outside file://%s", outside);
        assertThat(SQL.rows("SHOW TABLES FROM hms.theirs")).containsExactly(row("inside"), row("outside"));
        for (String table : List.of("theirs.inside", "theirs.outside")) {
            hive.run("write %s 1 a", table);
            assertThat(SQL.rows("TABLE hms.%s", table)).containsExactly(row(1, "a"));
            SQL.run("INSERT INTO hms.%s VALUES (1, 'b'), (2, 'c')", table);
            assertThat(hive.run("read %s", table)).containsExactlyInAnyOrder("1 b", "2 c");
        }

        SQL.run("DROP SCHEMA hms.theirs CASCADE");
        assertThat(folder.resolve("warehouse/theirs.db")).doesNotExist();
        assertThat(outside.resolve("snapshot/snapshot-2")).exists();
    }

    @Test
    void testTableOfTidemark()
            throws IOException
    {
        SQL.run("CREATE SCHEMA hms.ours");
        SQL.run("CREATE TABLE hms.ours.first WITH (primary_key = ARRAY['id'], bucket = '1') AS SELECT 1 AS id, VARCHAR 'a' AS name");
        hive.run("write ours.first 2 b");
        SQL.run("ALTER TABLE hms.ours.first ADD COLUMN parts array(row(weight decimal(9, 2)))");
        SQL.run("ALTER TABLE hms.ours.first RENAME TO hms.ours.second");

        assertThat(hive.run("list ours.any")).containsExactly("second");
        assertThat(hive.run("columns ours.second")).containsExactly("id int", "name string", "parts array<struct<weight:decimal(9,2)>>");
        assertThat(hive.run("read ours.second")).containsExactlyInAnyOrder("1 a", "2 b");
        assertThat(SQL.rows("SELECT id, name FROM hms.ours.second")).containsExactlyInAnyOrder(row(1, "a"), row(2, "b"));

        SQL.run("CREATE VIEW hms.ours.total AS SELECT 0 AS total");
        SQL.run("CREATE OR REPLACE VIEW hms.ours.total AS SELECT sum(id) AS total FROM hms.ours.second");
        assertThat(SQL.value("TABLE hms.ours.total")).isEqualTo(3L);
        SQL.fails("CREATE TABLE hms.ours.\"no-dash\" (id integer)").hasMessageContaining("letters, digits and underscores");
    }

    @Test
    void testRecordedHistoryIsNotDropped()
    {
        SQL.run("CREATE SCHEMA hms.recorded");
        SQL.run("CREATE TABLE hms.recorded.first WITH (history_retention = '1 d') AS SELECT 1 AS id");
        SQL.run("ALTER TABLE hms.recorded.first EXECUTE archive_history");
        SQL.run("ALTER TABLE hms.recorded.first RENAME TO hms.recorded.second");
        SQL.run("ALTER TABLE hms.recorded.second SET PROPERTIES history_retention = DEFAULT");
        SQL.fails("DROP TABLE hms.recorded.second").hasMessageContaining("drop_history");
        SQL.fails("DROP SCHEMA hms.recorded CASCADE").hasMessageContaining("drop_history");
        SQL.run("ALTER TABLE hms.recorded.second EXECUTE drop_history");
        SQL.run("DROP SCHEMA hms.recorded CASCADE");
    }

    @Test
    void testCommitWaitsForTheLockOfPaimon()
            throws IOException
    {
        createCatalog("impatient", "lock.enabled=true", "lock-acquire-timeout=1 s");
        hive.run("create locks.held");
        hive.run("lock locks.held");
        CompletableFuture<Long> waiting = CompletableFuture.supplyAsync(() -> SQL.run("INSERT INTO hms.locks.held VALUES (1, 'waited')"));
        SQL.fails("INSERT INTO impatient.locks.held VALUES (2, 'gave up')").hasMessageContaining("lock-acquire-timeout");
        assertThat(waiting).isNotDone();
        assertThat(hive.run("read locks.held")).isEmpty();

        hive.run("unlock locks.held");
        assertThat(waiting.join()).isEqualTo(1);
        hive.run("write locks.held 3 after");
        assertThat(hive.run("read locks.held")).containsExactlyInAnyOrder("1 waited", "3 after");
    }

    @Test
    void testTableOnS3()
            throws Exception
    {
        try (S3Server s3 = new S3Server(folder)) {
            createCatalog(
                    "hms_s3",
                    "warehouse=s3://lake/warehouse",
                    "s3.endpoint=http://127.0.0.1:" + s3.port(),
                    "s3.path-style-access=true",
                    "s3.aws-access-key=" + S3Server.ACCESS_KEY,
                    "s3.aws-secret-key=" + S3Server.SECRET_KEY,
                    "lock-acquire-timeout=1 s");
            SQL.run("CREATE SCHEMA hms_s3.cloud");
            SQL.run("CREATE TABLE hms_s3.cloud.parts WITH (primary_key = ARRAY['id']) AS SELECT 1 AS id, VARCHAR 'a' AS name");
            PaimonTable parts = new PaimonWarehouse(s3.bucket().resolve("warehouse")).table("cloud.parts");

            // The lock is on without being asked for
            hive.run("lock cloud.parts");
            SQL.fails("INSERT INTO hms_s3.cloud.parts VALUES (2, 'locked out')").hasMessageContaining("lock-acquire-timeout");
            hive.run("unlock cloud.parts");
            SQL.run("UPDATE hms_s3.cloud.parts SET name = 'b'");
            assertThat(parts.rows()).containsExactly(row(1, "b"));

            SQL.fails("ALTER TABLE hms_s3.cloud.parts RENAME TO hms_s3.cloud.moved").hasMessageContaining("Cannot rename");
            SQL.run("DROP TABLE hms_s3.cloud.parts");
            assertThat(parts.location().resolve("schema/schema-0")).doesNotExist();
        }
    }

    @Test
    void testHistoryArchive()
            throws SQLException
    {
        SQL.run("CREATE SCHEMA hms.past");
        ArchiveScenario.IN_PROCESS.write("hms.past.recorded");
        SQL.run("ALTER TABLE hms.past.recorded RENAME TO hms.past.renamed");
        ArchiveScenario.IN_PROCESS.check("hms.past.renamed");
    }

    @Test
    void testRedirection()
            throws IOException
    {
        hive.run("foreign tiny.nation hive");
        hive.run("foreign tiny.region iceberg");
        hive.run("create tiny.own");
        assertThat(SQL.rows("SHOW TABLES FROM hms.tiny")).containsExactly(row("own"));
        SQL.fails("TABLE hms.tiny.nation").hasMessageContaining("paimon.hive-catalog-name");
        SQL.fails("DROP SCHEMA hms.tiny CASCADE").hasMessageContaining("not a Paimon table");

        createCatalog("to_hive", "paimon.hive-catalog-name=tpch");
        assertThat(SQL.value("SELECT count(*) FROM to_hive.tiny.nation")).isEqualTo(25L);
        SQL.fails("TABLE to_hive.tiny.region").hasMessageContaining("paimon.iceberg-catalog-name");

        createCatalog("to_iceberg", "paimon.iceberg-catalog-name=tpch");
        assertThat(SQL.value("SELECT count(*) FROM to_iceberg.tiny.region")).isEqualTo(5L);
        assertThat(SQL.rows("SELECT DISTINCT table_name FROM to_iceberg.information_schema.columns WHERE table_schema = 'tiny'"))
                .containsExactlyInAnyOrder(row("own"), row("region"));
    }

    private void createCatalog(String name, String... more)
    {
        String[] properties = {
                "metastore=hive", "hive.metastore.thrift.client.read-timeout=2m", "uri=" + hive.address(),
                "warehouse=file://" + folder.resolve("warehouse"),
        };
        Sql.createCatalog(name, ObjectArrays.concat(properties, more, String.class));
    }
}
