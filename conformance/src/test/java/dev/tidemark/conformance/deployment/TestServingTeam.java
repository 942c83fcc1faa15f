package dev.tidemark.conformance.deployment;

import com.google.common.collect.Lists;
import dev.tidemark.conformance.PaimonWarehouse;
import org.apache.commons.csv.CSVFormat;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.io.StringReader;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

/**
 * The real {@code serve} on loopback, with TLS, passwords, access rules and a second plugin.
 * The user {@code guest} owns the schema {@code open}, may call every function and procedure, and may do nothing with the table {@code test.pay}.
 */
@Tag("interop")
@TestInstance(PER_CLASS)
final class TestServingTeam
{
    private static final Path HOME = Path.of(System.getProperty("tidemark.home"));
    private static final String SECRET = "forbidden-row";
    private static final String RULES =
            """
            {
                "tables": [
                    {"user": "guest", "schema": "test", "table": "pay|pay_totals", "privileges": []},
                    {"user": "guest", "schema": "test", "privileges": ["SELECT"]},
                    {"privileges": ["SELECT", "INSERT", "UPDATE", "DELETE", "OWNERSHIP", "GRANT_SELECT"]}
                ],
                "functions": [{"privileges": ["EXECUTE", "GRANT_EXECUTE"]}],
                "procedures": [{"privileges": ["EXECUTE"]}],
                "queries": [{"allow": ["execute"]}]
            }
            """;

    private Path folder;
    private int port;
    private Process server;
    private Jdbc admin;
    private Jdbc guest;

    @BeforeAll
    void start(@TempDir Path temporary)
            throws Exception
    {
        folder = Files.createDirectory(temporary.resolve("a team, é"));
        Terminal shell = new Terminal(folder, Map.of());
        String script =
                """
                openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key -out ../certificate
                cat key ../certificate >tls.pem
                cp -rL "$0" etc
                echo connector.name=memory >etc/catalog/memory.properties
                """;
        shell.run("bash", "-ec", script, Processes.ROOT + "/etc").succeeded();
        for (String user : List.of("admin", "guest")) {
            tidemark(user + "-pässword", "add-user", "--password-file", "users", user).succeeded();
        }
        Files.writeString(folder.resolve("rules.json"), RULES);
        Path lake = temporary.resolve("lake");
        new PaimonWarehouse(lake).create("parts", "id INT, name STRING", "primary-key=id", "bucket=1").commit(insert(1, "nut"));

        port = Processes.freePort();
        server = Processes.start(shell.builder(command(
                        "serve",
                        "--warehouse=" + lake,
                        "--etc=etc",
                        "--listen=127.0.0.1",
                        "--port=" + port,
                        "--tls=tls.pem",
                        "--password-file=users",
                        "--access-rules=rules.json",
                        "--plugins=" + packageMemoryPlugin(temporary.resolve("plugins"))))
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("serve.log").toFile()));
        Processes.awaitLine(server, folder.resolve("serve.log"), "JDBC URL");
        admin = login("admin", "admin-pässword");
        guest = login("guest", "guest-pässword");
    }

    @AfterAll
    void stop()
    {
        Processes.kill(server);
        assertThat(folder.resolve("serve.log")).content(UTF_8).doesNotContain("pässword").doesNotContain("WARNING");
    }

    @Test
    void testLogins()
            throws Exception
    {
        assertThat(admin.run("SELECT current_user, name FROM test.parts")).containsExactly(row("admin", "nut"));
        for (Jdbc stranger : List.of(login("admin", "guest-pässword"), login("nobody", "admin-pässword"), new Jdbc(port, "admin", trust()))) {
            assertThatThrownBy(() -> stranger.run("VALUES 1")).hasMessageContaining("Authentication failed");
        }
        assertThatThrownBy(() -> new Jdbc(port, "guest", guest.parameters() + "&sessionUser=admin").run("VALUES 1")).hasMessageContaining("cannot impersonate");

        int plainPort = URI.create((String) admin.run("SELECT http_uri FROM system.runtime.nodes").getFirst().getFirst()).getPort();
        assertThatThrownBy(() -> new Jdbc(plainPort, "admin", "").run("VALUES 1")).hasMessageContaining("Authentication over HTTP is not enabled");

        for (String path : List.of("/ui/api/query", "/v1/query", "/metrics")) {
            Terminal.Result reply = new Terminal(folder, Map.of())
                    .run("curl", "-so", "/dev/null", "-w", "%{http_code}", "--cacert", "../certificate", "https://127.0.0.1:" + port + path);
            assertThat(reply.succeeded()).as(path).isEqualTo("401");
        }

        assertThat(sql("wrong", "VALUES 1").failed()).contains("does not know the user 'admin' with that password").doesNotContain("wrong");
        assertThat(sql("", "VALUES 1").failed()).contains("wants a password", "--password");
        assertThat(sql("", "--password", "VALUES 1").failed()).contains("no terminal", "TIDEMARK_PASSWORD");
        assertThat(tidemark("x", "sql", "--server=https://127.0.0.1:" + port, "VALUES 1").failed()).contains("is not trusted", "--certificate");
        assertThat(tidemark("x", "sql", "--port=" + port, "VALUES 1").failed()).contains("does not answer plain HTTP");
    }

    @Test
    void testUserAddedWhileServing()
            throws Exception
    {
        tidemark("late", "add-user", "--password-file", "users", "newcomer").succeeded();
        // The server reads the file again when its copy is two seconds old
        Thread.sleep(2_100);
        assertThat(login("newcomer", "late").run("VALUES current_user")).containsExactly(row("newcomer"));
    }

    @Test
    void testSecondPluginJoins()
            throws SQLException
    {
        admin.run("CREATE TABLE memory.default.stock AS SELECT 1 AS id, 40 AS units");
        assertThat(admin.run("SELECT name, units FROM test.parts JOIN memory.default.stock USING (id)")).containsExactly(row("nut", 40));
    }

    @Test
    void testForbiddenTableIsOutOfReach()
            throws SQLException
    {
        admin.run("CREATE SCHEMA open");
        admin.run("CREATE TABLE test.pay (id integer, note varchar) WITH (primary_key = ARRAY['id'], bucket = '1', history_retention = '1 d')");
        admin.run("INSERT INTO test.pay VALUES (1, '%s')".formatted(SECRET));
        admin.run("INSERT INTO test.pay VALUES (2, '%s')".formatted(SECRET));
        admin.run("ALTER TABLE test.pay EXECUTE archive_history");
        admin.run("CREATE VIEW test.pay_as_reader SECURITY INVOKER AS SELECT * FROM test.pay");
        admin.run("CREATE MATERIALIZED VIEW test.pay_totals AS SELECT * FROM test.pay");
        admin.run("REFRESH MATERIALIZED VIEW test.pay_totals");
        guest.run("CREATE TABLE open.own (id integer, note varchar)");
        String file = (String) admin.run("SELECT min(\"$path\") FROM test.pay").getFirst().getFirst();
        String bucket = file.substring(0, file.lastIndexOf('/'));
        String location = bucket.substring(0, bucket.lastIndexOf('/'));

        List<String> relations = new ArrayList<>(List.of("test.pay", "test.\"PAY\"", "test.pay FOR VERSION AS OF 1", "test.pay_as_reader", "test.pay_totals"));
        Stream.of("files", "partitions", "manifests", "statistics", "audit_log", "binlog", "versions", "changes", "by_minute", "health", "branch_main$files")
                .forEach(suffix -> relations.add("test.\"pay$%s\"".formatted(suffix)));
        Stream.of("table_changes('test', 'pay', 'delta', '0,2')", "table_diff('test', 'pay', '1', '2')", "table_versions('test', 'pay')")
                .forEach(call -> relations.add("TABLE(system.%s)".formatted(call)));
        for (String relation : relations) {
            admin.run("SELECT * FROM %s LIMIT 1".formatted(relation));
            assertDenied(relation, () -> guest.run("SELECT * FROM " + relation));
            assertDenied(relation, () -> guest.run("CREATE TABLE open.copy AS SELECT 1 AS one FROM " + relation));
            assertDenied(relation, () -> {
                guest.run("CREATE OR REPLACE VIEW open.spy AS SELECT 1 AS one FROM " + relation);
                guest.run("TABLE open.spy");
            });
            assertThat(catchThrowable(() -> {
                guest.run("CREATE OR REPLACE MATERIALIZED VIEW open.stored AS SELECT 1 AS one FROM " + relation);
                admin.run("REFRESH MATERIALIZED VIEW open.stored");
            })).as(relation).hasMessageFindingMatch("Access Denied|only its owner guest can");
        }
        assertDenied("statistics", () -> guest.run("SHOW STATS FOR test.pay"));
        assertDenied("a refresh", () -> guest.run("REFRESH MATERIALIZED VIEW open.stored"));

        for (String statement : List.of(
                "TABLE test.\"pay$ro\"",
                "SHOW BRANCHES IN TABLE test.pay",
                "TABLE test.\"pay$branch_main\"",
                "TABLE test.\"pay_totals$changes\"",
                "TABLE test.\"pay_totals$files\"",
                "SELECT * FROM TABLE(system.table_versions('test', 'pay_totals'))",
                "ALTER TABLE test.pay RENAME TO open.pay",
                "ALTER TABLE test.pay EXECUTE create_tag('mine')",
                "CALL system.unregister_table('test', 'pay')",
                "CALL system.register_table('open', 'alias', '%s')".formatted(location),
                "CALL system.register_table('open', 'alias', '%s/../pay/')".formatted(location),
                "CALL system.register_table('open', 'alias', '%s/history')".formatted(location),
                "CREATE TABLE open.alias (id integer, note varchar) WITH (location = '%s')".formatted(location),
                "ALTER TABLE open.own EXECUTE add_files(location => '%s', format => 'PARQUET')".formatted(bucket),
                "ALTER TABLE open.own EXECUTE add_files(location => '%s', format => 'PARQUET')".formatted(file))) {
            assertThat(catchThrowable(() -> guest.run(statement))).as(statement).isInstanceOf(SQLException.class).hasMessageNotContaining(SECRET)
                    .hasMessageNotContaining("-procedure.enabled").hasMessageNotContaining("not registered");
        }
        assertThat(guest.run("SHOW TABLES FROM open")).containsExactlyInAnyOrder(row("own"), row("spy"), row("stored"));
        assertThat(guest.run("TABLE open.own")).isEmpty();
        assertThat(guest.run("SELECT query FROM system.runtime.queries").toString()).doesNotContain(SECRET);
    }

    @Test
    void testBranchesBelongToOwners()
            throws SQLException
    {
        admin.run("CREATE BRANCH trial IN TABLE test.parts");
        assertThat(guest.run("SHOW BRANCHES IN TABLE test.parts")).contains(row("trial"));
        for (String statement : List.of(
                "CREATE BRANCH mine IN TABLE test.parts",
                "ALTER BRANCH main IN TABLE test.parts FAST FORWARD TO trial",
                "DROP BRANCH trial IN TABLE test.parts")) {
            assertDenied(statement, () -> guest.run(statement));
        }
        admin.run("DROP BRANCH trial IN TABLE test.parts");
    }

    @Test
    void testScriptAndPins()
            throws Exception
    {
        String script = "CREATE TABLE pinned (name varchar);\r\n-- é;\r\nINSERT INTO pinned VALUES 'é';\r\nTABLE pinned";
        Files.writeString(folder.resolve("script.sql"), script, UTF_16);
        assertThat(asAdmin("--schema=test", "--file=script.sql", "--format=csv")).isEqualTo("\"name\"\n\"é\"\n");
        Instant then = Instant.now();
        admin.run("ALTER TABLE test.pinned EXECUTE create_tag('a;b:c')");
        admin.run("INSERT INTO test.pinned VALUES 'later'");

        for (String pin : List.of("--as-of=" + then, "--session=paimon.as_of_tag=a;b:c")) {
            assertThat(asAdmin(pin, "--format=json", "TABLE test.pinned")).isEqualTo("{\"name\":\"é\"}\n");
        }
        Files.writeString(folder.resolve("bad.sql"), "VALUES 1;\n\nVALUES 1;\nSELECT * FROM test.pinned\nFOR VERSION AS OF 99;");
        assertThat(sql("admin-pässword", "-f", "bad.sql").failed()).contains("bad.sql, in the statement that begins at line 4", "[PAIMON_VERSION_NOT_FOUND]");
        assertThat(sql("admin-pässword", "--as-of=", "TABLE test.pinned").failed()).contains("--as-of is empty");
        assertThat(sql("admin-pässword", "--as-of=14:00", "TABLE test.pinned").failed()).contains("ISO-8601");
    }

    @Test
    void testTextStaysText()
            throws Exception
    {
        String query = "SELECT t AS \"=name\", -1 AS n FROM UNNEST(ARRAY['=1+1', ' @a', '-2', U&'\\0009x', 'a\",\nb', '', NULL]) u(t)";
        assertThat(firstCells(asAdmin("--format=csv", query))).containsExactly("'=name", "'=1+1", "' @a", "'-2", "'\tx", "a\",\nb", "", "");
        assertThat(asAdmin("--format=raw_csv", query)).startsWith("\"=name\",\"n\"\n\"=1+1\",\"-1\"\n").endsWith("\"\",\"-1\"\n,\"-1\"\n");

        assertThat(asAdmin("--format=json",
                """
                SELECT 12345678901234567890.10 AS d, nan() AS f, X'01' AS b, NULL AS z, '"}' AS t, MAP(ARRAY[1], ARRAY[true]) AS m,
                    ARRAY[CAST(ROW(TIMESTAMP '2026-03-29 02:30:00.123456789 Asia/Tokyo') AS row(at timestamp(9) with time zone))] AS r,
                    ARRAY[CAST(1 AS variant)] AS v
                """))
                .isEqualTo(
                        """
                        {"d":12345678901234567890.10,"f":"NaN","b":"AQ==","z":null,"t":"\\"}","m":{"1":true},\
                        "r":[{"at":"2026-03-29 02:30:00.123456789 Asia/Tokyo"}],"v":["1"]}
                        """);
        assertThat(sql("admin-pässword", "--format=json", "SELECT 1 AS a, 2 AS a").failed()).contains("Two columns are named 'a'");
    }

    private static void assertDenied(String route, ThrowingCallable attempt)
    {
        assertThat(catchThrowable(attempt)).as(route).hasMessageContaining("Access Denied");
    }

    private static List<String> firstCells(String csv)
            throws IOException
    {
        return CSVFormat.RFC4180.parse(new StringReader(csv)).stream().map(record -> record.get(0)).toList();
    }

    private Jdbc login(String user, String password)
    {
        return new Jdbc(port, user, trust() + "&password=" + password.replace("ä", "%C3%A4"));
    }

    private String trust()
    {
        return "&SSL=true&SSLTrustStorePath=" + folder.resolveSibling("certificate");
    }

    private String asAdmin(String... arguments)
            throws Exception
    {
        return sql("admin-pässword", arguments).succeeded();
    }

    private Terminal.Result sql(String password, String... arguments)
            throws Exception
    {
        return tidemark(password, Stream.concat(Stream.of("sql", "--port=" + port, "--certificate=../certificate", "--user=admin"), Stream.of(arguments))
                .toArray(String[]::new));
    }

    private Terminal.Result tidemark(String password, String... arguments)
            throws Exception
    {
        return new Terminal(folder, Map.of("TIDEMARK_PASSWORD", password, "LC_ALL", "C.UTF-8")).run(command(arguments).toArray(String[]::new));
    }

    private static List<String> command(String... arguments)
    {
        List<String> command = Lists.newArrayList(
                Processes.JAVA,
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-Dtidemark.root=" + Processes.ROOT,
                "-Dtidemark.home=" + HOME,
                "-cp",
                HOME + "/cli/*",
                "dev.tidemark.cli.Tidemark");
        command.addAll(List.of(arguments));
        return command;
    }

    /**
     * Trino's memory connector, which is published as a bare jar. It finds its libraries among the server's.
     */
    private static Path packageMemoryPlugin(Path plugins)
            throws IOException
    {
        Path plugin = Files.createDirectories(plugins.resolve("memory"));
        Files.copy(Path.of("target/servers/trino-memory.jar"), plugin.resolve("trino-memory.jar"));
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        try (Stream<Path> libraries = Files.list(HOME.resolve("server"))) {
            manifest.getMainAttributes().put(Attributes.Name.CLASS_PATH, libraries.map(jar -> jar.toUri().toString()).collect(joining(" ")));
        }
        try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(plugin.resolve("services.jar")), manifest)) {
            jar.putNextEntry(new JarEntry("META-INF/services/io.trino.spi.Plugin"));
            jar.write("io.trino.plugin.memory.MemoryPlugin".getBytes(UTF_8));
        }
        return plugins;
    }
}
