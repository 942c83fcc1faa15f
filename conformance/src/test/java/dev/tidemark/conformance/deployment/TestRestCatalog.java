package dev.tidemark.conformance.deployment;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import dev.tidemark.catalogs.CatalogFile;
import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.deployment.FaultyProxy.Request;
import dev.tidemark.format.TableName;
import dev.tidemark.format.io.Storage;
import dev.tidemark.trino.sql.Sql;
import io.trino.filesystem.FileEntry;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.partition.Partition;
import org.apache.paimon.rest.RESTToken;
import org.apache.paimon.rest.auth.DLFDefaultSigner;
import org.apache.paimon.rest.auth.DLFOpenApiSigner;
import org.apache.paimon.rest.auth.DLFRequestSigner;
import org.apache.paimon.rest.auth.DLFToken;
import org.apache.paimon.rest.auth.RESTAuthParameter;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Locale.ENGLISH;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

@TestInstance(PER_CLASS)
final class TestRestCatalog
{
    private static final String COMMIT = "POST .*/commit";

    private Path folder;
    private S3Server s3;
    private RestServer rest;
    private FaultyProxy proxy;
    private PaimonWarehouse paimon;

    @BeforeAll
    void start(@TempDir Path temporary)
            throws Exception
    {
        folder = temporary;
        s3 = new S3Server(folder);
        rest = new RestServer(s3.bucket());
        proxy = rest.proxy();
        paimon = new PaimonWarehouse(s3.bucket(), rest.paimonClient());
        paimon.catalog().createDatabase("test", true);
        rest.createCatalog("rest");
    }

    @BeforeEach
    void mendProxy()
    {
        proxy.handleWith(proxy::forward);
    }

    @AfterAll
    void stop()
            throws IOException
    {
        rest.close();
        s3.close();
    }

    @Test
    void testTableOfPaimon()
            throws Exception
    {
        PaimonTable table = paimon.create("Theirs", "id INT, day INT, name STRING", "primary-key=id,day", "partition=day", "bucket=1")
                .commit(insert(1, 7, "a"));
        proxy.takeRequests();
        SQL.run("INSERT INTO rest.test.theirs VALUES (1, 7, 'b'), (2, 8, 'c')");
        assertThat(proxy.takeRequests()).filteredOn(request -> request.line().matches(COMMIT)).hasSize(1);
        assertThat(table.rows()).containsExactlyInAnyOrder(row(1, 7, "b"), row(2, 8, "c"));
        assertThat(SQL.rows("SELECT * FROM rest.test.theirs FOR VERSION AS OF 1")).containsExactly(row(1, 7, "a"));
        assertThat(paimon.catalog().listPartitions(Identifier.create("test", "Theirs"))).extracting(Partition::spec, Partition::recordCount)
                .containsExactlyInAnyOrder(tuple(Map.of("day", "7"), 2L), tuple(Map.of("day", "8"), 1L));
    }

    @Test
    void testTableOfTidemark()
            throws Exception
    {
        SQL.run("CREATE SCHEMA rest.ours");
        SQL.run("CREATE TABLE rest.ours.first AS SELECT 1 AS id, 'a' AS name, CAST(ROW(5) AS ROW(x integer)) AS place, 0 AS spare");
        SQL.run("ALTER TABLE rest.ours.first RENAME COLUMN name TO label");
        SQL.run("ALTER TABLE rest.ours.first DROP COLUMN spare");
        SQL.run("ALTER TABLE rest.ours.first ADD COLUMN weight double COMMENT 'kg' AFTER id");
        SQL.run("ALTER TABLE rest.ours.first ADD COLUMN place.y integer");
        SQL.run("ALTER TABLE rest.ours.first ALTER COLUMN id SET DATA TYPE bigint");
        SQL.run("COMMENT ON TABLE rest.ours.first IS 'altered'");

        PaimonTable table = paimon.table("ours.first").commit(insert(2, 1.5, "b", row(6, 7)));
        assertThat(table.load().comment()).contains("altered");
        assertThat(table.rows()).containsExactlyInAnyOrder(row(1, null, "a", row(5, null)), row(2, 1.5, "b", row(6, 7)));
        assertThat(SQL.rows("SELECT id, weight, label, place.y FROM rest.ours.first")).containsExactlyInAnyOrder(row(1, null, "a", null), row(2, 1.5, "b", 7));

        SQL.run("ALTER TABLE rest.ours.first RENAME TO rest.ours.second");
        assertThat(paimon.catalog().listTables("ours")).containsExactly("second");
        SQL.fails("DROP SCHEMA rest.ours").hasMessageContaining("non-empty");
        SQL.run("DROP TABLE rest.ours.second");
        SQL.run("DROP SCHEMA rest.ours");
        assertThat(paimon.catalog().listDatabases()).doesNotContain("ours");
    }

    @Tag("long")
    @Test
    void testRecordedHistoryIsNotDropped()
    {
        SQL.run("CREATE SCHEMA rest.recorded");
        SQL.run("CREATE TABLE rest.recorded.first WITH (history_retention = '1 d') AS SELECT 1 AS id");
        SQL.run("UPDATE rest.recorded.first SET id = 2");
        assertThat(SQL.rows("ALTER TABLE rest.recorded.first EXECUTE archive_history")).containsExactly(row("archived_commits_count", 2));
        SQL.run("ALTER TABLE rest.recorded.first SET PROPERTIES history_retention = DEFAULT");
        SQL.fails("DROP TABLE rest.recorded.first").hasMessageContaining("drop_history");
        SQL.fails("DROP SCHEMA rest.recorded CASCADE").hasMessageContaining("drop_history");
        assertThat(SQL.rows("SELECT _change, id FROM rest.recorded.\"first$changes\""))
                .containsExactlyInAnyOrder(row("insert", 1), row("delete", 1), row("insert", 2));
        SQL.run("ALTER TABLE rest.recorded.first EXECUTE drop_history");
        SQL.run("DROP SCHEMA rest.recorded CASCADE");
    }

    @Test
    void testExplainChangesNothing()
            throws IOException
    {
        paimon.create("explained", "id INT, v INT", "primary-key=id", "bucket=1").commit(insert(1, 1)).commit(insert(2, 2));
        Sql.createCatalog("beneath", "warehouse=file://" + s3.bucket());
        List<FileEntry> files = Storage.local().listFiles(s3.bucket().toString());
        proxy.takeRequests();
        for (String catalog : List.of("rest", "beneath")) {
            for (String statement : List.of(
                    "CREATE TABLE %s_copy AS SELECT 1 AS id",
                    "CREATE OR REPLACE TABLE %s_copy AS SELECT 1 AS id",
                    "CREATE TABLE %s_copy (id integer)",
                    "INSERT INTO %s VALUES (3, 3)",
                    "UPDATE %s SET v = 0",
                    "DELETE FROM %s",
                    "DELETE FROM %s WHERE v = 1",
                    "MERGE INTO %s t USING (VALUES 1) s(id) ON t.id = s.id WHEN MATCHED THEN DELETE",
                    "ANALYZE %s",
                    "ALTER TABLE %s EXECUTE optimize",
                    "ALTER TABLE %s EXECUTE rescale(2)",
                    "ALTER TABLE %s EXECUTE create_tag('noon')",
                    "DROP TABLE %s")) {
                SQL.rows("EXPLAIN %s", statement.formatted(catalog + ".test.explained"));
            }
        }
        SQL.rows("EXPLAIN CREATE OR REPLACE TABLE beneath.test.explained AS SELECT 1 AS id");

        assertThat(proxy.takeRequests()).extracting(Request::line).allMatch(line -> line.startsWith("GET "));
        assertThat(Storage.local().listFiles(s3.bucket().toString())).containsExactlyInAnyOrderElementsOf(files);
    }

    @Test
    void testFailedCreateTableAsLeavesNoTable()
            throws Exception
    {
        SQL.fails("CREATE TABLE rest.test.failed AS SELECT 1 / (nationkey - 20) AS id FROM tpch.tiny.nation").hasMessageContaining("Division by zero");
        assertThat(paimon.catalog().listTables("test")).doesNotContain("failed");

        proxy.fail(1, COMMIT, _ -> FaultyProxy.reply(400, "{}"));
        SQL.fails("CREATE TABLE rest.test.failed AS SELECT 1 AS id").hasMessageContaining("400");
        assertThat(paimon.catalog().listTables("test")).doesNotContain("failed");

        SQL.run("CREATE TABLE rest.test.failed AS SELECT 1 AS id WITH NO DATA");
        assertThat(paimon.table("failed").rows()).isEmpty();
    }

    @Test
    void testCreateTableAsThatLosesItsNameSparesTheWinner()
    {
        proxy.fail(1, "POST .*/tables", request -> {
            paimon.create("contested", "id INT");
            return proxy.forward(request);
        });
        SQL.fails("CREATE TABLE rest.test.contested AS SELECT 1 AS id").hasMessageContaining("409");
        assertThat(paimon.table("contested").rows()).isEmpty();
    }

    @Test
    void testViews()
            throws Exception
    {
        SQL.run("CREATE VIEW rest.test.answer AS SELECT 41 AS value");
        SQL.run("CREATE OR REPLACE VIEW rest.test.answer AS SELECT 42 AS value");
        assertThat(SQL.rows("TABLE rest.test.answer")).containsExactly(row(42));
        assertThat(paimon.catalog().getView(Identifier.create("test", "answer")).query("trino")).contains("42");
        SQL.run("DROP VIEW rest.test.answer");
        assertThat(paimon.catalog().listViews("test")).isEmpty();
    }

    @Test
    void testTagsAreSharedAndRollbackIsRefused()
    {
        PaimonTable table = paimon.create("tagged", "id INT").commit(insert(1)).tag("theirs").commit(insert(2));
        SQL.run("ALTER TABLE rest.test.tagged EXECUTE create_tag('ours')");
        table.commit(insert(3));
        assertThat(SQL.rows("SELECT * FROM rest.test.tagged FOR VERSION AS OF 'theirs'")).containsExactly(row(1));
        assertThat(table.rows("scan.tag-name=ours")).containsExactlyInAnyOrder(row(1), row(2));
        SQL.fails("ALTER TABLE rest.test.tagged EXECUTE rollback_to_snapshot(1)").hasMessageContaining("the REST catalog keeps its versions");
    }

    @Test
    @Tag("long")
    void testHistoryArchive()
            throws SQLException
    {
        proxy.takeRequests();
        ArchiveScenario.IN_PROCESS.write("rest.test.recorded");
        assertThat(proxy.takeRequests()).filteredOn(request -> request.line().matches(COMMIT)).as("the server knows only the table's commits").hasSize(3);
        // It is not renamed here: Paimon's test server would move the files, and go on naming their old folder
        ArchiveScenario.IN_PROCESS.check("rest.test.recorded");
    }

    @Test
    void testLostSnapshotFailsTheCommit()
            throws Exception
    {
        PaimonTable table = paimon.create("lost", "id INT", "commit.max-retry-wait=10 ms").commit(insert(1));
        Files.delete(table.location().resolve("snapshot/snapshot-1"));
        Files.delete(table.location().resolve("snapshot/LATEST"));
        SQL.fails("INSERT INTO rest.test.lost VALUES 2").hasMessageContainingAll("snapshot-1", "that file is missing");
    }

    @Test
    void testLocalTablesNeedTheirStore()
    {
        paimon.create("local", "id INT").commit(insert(1));
        try (CatalogFile without = CatalogFile.open(rest.properties()); CatalogFile with = CatalogFile.open(rest.properties("fs.local.enabled=true"))) {
            TableName name = new TableName("test", "local");
            assertThatThrownBy(() -> without.catalog().findTable(name).orElseThrow().schemas().latest()).hasMessageContaining("fs.local.enabled");
            assertThat(with.catalog().findTable(name).orElseThrow().schemas().latest().fields()).hasSize(1);
        }
    }

    @Test
    void testPaging()
            throws Exception
    {
        for (int i = 0; i < 120; i++) {
            paimon.catalog().createDatabase("paged_" + i, true);
        }
        proxy.takeRequests();
        assertThat(SQL.rows("SHOW SCHEMAS FROM rest LIKE 'paged%%'")).hasSize(120);
        assertThat(proxy.takeRequests()).anyMatch(request -> request.line().contains("pageToken="));
    }

    @Test
    void testCommitsApplyOnce()
    {
        PaimonTable table = paimon.create("faults", "id INT");
        AtomicLong lastThrottled = new AtomicLong();
        AtomicInteger throttled = proxy.fail(2, COMMIT, _ -> {
            lastThrottled.set(System.currentTimeMillis());
            return FaultyProxy.reply(429, "{}");
        });
        SQL.run("INSERT INTO rest.test.faults VALUES 1");
        assertThat(table.load().snapshot(1).timeMillis()).as("the time of the try that succeeded").isGreaterThan(lastThrottled.get());
        AtomicInteger lost = proxy.fail(1, COMMIT, proxy::loseReply);
        SQL.run("INSERT INTO rest.test.faults VALUES 2");
        AtomicInteger appliedThenRefused = proxy.fail(1, COMMIT, request -> {
            proxy.forward(request);
            return FaultyProxy.reply(503, "{}");
        });
        SQL.run("INSERT INTO rest.test.faults VALUES 3");
        AtomicInteger raced = proxy.fail(1, COMMIT, request -> {
            table.commit(insert(4));
            return proxy.forward(request);
        });
        SQL.run("INSERT INTO rest.test.faults VALUES 5");

        assertThat(List.of(throttled, lost, appliedThenRefused, raced)).allSatisfy(remaining -> assertThat(remaining).hasValue(0));
        assertThat(table.rows()).containsExactlyInAnyOrder(row(1), row(2), row(3), row(4), row(5));
    }

    @Test
    void testOutcomeOfRefusedCommit()
    {
        PaimonTable table = paimon.create("refused", "id INT");
        rest.createCatalog("rest_once", "rest.max-retries=1");
        proxy.fail(Integer.MAX_VALUE, COMMIT, _ -> FaultyProxy.reply(429, "{}"));
        SQL.fails("INSERT INTO rest_once.test.refused VALUES 1").hasMessageStartingWith("Cannot commit to table").hasMessageContaining("429");

        // A gateway's 503 hides that the commit was made, and the token has expired by the time it is repeated
        AtomicInteger tries = new AtomicInteger();
        proxy.fail(2, COMMIT, request -> {
            if (tries.getAndIncrement() > 0) {
                return FaultyProxy.reply(401, "{}");
            }
            proxy.forward(request);
            return FaultyProxy.reply(503, "{}");
        });
        SQL.run("INSERT INTO rest_once.test.refused VALUES 2");
        assertThat(table.rows()).containsExactly(row(2));
    }

    @Test
    void testExternalTableIsCommittedInItsFolderWithoutVendedKeys()
    {
        PaimonTable direct = new PaimonWarehouse(folder.resolve("outside")).create("outside", "id INT").commit(insert(1));
        PaimonTable registered = paimon.create("outside", "id INT", "path=" + direct.location());
        rest.createCatalog("rest_external", "data-token.enabled=true");
        proxy.takeRequests();

        assertThat(SQL.rows("TABLE rest_external.test.outside")).containsExactly(row(1));
        SQL.run("INSERT INTO rest_external.test.outside VALUES 2");
        registered.commit(insert(3));
        SQL.run("INSERT INTO rest_external.test.outside VALUES 4");

        assertThat(SQL.rows("TABLE rest_external.test.outside")).hasSize(4).containsExactlyInAnyOrderElementsOf(registered.rows());
        assertThat(proxy.takeRequests()).extracting(Request::line).noneMatch(line -> line.matches(".*/(commit|snapshot|token)"));
    }

    @Tag("long")
    @Test
    void testRegisterAndLocation()
            throws IOException
    {
        Sql sql = Sql.withLocations("rest_placing", rest.properties().entrySet().stream().map(Object::toString).toArray(String[]::new));
        PlacedScenario.run(sql, folder.resolve("placed"));
        for (String table : List.of("registered", "placed")) {
            assertThat(paimon.table(table).rows()).containsExactlyInAnyOrder(row(1, "a"), row(2, "b"));
            paimon.table(table).commit(insert(3, "c"));
            assertThat(sql.rows("TABLE %s", table)).hasSize(3).contains(row(3, "c"));
        }
        sql.run("CREATE TABLE managed AS SELECT 1 AS id");
        sql.fails("CALL system.unregister_table('test', 'managed')").hasMessageContaining("deletes the files");
    }

    @Test
    void testRefusals()
    {
        paimon.create("filtered", "id INT", "query-auth.enabled=true");
        SQL.fails("TABLE rest.test.filtered").hasMessageContaining("query-auth.enabled");

        paimon.create("forbidden", "id INT");
        rest.server().addNoPermissionTable(Identifier.create("test", "forbidden"));
        SQL.fails("TABLE rest.test.forbidden").hasMessageContaining("tables/forbidden failed with HTTP status 403");

        proxy.handleWith(request -> FaultyProxy.reply(401, "{\"message\": \"unknown %s\"}".formatted(request.headers().get("authorization"))));
        SQL.fails("SHOW SCHEMAS FROM rest").hasStackTraceContaining("unknown Bearer ***");
    }

    @Test
    void testVendedCredentials()
            throws IOException
    {
        paimon.create("vended", "id INT").commit(insert(1));
        try (FaultyProxy store = new FaultyProxy(s3.port())) {
            // The server keeps its tables in the folder that is the bucket
            proxy.handleWith(request -> {
                String reply = new String(proxy.forward(request), ISO_8859_1);
                String body = reply.substring(reply.indexOf("\r\n\r\n") + 4).replaceAll("(file:/*)?" + Pattern.quote(s3.bucket().toString()), "oss://lake");
                return FaultyProxy.reply(Integer.parseInt(reply.split(" ")[1]), body);
            });
            rest.createCatalog("vending", "data-token.enabled=true");
            for (String session : List.of("expiring", "renewed")) {
                Map<String, String> token = Map.of(
                        "fs.oss.endpoint", store.uri(),
                        "fs.oss.accessKeyId", S3Server.ACCESS_KEY,
                        "fs.oss.accessKeySecret", S3Server.SECRET_KEY,
                        "fs.oss.securityToken", session);
                rest.server().setDataToken(Identifier.create("test", "vended"), new RESTToken(
                        token, session.equals("expiring") ? System.currentTimeMillis() : Long.MAX_VALUE / 2));
                assertThat(SQL.rows("TABLE vending.test.vended")).containsExactly(row(1));
                assertThat(store.takeRequests()).isNotEmpty().allSatisfy(request -> assertThat(request.headers())
                        .containsEntry("x-amz-security-token", session));
            }
            proxy.takeRequests();
            SQL.run("INSERT INTO vending.test.vended VALUES 2");
            assertThat(proxy.takeRequests()).noneMatch(request -> request.line().endsWith("/token"));
        }
        assertThat(paimon.table("vended").rows()).containsExactlyInAnyOrder(row(1), row(2));
    }

    @Test
    void testDlfSignaturesAreThoseOfPaimon()
            throws Exception
    {
        String key = "{\"AccessKeyId\": \"id\", \"AccessKeySecret\": \"secret\", \"SecurityToken\": \"session\", \"Expiration\": \"2999-01-01T00:00:00Z\"}";
        proxy.handleWith(request -> switch (request.line()) {
            case "GET /roles/" -> FaultyProxy.reply(200, "reader");
            case "GET /roles/reader" -> FaultyProxy.reply(200, key);
            default -> proxy.forward(request.with("authorization", "Bearer " + RestServer.TOKEN));
        });
        DLFRequestSigner dlf = new DLFDefaultSigner("cn-hangzhou");
        assertSigned(dlf, "dlf.access-key-id=id", "dlf.access-key-secret=secret", "dlf.security-token=session");
        assertSigned(dlf, "dlf.token-loader=ecs", "dlf.token-ecs-metadata-url=" + proxy.uri() + "/roles/");
        assertSigned(new DLFOpenApiSigner(), "dlf.signing-algorithm=openapi", "dlf.token-path=" + Files.writeString(folder.resolve("key.json"), key));
    }

    private void assertSigned(DLFRequestSigner signer, String... keys)
            throws Exception
    {
        proxy.takeRequests();
        Map<String, String> properties = rest.properties(keys);
        properties.putAll(Map.of("token.provider", "dlf", "dlf.region", "cn-hangzhou"));
        try (CatalogFile file = CatalogFile.open(properties)) {
            file.catalog().createDatabase("signé 1");
            file.catalog().dropDatabase("signé 1", true);
        }

        List<Request> requests = proxy.takeRequests().stream().filter(request -> request.line().contains("/v1/")).toList();
        assertThat(requests).extracting(request -> request.line().split(" ")[0]).contains("GET", "POST", "DELETE");
        for (Request request : requests) {
            String[] parts = request.line().split("[ ?]");
            Map<String, String> query = parts.length < 3
                    ? Map.of()
                    : Maps.transformValues(Splitter.on('&').withKeyValueSeparator('=').split(parts[2]), value -> URLDecoder.decode(value, UTF_8));
            String body = new String(request.body(), UTF_8);
            // Paimon says which headers there must be; only the time and the nonce are taken from the request
            Map<String, String> headers = new HashMap<>(signer.signHeaders(body, Instant.now(), "session", request.headers().get("host")));
            headers.replaceAll((name, value) -> name.matches("Date|x-dlf-date|.*-nonce") ? request.headers().get(name.toLowerCase(ENGLISH)) : value);
            headers.forEach((name, value) -> assertThat(request.headers()).containsEntry(name.toLowerCase(ENGLISH), value));
            assertThat(request.headers().get("authorization"))
                    .isEqualTo(signer.authorization(
                            new RESTAuthParameter(parts[1], query, parts[0], body),
                            new DLFToken("id", "secret", "session", null),
                            request.headers().get("host"),
                            headers));
        }
    }
}
