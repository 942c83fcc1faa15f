package dev.tidemark.conformance.deployment;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.io.Closer;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.tidemark.conformance.PaimonWarehouse;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

/**
 * The archives alone, unpacked in an empty folder. Here the plugin has only its own jars, so one that is missing shows.
 */
@Tag("interop")
@TestInstance(PER_CLASS)
final class TestArchives
{
    private final Closer closer = Closer.create();
    private Path folder;
    private Path home;
    private Path catalogFile;
    private S3Server s3;
    private Neighbour hdfs;
    private Neighbour hive;
    private RestServer rest;
    private Jdbc sql;

    @BeforeAll
    void start(@TempDir Path temporary)
            throws Exception
    {
        folder = temporary;
        home = Files.createDirectory(folder.resolve("an installation"));
        run("tar", "--strip-components=1", "-xzf", archive("tidemark-[0-9]*.tar.gz").toString(), "-C", home.toString());
        MoreFiles.deleteRecursively(home.resolve("plugins/paimon"), RecursiveDeleteOption.ALLOW_INSECURE);
        for (String zip : List.of("tidemark-plugin-*.zip", "tidemark-hdfs-*.zip")) {
            run(Processes.JAVA.replaceFirst("java$", "jar"), "--extract", "--file", archive(zip).toString(), "--dir", home.resolve("plugins").toString());
        }

        s3 = closer.register(new S3Server(folder));
        hdfs = closer.register(new Neighbour("Hdfs", folder, folder.resolve("hdfs").toString()));
        hive = closer.register(new Neighbour("Hive", folder, folder.toString()));
        rest = closer.register(new RestServer(folder.resolve("rest")));
        FaultyProxy gcs = closer.register(new FaultyProxy(s3.port()));
        // One answer serves for a token and for a listing
        gcs.handleWith(_ -> FaultyProxy.reply(200, "{\"access_token\": \"token\", \"expires_in\": 3600, \"prefixes\": [\"warehouse/plant.db/\"]}"));

        catalogFile = Files.write(folder.resolve("hdfs.properties"), List.of("connector.name=paimon", "warehouse=" + hdfs.address() + "/warehouse"));
        addCatalog(
                "s3",
                "warehouse=s3://lake/warehouse",
                "s3.endpoint=http://127.0.0.1:" + s3.port(),
                "s3.path.style.access=true",
                "s3.access-key=" + S3Server.ACCESS_KEY,
                "s3.secret-key=" + S3Server.SECRET_KEY,
                "fs.cache.enabled=true",
                "fs.cache.max-sizes=64MB",
                "fs.cache.directories=" + Files.createDirectory(folder.resolve("cache")));
        addCatalog("hms", "metastore=hive", "uri=" + hive.address(), "warehouse=file://" + folder.resolve("warehouse"), "lock.enabled=true");
        addCatalog("rest", rest.properties("fs.local.enabled=true").entrySet().stream().map(Object::toString).toArray(String[]::new));
        addCatalog(
                "gcs",
                "warehouse=gs://lake/warehouse",
                "gcs.json-key-file-path=" + serviceAccount(gcs.uri()),
                "gcs.project-id=plant",
                "gcs.endpoint=" + gcs.uri());
        addCatalog("azure", "warehouse=abfss://lake@plant.dfs.core.windows.net/warehouse", "azure.auth-type=ACCESS_KEY", "azure.access-key=a2V5");

        sql = new Jdbc(Processes.freePort());
        Path log = folder.resolve("serve.log");
        Process server = Processes.start(launcher("serve", "--catalog", catalogFile.toString(), "--port", String.valueOf(sql.port()))
                .redirectErrorStream(true)
                .redirectOutput(log.toFile()));
        closer.register(() -> Processes.kill(server));
        Processes.awaitLine(server, log, "JDBC URL");
    }

    @AfterAll
    void stop()
            throws IOException
    {
        closer.close();
    }

    @Test
    void testPluginHoldsNeitherHadoopNorPaimon()
            throws IOException
    {
        try (ZipFile zip = new ZipFile(archive("tidemark-plugin-*.zip").toFile())) {
            assertThat(zip.stream().map(ZipEntry::getName)).isNotEmpty().noneMatch(name -> name.matches(".*(hadoop|apache.paimon|grpc-xds|native-quic).*"));
        }
    }

    @Test
    void testEachCatalog()
            throws Exception
    {
        for (String catalog : List.of("paimon", "s3", "hms", "rest")) {
            sql.run("CREATE SCHEMA %s.each".formatted(catalog));
            sql.run("CREATE TABLE %s.each.parts WITH (primary_key = ARRAY['id']) AS SELECT * FROM (VALUES (1, 'nut'), (2, 'cog')) t(id, name)"
                    .formatted(catalog));
            sql.run("UPDATE %s.each.parts SET name = 'pin' WHERE id = 2".formatted(catalog));
            assertThat(sql.run("TABLE %s.each.parts".formatted(catalog))).as(catalog).containsExactlyInAnyOrder(row(1, "nut"), row(2, "pin"));
            sql.run("DROP SCHEMA %s.each CASCADE".formatted(catalog));
        }
        assertThat(sql.run("SHOW SCHEMAS FROM gcs")).contains(row("plant"));
    }

    @Test
    void testCommandsAndFlinkShareTableOnHdfs()
            throws Exception
    {
        Path events = Files.write(folder.resolve("events.json"), List.of("{\"id\": 1, \"name\": \"nut\"}", "{\"id\": 2, \"name\": \"cog\"}"));
        run(launcher(
                "ingest",
                "--catalog",
                catalogFile.toString(),
                "--format",
                "json",
                "--table",
                "plant.loaded",
                "--evolve",
                "--primary-key",
                "id",
                "--option",
                "bucket=1",
                events.toString()));
        sql.run("ALTER TABLE plant.loaded RENAME TO plant.parts");

        try (Neighbour flink = new Neighbour("Flink", folder)) {
            flink.run("CREATE CATALOG lake WITH ('type' = 'paimon', 'warehouse' = '%s/warehouse')", hdfs.address());
            assertThat(flink.run("TAKE 2 SELECT * FROM lake.plant.parts")).containsExactlyInAnyOrder("+I[1, nut]", "+I[2, cog]");
            flink.run("INSERT INTO lake.plant.parts VALUES (2, 'pin')");
            flink.run("AWAIT");
        }
        assertThat(sql.run("TABLE plant.parts")).containsExactlyInAnyOrder(row(1, "nut"), row(2, "pin"));
    }

    @Test
    void testRacingCommitsOnHdfs()
            throws Exception
    {
        sql.run("CREATE SCHEMA race");
        sql.run("CREATE TABLE race.numbers (n integer)");
        try (ExecutorService executor = Executors.newCachedThreadPool()) {
            for (Future<?> insert : IntStream.rangeClosed(1, 6)
                    .mapToObj(n -> executor.submit(() -> sql.run("INSERT INTO race.numbers VALUES " + n)))
                    .toList()) {
                insert.get();
            }
        }
        assertThat(sql.run("SELECT count(*), sum(n) FROM race.numbers")).containsExactly(row(6, 21));
    }

    @Test
    void testHistoryArchiveOnHdfs()
            throws Exception
    {
        sql.run("CREATE SCHEMA past");
        ArchiveScenario scenario = new ArchiveScenario(sql::run).write("past.recorded");
        sql.run("ALTER TABLE past.recorded RENAME TO past.renamed");
        scenario.check("past.renamed");
    }

    @Test
    void testExampleProgram()
            throws Exception
    {
        new PaimonWarehouse(folder.resolve("local")).create("parts", "id INT, name STRING", "primary-key=id", "bucket=1").commit(insert(1, "nut"))
                .commit(insert(1, "bolt"));
        Path file = Files.writeString(folder.resolve("local.properties"), "warehouse=" + folder.resolve("local"));
        assertThat(
                run(
                        Processes.JAVA,
                        "--add-modules=jdk.incubator.vector",
                        "-cp",
                        "%s/cli/*:%s/plugins/paimon/*:%s/plugins/paimon/hdfs/*".formatted(home, home, home),
                        home + "/examples/PrintTable.java",
                        file.toString(),
                        "test",
                        "parts"))
                .isEqualTo("[1, bolt]\n");
    }

    @Test
    void testDemo()
            throws Exception
    {
        Path file = Files.write(folder.resolve("demo.properties"), Files.readAllLines(home.resolve("etc/catalog/s3.properties")).stream()
                .filter(line -> !line.startsWith("fs.cache."))
                .toList());
        // Its server starts every catalog of the installation, and two servers cannot share one file cache
        Path second = Files.createDirectory(folder.resolve("second"));
        run("tar", "--strip-components=1", "-xzf", archive("tidemark-[0-9]*.tar.gz").toString(), "-C", second.toString());
        assertThat(run(second.resolve("bin/tidemark").toString(), "demo", "--catalog", file.toString(), "--exit")).contains("stopped");
        assertThat(run(launcher("inspect", "--catalog", file.toString(), "--table", "plant.order_state"))).contains("Table plant.order_state", "-early");
        assertThat(run(launcher("tail", "--catalog", file.toString(), "--table", "plant.order_state", "--limit", "1"))).startsWith("{\"kind\":\"+I\"");
        assertThat(run(launcher("sql", "--port", String.valueOf(sql.port()), "SHOW TABLES FROM s3.plant"))).contains("order_state");
    }

    private Path serviceAccount(String server)
            throws Exception
    {
        String key = Base64.getEncoder().encodeToString(KeyPairGenerator.getInstance("RSA").generateKeyPair().getPrivate().getEncoded());
        return Files.writeString(folder.resolve("gcs-key.json"),
                """
                {"type": "service_account", "client_id": "1", "client_email": "reader@example.com", "private_key_id": "1", "token_uri": "%s/token",
                 "private_key": "-----BEGIN PRIVATE KEY-----\\n%s\\n-----END PRIVATE KEY-----\\n"}
                """.formatted(server, key));
    }

    private void addCatalog(String name, String... properties)
            throws IOException
    {
        Files.write(home.resolve("etc/catalog/%s.properties".formatted(name)), Lists.asList("connector.name=paimon", properties));
    }

    private ProcessBuilder launcher(String... arguments)
    {
        return new ProcessBuilder(Lists.asList(home.resolve("bin/tidemark").toString(), arguments)).directory(folder.toFile());
    }

    private String run(String... command)
            throws Exception
    {
        return run(new ProcessBuilder(command));
    }

    private String run(ProcessBuilder command)
            throws Exception
    {
        Path errors = Files.createTempFile(folder, "errors", ".log");
        Process process = Processes.start(command.redirectError(errors.toFile()));
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(() -> command.command() + " " + contentOf(errors.toFile())).isZero();
        return output;
    }

    static Path archive(String pattern)
            throws IOException
    {
        try (DirectoryStream<Path> archives = Files.newDirectoryStream(Processes.ROOT.resolve("distribution/target"), pattern)) {
            return Iterables.getOnlyElement(archives);
        }
    }
}
