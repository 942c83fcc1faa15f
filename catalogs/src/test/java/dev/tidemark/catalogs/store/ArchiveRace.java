package dev.tidemark.catalogs.store;

import dev.tidemark.reader.Version;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.NumberTable;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.HistoryUpkeep;

import java.time.Clock;
import java.time.Duration;
import java.util.Optional;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Two archivers race for the first commit of an archive. Then the archive is read, and dropped.
 */
final class ArchiveRace
{
    private ArchiveRace() {}

    static void run(MockStore store, Warehouse warehouse)
    {
        NumberTable orders = new NumberTable(warehouse, Clock.systemUTC()).create("k,v", "primary-key=k", "bucket=1", "tidemark.history.retention=1d");
        orders.write("1,1");
        orders.write("1,2");
        HistoryUpkeep upkeep = new HistoryUpkeep(orders.table(), orders.clock());
        beforeFirstCommit(store, () -> upkeep.archive(newSimpleAggregatedMemoryContext()));
        assertThat(upkeep.archive(newSimpleAggregatedMemoryContext())).as("steps archived by the loser").isZero();
        assertThat(store.hasInterfered()).isTrue();

        assertThat(new Expiry(orders.table(), orders.clock()).expireOlderThan(Duration.ZERO)).isEqualTo(1);
        assertThat(orders.rows(new Version.AtSnapshot(1))).containsExactly("1,1");
        assertThat(orders.removeOrphans()).isZero();

        orders.alter(new SchemaChange.SetOption("tidemark.history.retention", Optional.empty()));
        upkeep.drop();
        assertThat(store.objects.keySet()).noneMatch(name -> name.contains(Archive.FOLDER));
        assertThat(orders.rows()).containsExactly("1,2");
    }

    // Google's client names the object in the body of its request
    private static void beforeFirstCommit(MockStore store, Runnable action)
    {
        store.once("(PUT|POST) .*", request -> {
            if ((request.line() + new String(request.body(), ISO_8859_1)).contains("/history/snapshot/snapshot-1")) {
                action.run();
            }
            else {
                beforeFirstCommit(store, action);
            }
            return store.answer(request);
        });
    }
}
