package dev.tidemark.conformance.release;

import com.google.common.io.MoreFiles;
import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.deployment.Processes;
import dev.tidemark.conformance.ingest.Commands;
import dev.tidemark.conformance.ingest.LocalMySql;
import dev.tidemark.conformance.kafka.LocalKafka;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

import static com.google.common.io.RecursiveDeleteOption.ALLOW_INSECURE;
import static dev.tidemark.conformance.release.Installation.TODAY;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Today's code resumes the loads of each release. The tables have no key, so that Paimon sees a record twice if it was loaded twice.
 */
@Tag("compatibility")
@ParameterizedClass
@MethodSource("dev.tidemark.conformance.release.Installation#releases")
final class TestReleasedLoads
{
    @Parameter
    private Installation release;
    @TempDir
    private Path folder;
    private PaimonWarehouse warehouse;

    @BeforeEach
    void createWarehouse()
    {
        warehouse = new PaimonWarehouse(folder.resolve("lake"));
    }

    @Test
    void testPositionInASnapshot()
            throws IOException
    {
        PaimonTable table = warehouse.create("events", "n BIGINT");
        release.run(ingest(table, "--name", "daily", file(1)));
        assertThat(table.load().snapshot(1).properties()).containsKey("tidemark.ingest.daily");
        MoreFiles.deleteRecursively(table.location().resolve("ingest"), ALLOW_INSECURE);

        TODAY.run(ingest(table, "--name", "daily", file(1), file(2)));
        assertThat(table.rows()).containsExactlyInAnyOrder(row(1), row(2));
    }

    @Test
    void testKafkaOffsetsAndLease()
            throws Exception
    {
        PaimonTable table = warehouse.create("events", "n BIGINT", "snapshot.num-retained.min=1", "snapshot.num-retained.max=1");
        try (LocalKafka kafka = new LocalKafka(folder.resolve("kafka")); KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of())) {
            kafka.createTopic("events", 2);
            send(producer, 1, 2);
            try (Child running = release.start(Map.of(), ingest(table, "--kafka", kafka.address(), "--topic", "events"))) {
                // Paimon's commits expire every snapshot of the load, which leaves its offsets in the lease's file alone
                Processes.await("the release's load", () -> table.rows().size() == 2 && table.load().consumerManager().listAllIds().isEmpty());
                table.commit(insert(-1));
                assertThat(table.load().snapshotManager().earliestSnapshotId()).isEqualTo(table.latestSnapshotId());

                TODAY.run(ingest(table, "--kafka", kafka.address(), "--topic", "events", "--until-end"));
                send(producer, 3, 4);
                assertThat(running.status()).isNotZero();
                assertThat(running.log()).contains("fenced");
            }
            TODAY.run(ingest(table, "--kafka", kafka.address(), "--topic", "events", "--until-end"));
        }
        assertThat(table.rows()).containsExactlyInAnyOrder(row(-1), row(1), row(2), row(3), row(4));
    }

    @Test
    void testMySqlCheckpoint()
            throws Exception
    {
        try (LocalMySql mysql = new LocalMySql(folder.resolve("mysql"))) {
            Object[] load = {
                    "ingest", "--warehouse", warehouse.root(), "--mysql", mysql.address(), "--database", "shop", "--schema", "copy", "--append",
                    "--until-end",
            };
            mysql.execute("CREATE TABLE audit (n INT)", "INSERT INTO audit VALUES (1), (2)");
            release.run(load);
            mysql.execute("INSERT INTO audit VALUES (3)");
            release.run(load);
            assertThat(warehouse.root().resolve("copy.db/_ingest")).isDirectoryRecursivelyContaining("glob:**/history-*");

            // Only the stored schema history can decode the first insert. A new copy would bring back the row that is deleted unlogged.
            mysql.execute("INSERT INTO audit VALUES (4)", "ALTER TABLE audit ADD COLUMN note TEXT", "INSERT INTO audit VALUES (5, 'late')");
            mysql.execute("SET sql_log_bin = 0", "DELETE FROM audit WHERE n = 1");
            TODAY.run(load);
        }
        assertThat(warehouse.table("copy.audit").rows()).containsExactlyInAnyOrder(row(1, null), row(2, null), row(3, null), row(4, null), row(5, "late"));
    }

    @Test
    void testLoadThatDiedOnHdfs()
            throws IOException
    {
        release.probe(LoadProbe.class, "die", warehouse.root(), file(1), file(2));
        Path database = warehouse.root().resolve(LoadProbe.DATABASE + ".db");
        assertThat(database).isDirectoryRecursivelyContaining("glob:**/.epoch-*.spare").isDirectoryRecursivelyContaining("glob:**/consumer-tidemark-ingest-*");

        TODAY.probe(LoadProbe.class, "resume", warehouse.root(), file(1), file(2), file(3));
        try (Stream<Path> tables = Files.list(database)) {
            assertThat(tables.map(table -> warehouse.table(LoadProbe.DATABASE + "." + table.getFileName()))).hasSizeGreaterThan(10).allSatisfy(table -> {
                assertThat(table.rows()).as(table.name()).containsExactlyInAnyOrder(row(1), row(2), row(3));
                assertThat(table.load().consumerManager().listAllIds()).as("consumers that hold back the expiry of %s", table.name()).isEmpty();
            });
        }
    }

    @Test
    void testConsumerOfTail()
    {
        PaimonTable table = warehouse.create("events", "n BIGINT").commit(insert(1));
        Object[] tail = {"tail", "--warehouse", warehouse.root(), "--table", "test.events", "--consumer", "alerts", "--until-end"};
        String first = release.run(tail);
        table.commit(insert(2));
        assertThat(first).contains("{\"n\":1}");
        assertThat(Commands.withoutTimes(TODAY.run(tail))).isEqualTo(Commands.withoutTimes(first).replace('1', '2'));
    }

    private Object[] ingest(PaimonTable table, Object... arguments)
    {
        return Stream.concat(Stream.of("ingest", "--warehouse", warehouse.root(), "--table", table.database() + "." + table.name()), Stream.of(arguments))
                .toArray();
    }

    private Path file(int number)
            throws IOException
    {
        return Files.writeString(folder.resolve(number + ".json"), event(number));
    }

    private static void send(KafkaProducer<byte[], byte[]> producer, int... numbers)
            throws Exception
    {
        for (int number : numbers) {
            producer.send(new ProducerRecord<>("events", number % 2, null, event(number).getBytes(UTF_8))).get();
        }
    }

    private static String event(int number)
    {
        return "{\"n\": %s}".formatted(number);
    }
}
