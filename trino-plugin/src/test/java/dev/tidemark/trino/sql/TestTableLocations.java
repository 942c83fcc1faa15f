package dev.tidemark.trino.sql;

import dev.tidemark.format.io.Storage;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

@TestInstance(PER_CLASS)
final class TestTableLocations
{
    private static final String REGISTER = "CALL system.register_table('%s', '%s', '%s')";

    private Path folder;
    private Path warehouse;
    private Sql sql;

    @BeforeAll
    void start(@TempDir Path temporary)
    {
        folder = temporary;
        warehouse = folder.resolve("warehouse");
        sql = Sql.withLocations("placing", "warehouse=file://" + warehouse);
        Sql.createCatalog("not_placing", "warehouse=file://" + warehouse);
        sql.run("CREATE TABLE guarded AS SELECT 2 AS id, 'pin' AS secret");
    }

    @Test
    void testOffByDefault()
    {
        SQL.fails("CREATE TABLE off (id integer) WITH (location = '%s/off')", folder).hasMessageContaining("paimon.table-location.enabled");
        SQL.fails("CREATE TABLE off WITH (location = '%s/off') AS SELECT 1 AS id", folder).hasMessageContaining("paimon.table-location.enabled");
        SQL.fails(REGISTER, "test", "off", folder).hasMessageContaining("paimon.register-table-procedure.enabled");
        SQL.fails("ALTER TABLE not_placing.test.guarded EXECUTE add_files('%s', 'ORC')", folder).hasMessageContaining("paimon.add-files-procedure.enabled");
        SQL.fails("CALL locked.system.unregister_table('test', 'any')").hasMessageContaining("read-only");
        sql.fails("CALL system.migrate('test', 'guarded')").hasMessageContaining("metastore=hive");
    }

    @Test
    void testLifeOfPlacedTable()
            throws IOException
    {
        Path place = folder.resolve("plant 100%/lines");
        sql.run("CREATE TABLE lines WITH (location = '%s/', partitioned_by = ARRAY['day']) AS SELECT 1 AS id, 7 AS day", place);
        assertThat(warehouse.resolve("test.db/.pointers/table-lines")).content().isEqualToIgnoringWhitespace("{\"location\": \"file://%s\"}".formatted(place));
        sql.run("CREATE OR REPLACE TABLE lines WITH (partitioned_by = ARRAY['day']) AS SELECT 2 AS id, 8 AS day");
        sql.run("ALTER TABLE lines RENAME TO belts");
        assertThat(sql.rows("SHOW TABLES")).contains(row("belts")).doesNotContain(row("lines"));
        assertThat(sql.rows("TABLE not_placing.test.belts")).containsExactly(row(2, 8));
        assertThat(place.resolve("snapshot/snapshot-2")).exists();

        String definition = (String) sql.value("SHOW CREATE TABLE belts");
        assertThat(definition).contains("location = 'file://%s'".formatted(place));
        assertThat((String) sql.value("SHOW CREATE TABLE not_placing.test.belts")).doesNotContain("location");
        sql.run("CREATE TABLE alike (LIKE belts INCLUDING PROPERTIES)");
        assertThat(warehouse.resolve("test.db/alike/schema/schema-0")).exists();
        sql.fails("ALTER TABLE belts SET PROPERTIES location = '/other'").hasMessageContaining("cannot be changed");
        sql.fails("CREATE OR REPLACE TABLE belts (id integer) WITH (location = '%s/other')", folder).hasMessageContaining("keeps its location");

        sql.run("DROP TABLE belts");
        assertThat(place).doesNotExist();
        sql.run("%s", definition);
        sql.run("%s", definition.replace("CREATE", "CREATE OR REPLACE"));
        assertThat(sql.value("SHOW CREATE TABLE belts")).isEqualTo(definition);

        sql.run("INSERT INTO belts VALUES (3, 9)");
        sql.run("ALTER TABLE belts SET PROPERTIES history_retention = '1 d'");
        sql.run("INSERT INTO belts VALUES (4, 9)");
        sql.run("ANALYZE belts");
        sql.run("CREATE BRANCH trial IN TABLE belts");
        sql.run("ALTER TABLE belts EXECUTE archive_history");
        sql.run("ALTER TABLE belts SET PROPERTIES history_retention = DEFAULT");
        Storage.local().deleteDirectory(place.resolve("history/snapshot").toString());
        List<String> foreign = List.of("day=9/notes.parquet", "index/my.html", "tag/notes.txt", "schema/old/ddl.sql", "history/2025.xlsx");
        for (String name : foreign) {
            Files.createDirectories(place.resolve(name).getParent());
            Files.writeString(place.resolve(name), "theirs");
        }
        sql.run("DROP TABLE belts");
        assertThat(Storage.local().listFiles(place.toString())).extracting(file -> place.relativize(Path.of("/", file.location().path())).toString())
                .containsExactlyInAnyOrderElementsOf(foreign);
    }

    @Test
    void testRefusedLocations()
            throws IOException
    {
        sql.run("CREATE TABLE taken (id integer) WITH (location = '%s/outer/taken')", folder);
        Files.writeString(Files.createDirectories(folder.resolve("full")).resolve("a.txt"), "theirs");
        Files.createSymbolicLink(folder.resolve("link"), folder.resolve("outer"));
        String create = "CREATE TABLE refused (id integer) WITH (location = 'local://%s%s')";
        Map.of(
                "", "the catalog itself",
                "/warehouse/new", "the catalog itself",
                "/outer", "'test.taken'",
                "/outer/taken/inner", "'test.taken'",
                "/link/taken/inner", "'test.taken'",
                "/full", "already holds files",
                "/new/../outer/taken", "Invalid location",
                "//new", "Invalid location").forEach((path, reason) -> sql.fails(create, folder, path).hasMessageContaining(reason));
        sql.fails("CREATE TABLE refused (id integer) WITH (location = 'relative')").hasMessageContaining("Invalid location");
        sql.fails(REGISTER, "test", "refused", folder.resolve("full")).hasMessageContaining("no Paimon table");
        sql.fails(REGISTER, "absent", "refused", folder.resolve("full")).hasMessageContaining("Schema absent not found");
        sql.fails(REGISTER, "test", "", folder).hasMessageContaining("table_name cannot be null or empty");
        sql.fails("CREATE TABLE refused WITH (location = '%s/failed') AS SELECT 1 / (id - 2) AS id FROM guarded", folder).hasMessageContaining("by zero");
        assertThat(folder.resolve("failed")).doesNotExist();
    }

    @Test
    void testUnregisterInDefaultPlace()
    {
        Path place = warehouse.resolve("yard.db/first");
        sql.run("CREATE SCHEMA yard");
        sql.run("CREATE TABLE yard.first AS SELECT 1 AS id");
        sql.run("CALL system.unregister_table('yard', 'first')");
        assertThat(place.resolve("schema/unregistered")).exists();
        assertThat(sql.rows("SHOW TABLES FROM yard")).isEmpty();
        sql.fails("TABLE yard.first").hasMessageContaining("does not exist");
        for (String statement : List.of(
                "DROP SCHEMA yard", "DROP SCHEMA yard CASCADE", "ALTER SCHEMA yard RENAME TO dock", "CREATE TABLE yard.first (a date)")) {
            sql.fails("%s", statement).hasMessageContaining("unregistered");
        }

        sql.run(REGISTER, "test", "second", place);
        sql.run("INSERT INTO second VALUES 2");
        sql.fails(REGISTER, "yard", "first", place).hasMessageContaining("'test.second'");
        sql.fails("DROP SCHEMA yard CASCADE").hasMessageContaining("unregistered");
        sql.run("CALL system.unregister_table('test', 'second')");
        sql.run(REGISTER, "yard", "first", place);
        assertThat(place.resolve("schema/unregistered")).doesNotExist();
        assertThat(sql.rows("TABLE yard.first")).containsExactlyInAnyOrder(row(1), row(2));

        sql.run("CREATE TABLE yard.far WITH (location = '%s/far') AS SELECT 1 AS id", folder);
        sql.run("ALTER SCHEMA yard RENAME TO dock");
        sql.run("CALL system.unregister_table('dock', 'first')");
        sql.run(REGISTER, "dock", "third", warehouse.resolve("dock.db/first"));
        sql.fails("DROP SCHEMA dock").hasMessageContaining("non-empty");
        sql.run("DROP SCHEMA dock CASCADE");
        assertThat(folder.resolve("far")).doesNotExist();
        assertThat(warehouse.resolve("dock.db")).doesNotExist();
    }

    @Test
    void testBrokenPointers()
            throws IOException
    {
        Path pointers = warehouse.resolve("broken.db/.pointers");
        sql.run("CREATE SCHEMA broken");
        sql.run("CREATE TABLE broken.before WITH (location = '%s/twice') AS SELECT 1 AS id", folder);
        // As a rename leaves it if it is killed halfway
        Files.copy(pointers.resolve("table-before"), pointers.resolve("table-After"));
        sql.run("DROP TABLE broken.before");
        assertThat(sql.rows("TABLE broken.after")).containsExactly(row(1));

        Files.writeString(pointers.resolve("table-torn"), "{");
        sql.fails("TABLE broken.torn").hasMessageContaining("table-torn is damaged");
        Files.writeString(folder.resolve("twice/schema/schema-0"), "{");
        assertThat(sql.rows("SHOW TABLES FROM broken")).containsExactly(row("after"));
        sql.run("CALL system.unregister_table('broken', 'after')");

        sql.run("CREATE TABLE broken.gone (id integer) WITH (location = '%s/gone')", folder);
        Storage.local().deleteDirectory(folder + "/gone");
        sql.run("DROP TABLE broken.gone");
    }

    @Test
    void testForbiddenRowsStayForbidden()
            throws IOException
    {
        Path guarded = warehouse.resolve("test.db/guarded");
        Path link = Files.createSymbolicLink(Files.createDirectories(folder.resolve("links")).resolve("_rows"), guarded.resolve("bucket-0"));
        Path linkedFile = Files.createDirectories(folder.resolve("linked")).resolve("rows");
        Files.createSymbolicLink(linkedFile, Path.of("/" + Storage.local().listFiles(link.toString()).getFirst().location().path()));
        sql.run("CREATE TABLE loot (id integer, secret varchar)");
        for (String user : List.of("barred_owner", "filtered_owner", "masked_owner")) {
            sql.as(user).fails(REGISTER, "test", "alias", guarded).hasMessageContaining("'test.guarded'");
            sql.as(user).fails("CALL system.unregister_table('test', 'guarded')").hasMessageContaining("Access Denied");
            for (Path source : List.of(guarded.resolve("bucket-0"), warehouse, link, linkedFile.getParent())) {
                sql.as(user).fails("ALTER TABLE loot EXECUTE add_files('local://%s', 'PARQUET', 'true')", source).hasMessageContaining("Access Denied");
            }
        }
        sql.as("reader").fails(REGISTER, "test", "alias", folder).hasMessageContaining("Cannot create table");
        sql.as("reader").fails("ALTER TABLE loot EXECUTE add_files('%s', 'PARQUET')", link).hasMessageContaining("Cannot insert");

        sql.run("CALL system.unregister_table('test', 'guarded')");
        sql.as("masked_owner").fails(REGISTER, "test", "alias", guarded).hasMessageContaining("Access Denied");
        sql.run(REGISTER, "test", "guarded", guarded);
        sql.as("free_owner").run("ALTER TABLE loot EXECUTE add_files('%s', 'PARQUET')", link);
        assertThat(sql.rows("TABLE loot")).containsExactly(row(2, "pin"));
    }

    @Test
    void testMaterializedViewsAreNotTables()
    {
        sql.run("CREATE SCHEMA viewing");
        sql.run("CREATE MATERIALIZED VIEW viewing.total AS SELECT count(*) AS n FROM test.guarded");
        sql.run("CALL system.tag_schema('viewing', 'noon')");
        sql.fails("CALL system.unregister_table('viewing', 'total')").hasMessageContaining("materialized view");
        Storage.local().renameDirectory(warehouse + "/viewing.db/total", folder + "/total");
        sql.fails(REGISTER, "viewing", "forged", folder + "/total").hasMessageContaining("stores a materialized view");
    }

    @Test
    void testOptionsCannotReachIntoOtherTables()
    {
        String create = "CREATE TABLE not_placing.test.reach WITH (extra_options = ARRAY['%s']) AS SELECT 1 AS id";
        for (String option : List.of(
                "data-file.path-directory=../guarded",
                "data-file.path-directory=../later",
                "data-file.path-directory=%s/test.db/guarded/inner".formatted(warehouse),
                "global-index.external-path=file://%s/test.db/guarded".formatted(warehouse),
                "data-file.prefix=../../guarded/bucket-0/data-")) {
            sql.fails(create, option).hasMessageContaining("cannot lead");
        }
        sql.run(create, "data-file.path-directory=%s/data".formatted(folder));
        sql.as("barred_owner").fails("ALTER TABLE reach SET PROPERTIES extra_options = ARRAY['data-file.external-paths=/a,%s/test.db/guarded']", warehouse)
                .hasMessageContaining("cannot lead");
        sql.fails("CREATE TABLE around (id integer) WITH (location = '%s/data/inner')", folder).hasMessageContaining("'test.reach'");
        sql.run("CREATE TABLE inward WITH (extra_options = ARRAY['data-file.path-directory=data']) AS SELECT 1 AS id");
    }
}
