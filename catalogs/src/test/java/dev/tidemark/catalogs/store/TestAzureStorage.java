package dev.tidemark.catalogs.store;

import dev.tidemark.format.io.Storage;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.NumberTable;
import io.trino.spi.TrinoException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.time.Clock;
import java.util.List;
import java.util.function.Consumer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Trino's client of Azure Storage, against a mock of the service.
 */
final class TestAzureStorage
{
    private static final String CONTAINER = "abfss://lake@plant.dfs.invalid";

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void testRaceThatIsLostAfterTheClientHasLooked(boolean multipart)
            throws IOException
    {
        try (MockAzure azure = new MockAzure(multipart)) {
            Storage storage = azure.storage();
            azure.before("PUT .*/tag-noon.*", () -> azure.put("tag-noon", new byte[] {1}));
            assertThat(storage.createIfAbsent(CONTAINER + "/tag-noon", new byte[] {2})).isFalse();
            assertThat(storage.read(CONTAINER + "/tag-noon")).containsExactly(1);

            NumberTable orders = new NumberTable(new Warehouse(storage, CONTAINER + "/warehouse"), Clock.systemUTC()).create("n");
            azure.before("PUT .*/snapshot-1.*", () -> orders.write("1"));
            orders.write("2");
            assertThat(orders.rows()).containsExactly("1", "2");
        }
    }

    @Test
    void testRaceThatIsLostOverTheHint()
            throws IOException
    {
        try (MockAzure azure = new MockAzure(false)) {
            Storage storage = azure.storage();
            azure.once("PUT .*/LATEST.*", _ -> MockAzure.error(412, "ConditionNotMet"));
            assertThatThrownBy(() -> storage.overwrite(CONTAINER + "/LATEST", new byte[1]))
                    .isInstanceOf(TrinoException.class)
                    .hasMessageContainingAll("Cannot write " + CONTAINER + "/LATEST", "ConditionNotMet");
        }
    }

    @Test
    void testFileThatIsReplacedBetweenTwoBlocksOfItsRead()
            throws IOException
    {
        try (MockAzure azure = new MockAzure(false)) {
            Storage storage = azure.storage();
            azure.put("view", new byte[100_000]);
            azure.once("GET .*/view.*", request -> {
                MockStore.Reply first = azure.answer(request);
                azure.put("view", new byte[] {7});
                return first;
            });
            assertThat(storage.read(CONTAINER + "/view")).containsExactly(7);
        }
    }

    @Test
    @Tag("long")
    void testHistoryArchive()
            throws IOException
    {
        try (MockAzure azure = new MockAzure(false)) {
            ArchiveRace.run(azure, new Warehouse(azure.storage(), CONTAINER + "/warehouse"));
        }
    }

    @Test
    void testRefusalNamesTheFile()
            throws IOException
    {
        try (MockAzure azure = new MockAzure(false)) {
            Storage storage = azure.storage();
            List<Consumer<String>> calls = List.of(
                    storage::exists, storage::read, path -> storage.overwrite(path, new byte[1]), path -> storage.createIfAbsent(path, new byte[1]));
            for (Consumer<String> call : calls) {
                azure.once(".*", _ -> MockAzure.error(403, "AuthenticationFailed"));
                assertThatThrownBy(() -> call.accept(CONTAINER + "/guarded"))
                        .isInstanceOf(TrinoException.class)
                        .hasMessageContainingAll(CONTAINER + "/guarded", "Check the store's keys");
            }
        }
    }
}
