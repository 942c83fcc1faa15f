package dev.tidemark.conformance.deployment;

import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.catalog.FileSystemCatalog;
import dev.tidemark.format.io.Storage;
import dev.tidemark.ingest.load.TableLoad;
import dev.tidemark.reader.changes.Start;
import io.trino.spi.TrinoException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.LongStream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

/**
 * Trino's client of Google Cloud Storage, against a mock of the service.
 */
final class TestGoogleCloudStorage
{
    private static final String WAREHOUSE = "gs://lake/warehouse";
    private static final String FOLDER = "warehouse/plant.db/numbers/";

    @AutoClose
    private final MockGcs gcs = new MockGcs();
    private final Storage storage = gcs.storage();

    TestGoogleCloudStorage()
            throws IOException
    {}

    @Test
    void testFileThatIsReplacedOrDeletedDuringItsRead()
    {
        NumberStream stream = NumberStream.create(storage, WAREHOUSE, Map.of());
        stream.commit(1);

        gcs.before("GET /download/.*/LATEST.*", () -> gcs.put(FOLDER + "snapshot/LATEST", "1".getBytes(UTF_8)));
        assertThat(stream.numbers()).containsExactly(1L);
        assertThat(gcs.hasInterfered()).isTrue();

        gcs.before("GET /download/.*/snapshot-1.*", () -> gcs.objects.remove(FOLDER + "snapshot/snapshot-1"));
        assertThat(stream.table().snapshots().find(1)).isEmpty();

        gcs.put("consumer", new byte[1]);
        gcs.before("GET .*/consumer.*generation.*", () -> gcs.put("consumer", new byte[2]));
        assertThat(storage.exists("gs://lake/consumer")).isTrue();
        assertThat(storage.exists("gs://lake/absent")).isFalse();
    }

    @Test
    void testDataFileThatExpiresDuringItsReadIsMissing()
    {
        NumberStream stream = NumberStream.create(storage, WAREHOUSE, Map.of());
        stream.commit(1);
        gcs.before("GET /download/.*/bucket-0/.*", () -> gcs.objects.keySet().removeIf(name -> name.contains("/bucket-0/")));
        assertThatThrownBy(stream::numbers).hasMessageContaining(".parquet is missing");
    }

    @Test
    void testCreateWhoseReplyIsLostHasWon()
    {
        gcs.once("POST .*", request -> {
            gcs.answer(request);
            return MockGcs.error(503);
        });
        assertThat(storage.createIfAbsent("gs://lake/schema-1", new byte[] {1})).isTrue();
        assertThat(storage.createIfAbsent("gs://lake/schema-1", new byte[] {2})).isFalse();
    }

    @Test
    void testRefusalNamesTheFile()
    {
        List<Consumer<String>> calls = List.of(storage::exists, storage::read, storage::delete, storage::listFiles);
        for (Consumer<String> call : calls) {
            gcs.once(".*", _ -> MockGcs.error(403));
            assertThatThrownBy(() -> call.accept("gs://lake/guarded")).isInstanceOf(TrinoException.class).hasMessageContainingAll("gs://lake/guarded", "Check the store's keys");
        }
    }

    @Test
    void testNameIsNoGlob()
    {
        gcs.put("warehouse/plant[1].db/orders/schema/schema-0", new byte[1]);
        Catalog catalog = new FileSystemCatalog(storage, WAREHOUSE);
        assertThat(catalog.listTables("plant[1]")).containsExactly(new TableName("plant[1]", "orders"));
        assertThatThrownBy(() -> catalog.dropDatabase("plant[1]", false)).hasMessageContaining("non-empty");
    }

    @Test
    void testDropWhoseBatchIsRefusedStillDrops()
    {
        gcs.put(FOLDER + "schema/schema-0", new byte[1]);
        gcs.put(FOLDER + "bucket-0/data.parquet", new byte[1]);
        new FileSystemCatalog(storage, WAREHOUSE).dropTable(new TableName("plant", "numbers"));
        assertThat(gcs.objects).isEmpty();
    }

    @Test
    void testLoadAndTailWriteNoObjectTwiceInOneSecond()
    {
        NumberStream stream = NumberStream.create(storage, WAREHOUSE, Map.of("write-only", "true"));
        try (TableLoad load = stream.load(Optional.of("feed"))) {
            NumberStream.commit(load, 1);
            long lease = gcs.writesOf(FOLDER + "ingest/feed/epoch-1");
            NumberStream.commit(load, 2);
            assertThat(gcs.writesOf(FOLDER + "ingest/feed/epoch-1")).isEqualTo(lease + 1);
        }
        assertThat(stream.table().consumers().all()).isEmpty();
        assertThat(new String(storage.read("gs://lake/" + FOLDER + "ingest/feed/epoch-1"), UTF_8)).contains("after 2").doesNotContain("commitUnderWayAfter");

        LongStream.rangeClosed(3, 8).forEach(stream::commit);
        assertThat(stream.tail(new Start.AtSnapshot(1), Optional.of("reader"))).containsExactly(1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L);
        assertThat(stream.table().consumers().nextSnapshot("reader")).contains(9L);
        assertThat(gcs.writesOf(FOLDER + "consumer/consumer-reader")).isLessThan(8);
        assertThat(gcs.throttled()).isEmpty();
    }

    @Test
    @Tag("long")
    void testLoadThatIsKilledAtAnyWriteResumesAfterItsLastCommit()
    {
        NumberStream stream = NumberStream.create(storage, WAREHOUSE, Map.of("snapshot.num-retained.min", "1", "snapshot.num-retained.max", "1"));
        long next = 1;
        for (String step : List.of("epoch-", "consumer-", "snapshot-")) {
            TableLoad killed = stream.load(Optional.of("feed"));
            NumberStream.commit(killed, next++);
            // Commits of others move the table on, so that only the consumer keeps the load's last snapshot
            stream.commit(0);
            stream.commit(0);
            gcs.dieAfterWriteOf(step);
            long last = next;
            catchThrowable(() -> NumberStream.commit(killed, last));
            gcs.revive();
            stream.commit(0);

            boolean committed = stream.numbers().contains(last);
            assertThat(committed).isEqualTo(step.equals("snapshot-"));
            try (TableLoad resumed = stream.load(Optional.of("feed"))) {
                assertThat(resumed.committedPosition()).as(step).contains("after " + (committed ? last : last - 1));
            }
            next++;
        }
    }
}
