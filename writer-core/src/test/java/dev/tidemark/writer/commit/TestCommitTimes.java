package dev.tidemark.writer.commit;

import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.writer.NumberTable;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.WrittenTable;
import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.time.Instant;

import static org.assertj.core.api.Assertions.assertThat;

final class TestCommitTimes
{
    private static final Duration DELAY = Duration.ofSeconds(1);

    private final FaultyFileSystem files = new FaultyFileSystem();
    private final ManualClock clock = new ManualClock();
    private final NumberTable orders = NumberTable.inMemory(files, clock).create("k,v");
    private final Instant start = clock.instant();

    @Test
    void testTimeIsTakenAfterTheLastCheck()
    {
        orders.write("1,1");
        files.before("write", "manifest-list", () -> files.before("read", "snapshot-1", () -> clock.advance(DELAY)));
        assertThat(write().time()).isEqualTo(start.plus(DELAY));
    }

    @Test
    void testEachTryHasItsOwnTime()
    {
        failCreationSlowly(false);
        assertThat(write().time()).isEqualTo(start.plus(DELAY));
    }

    @Test
    void testTryWhoseReplyWasLostKeepsItsTime()
    {
        failCreationSlowly(true);
        assertThat(write().time()).isEqualTo(start);
    }

    @Test
    void testSlowCommitDoesNotHideAnAlter()
    {
        orders.write("1,1");
        files.before("write", "manifest-list", () -> {
            clock.advance(DELAY);
            new WrittenTable(orders.table(), WriteOptions.DEFAULT.withClock(clock)).addColumn("added");
            clock.advance(DELAY);
        });
        assertThat(write().time()).isEqualTo(start.plus(DELAY).plus(DELAY));
        assertThat(TableState.resolve(orders.table(), new Version.AtInstant(start.plus(DELAY))).schema().field("added")).isPresent();
        assertThat(orders.rows()).containsExactly("1,1,null", "2,2,null");
    }

    // The read that would tell the outcome fails too
    private void failCreationSlowly(boolean afterItsEffect)
    {
        files.before("create", "snapshot-1", () -> {
            clock.advance(DELAY);
            files.fail(0, 2, afterItsEffect);
        });
    }

    private Snapshot write()
    {
        Snapshot reported = orders.write("2,2").snapshots().getFirst();
        assertThat(orders.table().snapshots().latest()).hasValue(reported);
        return reported;
    }
}
