package dev.tidemark.trino.sql;

import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.Snapshot;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Optional;

import static dev.tidemark.format.snapshot.CommitKind.APPEND;
import static dev.tidemark.format.snapshot.CommitKind.COMPACT;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

final class TestAuthors
{
    @Test
    void testCompactionThatShowsTheRowsNamesTheirAuthor()
    {
        Table table = Sql.create("authored_vectors", "k INT, v INT", "primary-key=k", "bucket=1", "deletion-vectors.enabled=true").table();
        assertThat(signedCommits(table, "INSERT INTO %s VALUES (1, 1)")).extracting(Snapshot::commitKind).containsExactly(APPEND, COMPACT);
    }

    @Tag("long")
    @Test
    void testEveryStatementThatCommits()
    {
        SQL.run("CREATE SCHEMA authored");
        Table table = Sql.WAREHOUSE.table("authored.t");
        String definition = "%s WITH (primary_key = ARRAY['k', 'day'], partitioned_by = ARRAY['day'], bucket = '1') AS SELECT 1 k, 29990101 day, 1 v";
        for (String statement : List.of(
                "CREATE TABLE " + definition,
                "CREATE OR REPLACE TABLE " + definition,
                "INSERT INTO %s VALUES (2, 29990101, 2), (3, 29990102, 3), (4, 20200101, 4)",
                "UPDATE %s SET v = 5 WHERE k = 2",
                "DELETE FROM %s WHERE k = 1",
                "DELETE FROM %s WHERE day = 29990102",
                "MERGE INTO %s USING (VALUES 2) s(n) ON k = n WHEN MATCHED THEN UPDATE SET v = 6",
                "ALTER TABLE %s EXECUTE optimize",
                "ALTER TABLE %s EXECUTE rescale(bucket => 2)",
                "ALTER TABLE %s EXECUTE optimize_manifests",
                "ANALYZE %s")) {
            signedCommits(table, statement);
        }
        SQL.run("ALTER TABLE authored.t SET PROPERTIES partition_expiration_time = '1 d', partition_timestamp_formatter = 'yyyyMMdd'");
        signedCommits(table, "ALTER TABLE %s EXECUTE expire_partitions");
        signedCommits(table, "TRUNCATE TABLE %s");
        signedCommits(table, "CREATE OR REPLACE TABLE %s (other int)");
        signedCommits(Sql.create("authored.empty", "k INT").table(), "CALL system.tag_schema('authored', 'start')");
    }

    private static List<Snapshot> signedCommits(Table table, String statement)
    {
        int before = table.snapshots().ids().size();
        Authorship author = new Authorship("admin", Optional.of(SQL.queryId(statement, table.name())));
        List<Snapshot> made = table.snapshots().all().stream().skip(before).toList();
        assertThat(made).as(statement).isNotEmpty().extracting(Authorship::of).containsOnly(author);
        return made;
    }
}
