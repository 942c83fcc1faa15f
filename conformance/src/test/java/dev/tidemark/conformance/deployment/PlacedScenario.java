package dev.tidemark.conformance.deployment;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.trino.sql.Sql;

import java.io.IOException;
import java.nio.file.Path;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.HiveFiles.orc;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Registers a table of Paimon's, and creates one in a folder of its own, in any catalog. Paimon opens both by their paths.
 */
final class PlacedScenario
{
    private PlacedScenario() {}

    /**
     * Leaves the tables {@code test.registered} and {@code test.placed}, each with the rows {@code (1, 'a')} and {@code (2, 'b')}.
     */
    static void run(Sql sql, Path outside)
            throws IOException
    {
        PaimonWarehouse paimon = new PaimonWarehouse(outside);
        PaimonTable theirs = paimon.create("theirs", "id INT, spare INT, name STRING", "primary-key=id", "bucket=1")
                .commit(insert(1, 0, "a"))
                .alter(org.apache.paimon.schema.SchemaChange.dropColumn("spare"));
        sql.run("CALL system.register_table(schema_name => 'test', table_name => 'first', table_location => '%s')", theirs.location());
        sql.fails("CALL system.register_table('test', 'again', 'local://%s/')", theirs.location()).hasMessageContaining("'test.first'");
        sql.run("INSERT INTO first VALUES (2, 'b')");
        sql.run("CALL system.unregister_table('test', 'first')");
        assertThat(sql.rows("SHOW TABLES")).doesNotContain(row("first"));
        sql.run("CALL system.register_table('test', 'second', '%s')", theirs.location());
        sql.run("ALTER TABLE second RENAME TO registered");
        assertThat(theirs.rows()).containsExactlyInAnyOrder(row(1, "a"), row(2, "b"));
        assertThat(sql.rows("TABLE registered")).containsExactlyInAnyOrderElementsOf(theirs.rows());

        Path place = outside.resolve("test.db/ours");
        sql.run("CREATE TABLE placed WITH (location = '%s') AS SELECT 1 AS id, 'x' AS name", place);
        sql.run("UPDATE placed SET name = 'a'");
        sql.run("ALTER TABLE placed EXECUTE add_files('%s', 'ORC')", orc(outside.resolve("export/a"), "SELECT 2 AS id, 'b' AS name"));
        assertThat(paimon.table("ours").rows()).containsExactlyInAnyOrder(row(1, "a"), row(2, "b"));
        assertThat((String) sql.value("SHOW CREATE TABLE placed")).contains(place.toString());
        sql.fails("CREATE TABLE inside (id integer) WITH (location = '%s/inside')", place).hasMessageContaining("'test.placed'");

        sql.run("CREATE TABLE guarded (id integer, secret varchar) WITH (location = '%s/guarded')", outside);
        sql.run("INSERT INTO guarded VALUES (2, 'pin')");
        sql.as("masked_owner").fails("ALTER TABLE placed EXECUTE add_files('%s/guarded/bucket-0', 'PARQUET')", outside).hasMessageContaining("Access Denied");
        sql.run("DROP TABLE guarded");
    }
}
