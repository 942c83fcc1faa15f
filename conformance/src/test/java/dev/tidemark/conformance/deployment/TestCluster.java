package dev.tidemark.conformance.deployment;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Splitter;
import dev.tidemark.cli.Tidemark;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.kafka.LocalKafka;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.yaml.snakeyaml.Yaml;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

import static dev.tidemark.testing.Change.row;
import static java.lang.Math.toIntExact;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

/**
 * The configuration that the compose file mounts, as a coordinator and two workers in processes of their own, on S3.
 */
@Tag("interop")
@TestInstance(PER_CLASS)
final class TestCluster
{
    private static final Path HOME = Path.of(System.getProperty("tidemark.home"));
    private static final Path ETC = Processes.ROOT.resolve("etc");
    private static final long KEYS = 40_000;

    private final List<Process> processes = new ArrayList<>();
    private Path folder;
    private S3Server s3;
    // Only the second worker goes through it, so that it can be killed in the middle of its work
    private FaultyProxy proxy;
    private Process secondWorker;
    private PaimonWarehouse paimon;
    private Jdbc sql;
    private Jdbc retrying;

    @BeforeAll
    void start(@TempDir Path temporary)
            throws Exception
    {
        folder = temporary;
        s3 = new S3Server(folder);
        proxy = new FaultyProxy(s3.port());
        paimon = new PaimonWarehouse(s3.bucket().resolve("warehouse"));
        installPlugins();

        sql = new Jdbc(Processes.freePort());
        retrying = new Jdbc(sql.port(), "&sessionProperties=retry_policy:TASK;fault_tolerant_execution_max_task_split_count:1");
        startNode("coordinator", sql.port(), "http://127.0.0.1:" + s3.port());
        startNode("worker", Processes.freePort(), "http://127.0.0.1:" + s3.port());
        startSecondWorker();

        sql.run("CREATE SCHEMA test");
        sql.run(
                ("CREATE TABLE test.source WITH (primary_key = ARRAY['id'], bucket = '8') AS SELECT sequential_number AS id, BIGINT '1' AS amount "
                        + "FROM TABLE(sequence(1, %s))")
                        .formatted(KEYS));
        sql.run("UPDATE test.source SET amount = 3 WHERE id % 2 = 0");
    }

    @AfterAll
    void stop()
            throws IOException
    {
        processes.forEach(Processes::kill);
        proxy.close();
        s3.close();
    }

    @Test
    void testReadsAndWrites()
            throws Exception
    {
        startSecondWorker();
        proxy.takeRequests();
        sql.run("CREATE TABLE test.merged WITH (primary_key = ARRAY['id'], bucket = '4') AS SELECT * FROM test.source WHERE id <= 100");
        sql.run(
                """
                MERGE INTO test.merged t USING (SELECT * FROM test.source WHERE id BETWEEN 51 AND 150) s ON t.id = s.id
                WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (s.id, 0)
                """);
        assertThat(sql.run("SELECT count(*), sum(amount) FROM test.merged")).containsExactly(row(100, 100));
        assertThat(paimon.table("merged").rows()).containsExactlyInAnyOrderElementsOf(sql.run("TABLE test.merged"));
        assertThat(proxy.takeRequests()).anyMatch(request -> request.line().startsWith("GET")).anyMatch(request -> request.line().startsWith("PUT"));
    }

    @Test
    void testWorkerKilledInQuery()
            throws Exception
    {
        killSecondWorkerAfter("GET .*/source/bucket-.*");
        assertThat(retrying.run("SELECT count(*), sum(amount), sum(id) FROM test.source")).containsExactly(row(KEYS, 2 * KEYS, KEYS * (KEYS + 1) / 2));
        assertThat(secondWorker.isAlive()).isFalse();
    }

    @Test
    void testWorkerKilledInInsert()
            throws Exception
    {
        // A row that was written twice would show in its sum
        paimon.create("totals", "id BIGINT, amount BIGINT", "primary-key=id", "bucket=8", "merge-engine=aggregation", "fields.amount.aggregate-function=sum");
        killSecondWorkerAfter("PUT .*/totals/bucket-.*");
        retrying.run("INSERT INTO test.totals SELECT * FROM test.source");
        assertThat(secondWorker.isAlive()).isFalse();
        assertThat(Set.copyOf(paimon.table("totals").rows())).isEqualTo(Set.copyOf(paimon.table("source").rows())).hasSize(toIntExact(KEYS));
    }

    @Test
    void testIngestOfTheComposeFile()
            throws Exception
    {
        JsonNode compose = new ObjectMapper().valueToTree(new Yaml().load(Files.readString(Processes.ROOT.resolve("docker/compose.yaml"))));
        try (LocalKafka kafka = new LocalKafka(folder.resolve("kafka")); KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of())) {
            kafka.createTopic("orders", 1);
            for (String order : List.of("{\"id\": 1, \"state\": \"open\"}", "{\"id\": 1, \"state\": \"done\"}", "{\"id\": 2, \"state\": \"open\"}")) {
                producer.send(new ProducerRecord<>("orders", order.getBytes(UTF_8))).get();
            }

            List<String> command = new ArrayList<>(
                    List.of(Processes.JAVA, "--add-modules=jdk.incubator.vector", "-cp", HOME.resolve("cli") + "/*", Tidemark.class.getName()));
            compose.at("/services/ingest/command").valueStream().skip(1)
                    .forEach(word -> command.add(word.asText().replace("/opt/tidemark", Processes.ROOT.toString()).replace("kafka:9092", kafka.address())));
            command.add("--until-end");
            Path log = folder.resolve("ingest.log");
            assertThat(start(new ProcessBuilder(command), "http://127.0.0.1:" + s3.port(), log).waitFor()).as(() -> contentOf(log.toFile())).isZero();
        }
        assertThat(sql.run("SELECT id, state FROM plant.orders")).containsExactlyInAnyOrder(row(1, "done"), row(2, "open"));
    }

    private void killSecondWorkerAfter(String request)
            throws Exception
    {
        startSecondWorker();
        proxy.fail(1, request, last -> {
            proxy.forward(last);
            Processes.kill(secondWorker);
            return FaultyProxy.NO_REPLY;
        });
    }

    private void startSecondWorker()
            throws Exception
    {
        if (secondWorker != null && secondWorker.isAlive()) {
            return;
        }
        int port = Processes.freePort();
        secondWorker = startNode("worker", port, proxy.uri());
        Processes.await("two workers", () -> sql.run(
                        "SELECT count(*), count_if(http_uri LIKE '%%:%s') FROM system.runtime.nodes WHERE NOT coordinator AND state = 'active'".formatted(port))
                .equals(List.of(row(2, 1))));
    }

    private Process startNode(String role, int port, String s3Endpoint)
            throws Exception
    {
        Path log = folder.resolve("%s-%s.log".formatted(role, port));
        ProcessBuilder builder = new ProcessBuilder(
                Processes.JAVA,
                "@" + ETC.resolve("jvm.config"),
                "-Xmx2g",
                "-XX:TieredStopAtLevel=1",
                "-Dconfig=" + ETC.resolve("cluster/" + role + ".properties"),
                "-Dcatalog.config-dir=" + ETC.resolve("cluster/catalog"),
                "-Dplugin.dir=" + folder.resolve("plugins"),
                "-Dnode.bind-ip=127.0.0.1",
                "-Dnode.internal-address=127.0.0.1",
                "-Dhttp-server.http.port=" + port,
                "-Dhttp-server.log.enabled=false",
                "-Dquery.remote-task.max-error-duration=20s",
                "-Dfault-tolerant-execution-task-memory=100MB",
                "-cp",
                HOME.resolve("server") + "/*",
                "dev.tidemark.server.TrinoLauncher");
        Process node = start(builder, s3Endpoint, log);
        Processes.awaitLine(node, log, "SERVER STARTED");
        assertThat(Files.readString(log)).doesNotContain(S3Server.SECRET_KEY);
        return node;
    }

    private Process start(ProcessBuilder builder, String s3Endpoint, Path log)
            throws IOException
    {
        builder.environment().putAll(Map.of(
                "TIDEMARK_COORDINATOR", "http://127.0.0.1:" + sql.port(),
                "TIDEMARK_S3_ENDPOINT", s3Endpoint,
                "TIDEMARK_S3_ACCESS_KEY", S3Server.ACCESS_KEY,
                "TIDEMARK_S3_SECRET_KEY", S3Server.SECRET_KEY));
        Process process = Processes.start(builder.directory(folder.toFile()).redirectErrorStream(true).redirectOutput(log.toFile()));
        processes.add(process);
        return process;
    }

    // Task retries need an exchange manager, which Trino does not publish as an archive
    private void installPlugins()
            throws IOException
    {
        Path exchange = Files.createDirectories(folder.resolve("plugins/exchange"));
        Files.createSymbolicLink(exchange.resolveSibling("paimon"), HOME.resolve("plugins/paimon"));
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().put(Attributes.Name.CLASS_PATH, Splitter.on(File.pathSeparator).splitToStream(System.getProperty("java.class.path"))
                .filter(entry -> entry.endsWith(".jar") && !Path.of(entry).getFileName().toString().matches("tidemark.*|paimon.*|hadoop.*"))
                .map(entry -> Path.of(entry).toUri().toString())
                .collect(joining(" ")));
        try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(exchange.resolve("exchange.jar")), manifest)) {
            jar.putNextEntry(new JarEntry("META-INF/services/io.trino.spi.Plugin"));
            jar.write("io.trino.plugin.exchange.filesystem.FileSystemExchangePlugin".getBytes(UTF_8));
        }
        Files.write(
                Files.createDirectories(folder.resolve("etc")).resolve("exchange-manager.properties"),
                List.of("exchange-manager.name=filesystem", "exchange.base-directories=" + Files.createDirectories(folder.resolve("exchange"))));
    }
}
