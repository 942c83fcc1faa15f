package dev.tidemark.conformance.release;

import com.google.common.collect.Iterables;
import com.google.common.io.Closer;
import com.google.common.io.MoreFiles;
import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.deployment.S3Server;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import static dev.tidemark.conformance.deployment.Processes.ROOT;
import static dev.tidemark.conformance.release.Installation.TODAY;
import static dev.tidemark.testing.Change.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

/**
 * The server of a release writes a warehouse. Today's server, on the release's configuration, reads and writes it. Paimon reads it afterwards.
 */
@Tag("compatibility")
@ParameterizedClass
@MethodSource("dev.tidemark.conformance.release.Installation#releases")
@TestInstance(PER_CLASS)
final class TestReleasedWarehouse
{
    @Parameter
    private Installation release;
    private Closer servers;
    private Path folder;
    private PaimonWarehouse paimon;
    private S3Server s3;
    private Server released;
    private Server today;

    @BeforeParameterizedClassInvocation(injectArguments = false)
    void start(@TempDir Path temporary)
            throws Exception
    {
        servers = Closer.create();
        folder = temporary;
        paimon = new PaimonWarehouse(folder.resolve("lake"));
        s3 = servers.register(new S3Server(folder));
        Path etc = Files.createDirectories(folder.resolve("etc/catalog")).getParent();
        for (String file : List.of("config.properties", "jvm.config", "log.properties", "catalog/paimon.properties")) {
            Files.copy(release.home().resolve("etc").resolve(file), etc.resolve(file));
        }
        Files.write(etc.resolve("catalog/s3.properties"), List.of(
                "connector.name=paimon",
                "warehouse=s3://%s/warehouse".formatted(S3Server.BUCKET),
                "s3.endpoint=http://127.0.0.1:" + s3.port(),
                "s3.path-style-access=true",
                "s3.aws-access-key=" + S3Server.ACCESS_KEY,
                "s3.aws-secret-key=" + S3Server.SECRET_KEY));
        released = servers.register(new Server(release, paimon.root(), etc));
        today = servers.register(new Server(TODAY, paimon.root(), etc));
        released.run("CREATE SCHEMA test");
    }

    @AfterParameterizedClassInvocation(injectArguments = false)
    void stop()
            throws IOException
    {
        servers.close();
    }

    @Test
    void testKindsOfTable()
            throws SQLException
    {
        Map<String, String> kinds = Map.of(
                "fixed", "primary_key = ARRAY['id'], bucket = '2', changelog_producer = 'lookup'",
                "dynamic", "primary_key = ARRAY['id'], deletion_vectors_enabled = 'true'",
                "moving", "primary_key = ARRAY['id'], partitioned_by = ARRAY['day']",
                "partial", "primary_key = ARRAY['id'], bucket = '1', merge_engine = 'partial-update', file_format = 'orc'",
                "summed", "primary_key = ARRAY['id'], bucket = '1', merge_engine = 'aggregation', file_format = 'avro'",
                "appended", "partitioned_by = ARRAY['day'], deletion_vectors_enabled = 'true'");
        for (Map.Entry<String, String> kind : kinds.entrySet()) {
            String name = "test." + kind.getKey();
            released.run(on(
                    name,
                    "CREATE TABLE %s (id integer, day integer, label varchar) WITH (" + kind.getValue() + ")",
                    "INSERT INTO %s VALUES (1, 1, 'one'), (2, 1, 'two'), (3, 2, 'three')",
                    "ALTER TABLE %s EXECUTE create_tag('first')",
                    "CREATE BRANCH trial IN TABLE %s",
                    "INSERT INTO %s@trial VALUES (9, 1, 'trial')",
                    "ALTER TABLE %s RENAME COLUMN label TO note",
                    "UPDATE %s SET note = 'changed' WHERE id = 2",
                    "DELETE FROM %s WHERE id = 3",
                    "ANALYZE %s"));
            assertThat(today.rows("TABLE " + name)).as(name).containsExactlyInAnyOrder(row(1, 1, "one"), row(2, 1, "changed"));
            assertThat(today.rows("SHOW STATS FOR " + name)).as(name).isNotEmpty();

            today.run(on(
                    name,
                    "INSERT INTO %s VALUES (4, 2, 'four')",
                    "UPDATE %s SET note = 'again' WHERE id = 1",
                    "ALTER TABLE %s EXECUTE optimize",
                    "ALTER TABLE %s SET PROPERTIES snapshot_num_retained_min = '1', snapshot_num_retained_max = '1'",
                    "ALTER TABLE %s EXECUTE expire_snapshots"));
            PaimonTable table = paimon.table(name);
            List<List<Object>> first = List.of(row(1, 1, "one"), row(2, 1, "two"), row(3, 2, "three"));
            assertBothRead("TABLE " + name, table.rows(), List.of(row(1, 1, "again"), row(2, 1, "changed"), row(4, 2, "four")));
            assertBothRead("SELECT * FROM %s FOR VERSION AS OF 'first'".formatted(name), table.rows("scan.tag-name=first"), first);
            assertBothRead(
                    "SELECT * FROM %s FOR VERSION AS OF 'trial'".formatted(name),
                    table.suffixed("branch_trial").rows(),
                    Stream.concat(first.stream(), Stream.of(row(9, 1, "trial"))).toList());
        }
    }

    /**
     * A release without an archive of its own must still leave alone the one that today's server keeps.
     */
    @Test
    void testHistoryArchive()
            throws Exception
    {
        Server archiver = Files.readString(ROOT.resolve("releases/%s.names".formatted(release.name()))).contains("archive_history") ? released : today;
        for (String key : List.of("", "primary_key = ARRAY['id', 'day'], bucket = '2',")) {
            String name = "test.archived" + key.length();
            String options = "partitioned_by = ARRAY['day'], snapshot_num_retained_min = '1', snapshot_num_retained_max = '1', history_retention = '400 d'";
            archiver.run("CREATE TABLE %s (id integer, day integer, label varchar) WITH (%s %s)".formatted(name, key, options));
            Map<Instant, List<List<Object>>> seen = new LinkedHashMap<>();
            for (Map.Entry<Server, String> step : List.of(
                    Map.entry(archiver, "INSERT INTO %s VALUES (1, 1, 'one'), (2, 1, 'two'), (3, 2, 'three')"),
                    Map.entry(archiver, "UPDATE %s SET label = 'changed' WHERE id = 2"),
                    Map.entry(released, "ALTER TABLE %s RENAME COLUMN label TO note"),
                    Map.entry(released, "DELETE FROM %s WHERE id = 1"),
                    Map.entry(released, "INSERT INTO %s VALUES (4, 2, 'four')"),
                    Map.entry(released, "INSERT INTO %s VALUES (5, 1, 'five')"),
                    Map.entry(archiver, "ALTER TABLE %s EXECUTE archive_history"),
                    Map.entry(released, "ALTER TABLE %s EXECUTE expire_snapshots"),
                    Map.entry(released, "ALTER TABLE %s EXECUTE remove_orphan_files"),
                    Map.entry(today, "INSERT INTO %s VALUES (6, 1, 'six')"))) {
                backdateFiles(paimon.table(name).location());
                step.getKey().run(step.getValue().formatted(name));
                seen.put(Instant.now().truncatedTo(ChronoUnit.MILLIS), step.getKey().rows("TABLE " + name));
            }

            PaimonTable table = paimon.table(name);
            assertThat(table.location().resolve("snapshot")).isDirectoryNotContaining("glob:**/snapshot-[1-5]");
            for (Map.Entry<Instant, List<List<Object>>> state : seen.entrySet()) {
                assertThat(today.rows("SELECT * FROM %s FOR TIMESTAMP AS OF from_iso8601_timestamp('%s')".formatted(name, state.getKey())))
                        .containsExactlyInAnyOrderElementsOf(state.getValue());
            }
            assertBothRead("TABLE " + name, table.rows(), Iterables.getLast(seen.values()));
        }
    }

    @Test
    void testMarkOfARollback()
            throws SQLException
    {
        released.run("CREATE TABLE test.undone AS SELECT 1 n", "INSERT INTO test.undone VALUES 2");
        PaimonTable table = paimon.table("undone");
        String erased = "SELECT * FROM test.undone FOR TIMESTAMP AS OF from_iso8601_timestamp('%s')"
                .formatted(Instant.ofEpochMilli(table.load().snapshot(2).timeMillis()));
        released.run("ALTER TABLE test.undone EXECUTE rollback_to_snapshot(snapshot_id => 1)");
        assertThat(table.location().resolve("rollback")).isDirectoryContaining("glob:**/erased-*");

        today.run("INSERT INTO test.undone VALUES 3");
        assertThatThrownBy(() -> today.run(erased)).hasMessageContaining("rolled back");
        assertBothRead("TABLE test.undone", table.rows(), List.of(row(1), row(3)));
    }

    @Test
    void testReplacement()
            throws SQLException
    {
        released.run("CREATE TABLE test.replaced AS SELECT 1 n", "CREATE OR REPLACE TABLE test.replaced AS SELECT 'one' word");
        PaimonTable table = paimon.table("replaced");
        assertThat(table.location().resolve("schema/schema-1")).content().contains("replacesTable");

        today.run("INSERT INTO test.replaced VALUES 'two'");
        assertBothRead("TABLE test.replaced", table.rows(), List.of(row("one"), row("two")));
        assertBothRead("SELECT * FROM test.replaced FOR VERSION AS OF 1", table.rowsAt(1), List.of(row(1)));
        today.run("ALTER TABLE test.replaced EXECUTE rollback_to_snapshot(snapshot_id => 1)");
        assertBothRead("SELECT n FROM test.replaced", table.rows(), List.of(row(1)));
    }

    @Test
    void testReplacementThatDiedBeforeItsSnapshot()
            throws Exception
    {
        released.run("CREATE TABLE test.unreplaced AS SELECT 1 n", "CREATE OR REPLACE TABLE test.unreplaced AS SELECT 'one' word");
        PaimonTable table = paimon.table("unreplaced");
        Files.delete(table.location().resolve("snapshot/snapshot-2"));
        Files.writeString(table.location().resolve("snapshot/LATEST"), "1");

        assertThat(today.rows("SELECT n FROM test.unreplaced")).containsExactly(row(1));
        today.run("INSERT INTO test.unreplaced VALUES 2");
        assertBothRead("SELECT n FROM test.unreplaced", table.rowsAt(table.latestSnapshotId()), List.of(row(1), row(2)));
        today.run("CREATE OR REPLACE TABLE test.unreplaced AS SELECT 'one' word");
        assertBothRead("SELECT word FROM test.unreplaced", table.rows(), List.of(row("one")));
    }

    @Test
    void testView()
            throws Exception
    {
        released.run(
                "CREATE SCHEMA shown",
                "CREATE TABLE shown.base AS SELECT 7 n",
                "CREATE VIEW shown.doubled COMMENT 'Twice' AS SELECT 2 * n twice FROM shown.base");
        assertThat(paimon.root().resolve("shown.db/.views/view-doubled")).exists();

        assertThat(today.rows("TABLE shown.doubled")).containsExactly(row(14));
        assertThat(today.rows("SHOW CREATE VIEW shown.doubled")).isEqualTo(released.rows("SHOW CREATE VIEW shown.doubled"));
        today.run("ALTER VIEW shown.doubled RENAME TO shown.renamed");
        assertThat(today.rows("SHOW TABLES FROM shown")).containsExactly(row("base"), row("renamed"));
        assertThat(paimon.catalog().listTables("shown")).containsExactly("base");
    }

    @Test
    void testEmptySchemaOnAnObjectStore()
            throws SQLException
    {
        released.run("CREATE SCHEMA s3.vacant", "CREATE SCHEMA s3.filled");
        assertThat(s3.bucket().resolve("warehouse/vacant.db/.database")).exists();

        assertThat(today.rows("SHOW SCHEMAS FROM s3")).contains(row("vacant"), row("filled"));
        assertThat(today.rows("SHOW TABLES FROM s3.vacant")).isEmpty();
        today.run("DROP SCHEMA s3.vacant", "CREATE TABLE s3.filled.numbers AS SELECT 1 n");
        assertThat(s3.bucket().resolve("warehouse/vacant.db/.database")).doesNotExist();
        assertBothRead("TABLE s3.filled.numbers", new PaimonWarehouse(s3.bucket().resolve("warehouse")).table("filled.numbers").rows(), List.of(row(1)));
    }

    @Test
    void testZoneOfLegacyOrcInstants()
            throws Exception
    {
        Instant noon = Instant.parse("2026-03-24T12:00:00Z");
        released.run(
                "CREATE TABLE test.zoned (id integer, seen timestamp(3) with time zone) WITH (primary_key = ARRAY['id'], bucket = '1', file_format = 'orc')");
        Path file = Files.writeString(folder.resolve("zoned.json"), "{\"id\": 1, \"seen\": \"%s\"}".formatted(noon));
        release.start(Map.of("TIDEMARK_JAVA_OPTIONS", "-Duser.timezone=Pacific/Chatham"), "ingest", "--warehouse", paimon.root(), "--table", "test.zoned", file)
                .output();

        assertThat(today.rows("SELECT to_iso8601(seen) FROM test.zoned")).containsExactly(row("2026-03-24T12:00:00.000Z"));
        // Paimon reads such instants through its own zone, so it agrees once the file is rewritten in that zone
        today.run("INSERT INTO test.zoned VALUES (0, NULL), (2, NULL)", "ALTER TABLE test.zoned EXECUTE optimize");
        assertThat(paimon.table("zoned").rows()).containsExactlyInAnyOrder(row(0, null), row(1, noon), row(2, null));
    }

    private void assertBothRead(String query, List<List<Object>> readByPaimon, List<List<Object>> expected)
            throws SQLException
    {
        assertThat(today.rows(query)).as(query).containsExactlyInAnyOrderElementsOf(expected);
        assertThat(readByPaimon).as("Paimon's answer to %s", query).containsExactlyInAnyOrderElementsOf(expected);
    }

    // Orphan cleaning spares new files, whoever they belong to
    private static void backdateFiles(Path folder)
            throws IOException
    {
        for (Path file : MoreFiles.fileTraverser().breadthFirst(folder)) {
            Files.setLastModifiedTime(file, FileTime.from(Instant.EPOCH));
        }
    }

    private static String[] on(String table, String... statements)
    {
        return Stream.of(statements).map(statement -> statement.formatted(table)).toArray(String[]::new);
    }
}
