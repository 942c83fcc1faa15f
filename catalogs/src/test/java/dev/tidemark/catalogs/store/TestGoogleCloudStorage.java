package dev.tidemark.catalogs.store;

import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.io.Storage;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.NumberTable;
import io.trino.spi.TrinoException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.time.Clock;
import java.util.List;
import java.util.function.Consumer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Trino's client of Google Cloud Storage, against a mock of the service.
 */
final class TestGoogleCloudStorage
{
    private static final String WAREHOUSE = "gs://lake/warehouse";
    private static final String FOLDER = "warehouse/plant.db/orders/";

    @AutoClose
    private final MockGcs gcs = new MockGcs();
    private final Storage storage = gcs.storage();

    TestGoogleCloudStorage()
            throws IOException
    {}

    @Test
    void testFileThatIsReplacedOrDeletedDuringItsRead()
    {
        NumberTable orders = new NumberTable(new Warehouse(storage, WAREHOUSE), Clock.systemUTC()).create("n");
        orders.write("1");

        gcs.before("GET /download/.*/LATEST.*", () -> gcs.put(FOLDER + "snapshot/LATEST", "1".getBytes(UTF_8)));
        assertThat(orders.rows()).containsExactly("1");
        assertThat(gcs.hasInterfered()).isTrue();

        gcs.before("GET /download/.*/snapshot-1.*", () -> gcs.objects.remove(FOLDER + "snapshot/snapshot-1"));
        assertThat(orders.table().snapshots().find(1)).isEmpty();

        gcs.put("consumer", new byte[1]);
        gcs.before("GET .*/consumer.*generation.*", () -> gcs.put("consumer", new byte[2]));
        assertThat(storage.exists("gs://lake/consumer")).isTrue();
        assertThat(storage.exists("gs://lake/absent")).isFalse();
    }

    @Test
    void testDataFileThatExpiresDuringItsReadIsMissing()
    {
        NumberTable orders = new NumberTable(new Warehouse(storage, WAREHOUSE), Clock.systemUTC()).create("n");
        orders.write("1");
        gcs.before("GET /download/.*/bucket-0/.*", () -> gcs.objects.keySet().removeIf(name -> name.contains("/bucket-0/")));
        assertThatThrownBy(orders::rows).hasMessageContaining(".parquet is missing");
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
    @Tag("long")
    void testHistoryArchive()
    {
        ArchiveRace.run(gcs, new Warehouse(storage, WAREHOUSE));
    }

    @Test
    void testRefusalNamesTheFile()
    {
        List<Consumer<String>> calls = List.of(storage::exists, storage::read, storage::delete, storage::listFiles);
        for (Consumer<String> call : calls) {
            gcs.once(".*", _ -> MockGcs.error(403));
            assertThatThrownBy(() -> call.accept("gs://lake/guarded"))
                    .isInstanceOf(TrinoException.class)
                    .hasMessageContainingAll("gs://lake/guarded", "Check the store's keys");
        }
    }

    @Test
    void testNameIsNoGlob()
    {
        gcs.put("warehouse/plant[1].db/orders/schema/schema-0", new byte[1]);
        Catalog catalog = new Warehouse(storage, WAREHOUSE).catalog();
        assertThat(catalog.listTables("plant[1]")).containsExactly(new TableName("plant[1]", "orders"));
        assertThatThrownBy(() -> catalog.dropDatabase("plant[1]", false)).hasMessageContaining("non-empty");
    }

    @Test
    void testUnusedFilesGoThoughBatchesAreRefused()
    {
        gcs.put("a", new byte[1]);
        gcs.put("b", new byte[1]);
        assertThat(storage.deleteUnused(List.of("gs://lake/a", "gs://lake/b"))).isEqualTo(2);
        assertThat(gcs.objects).isEmpty();
    }

    @Test
    void testDropWhoseBatchIsRefusedStillDrops()
    {
        gcs.put(FOLDER + "schema/schema-0", new byte[1]);
        gcs.put(FOLDER + "bucket-0/data.parquet", new byte[1]);
        new Warehouse(storage, WAREHOUSE).catalog().dropTable(NumberTable.NAME);
        assertThat(gcs.objects).isEmpty();
    }
}
