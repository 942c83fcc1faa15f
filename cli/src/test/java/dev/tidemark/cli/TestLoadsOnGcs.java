package dev.tidemark.cli;

import dev.tidemark.catalogs.store.MockGcs;
import dev.tidemark.format.io.Storage;
import dev.tidemark.ingest.load.TableLoad;
import dev.tidemark.reader.changes.Start;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

/**
 * Loads and tails on a mock of Google Cloud Storage, which takes one write a second to an object. The tests wait for that, so they are slow.
 */
@Tag("long")
final class TestLoadsOnGcs
{
    private static final String WAREHOUSE = "gs://lake/warehouse";
    private static final String FOLDER = "warehouse/plant.db/numbers/";

    @AutoClose
    private final MockGcs gcs = new MockGcs();
    private final Storage storage = gcs.storage();

    TestLoadsOnGcs()
            throws IOException
    {}

    @Test
    void testLoadAndTailWriteNoObjectTwiceInOneSecond()
    {
        NumberStream stream = NumberStream.create(storage, WAREHOUSE, "write-only=true");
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
    void testLoadThatIsKilledAtAnyWriteResumesAfterItsLastCommit()
    {
        NumberStream stream = NumberStream.create(storage, WAREHOUSE, "snapshot.num-retained.min=1", "snapshot.num-retained.max=1");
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
