package dev.tidemark.writer.commit;

import dev.tidemark.reader.changes.ChangeStream;
import dev.tidemark.reader.changes.Start;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.writer.NumberTable;
import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.upkeep.Rollback;
import org.junit.jupiter.api.Test;

import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

import static dev.tidemark.testing.Change.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * After a rollback other commits take the ids of the deleted ones. Whoever remembers such an id must not think that nothing has happened.
 */
final class TestReusedIds
{
    private final FaultyFileSystem files = new FaultyFileSystem();
    private final NumberTable orders = NumberTable.inMemory(files, Clock.systemUTC());

    @Test
    void testUpdateOfARowThatIsGoneConflicts()
    {
        orders.create("k,v", "primary-key=k", "bucket=1");
        orders.write("1,1");
        orders.write("1,2");
        List<CommitMessage> increment = new WrittenTable(orders.table()).prepareStatement(List.of(row(1, 2)), List.of(row(1, 3)), List.of());
        rollBackAndWrite("1,50");

        assertThatThrownBy(() -> orders.committer().commit(CommitRequest.of(increment))).hasMessageContaining("has been changed since it was read");
        assertThat(orders.rows()).containsExactly("1,50");
    }

    @Test
    void testKeyThatMovedToAnotherPartitionStaysSingle()
    {
        orders.create("k,p", "primary-key=k", "partition=p");
        orders.write("1,1");
        orders.write("2,1");
        List<CommitMessage> messages = orders.prepare("3,1");
        rollBackAndWrite("3,2");

        orders.committer().commit(CommitRequest.of(messages));
        assertThat(orders.rows()).containsExactly("1,1", "3,1");
    }

    @Test
    void testKeyThatGotAnotherDynamicBucketStaysSingle()
    {
        orders.create("k,v", "primary-key=k", "dynamic-bucket.target-row-num=1");
        orders.write("1,1");
        orders.write("2,1");
        List<CommitMessage> messages = orders.prepare("3,2");
        rollBackAndWrite("3,1");

        orders.committer().commit(CommitRequest.of(messages));
        assertThat(orders.rows()).containsExactly("1,1", "3,2");
    }

    @Test
    void testConsumerDoesNotResumeInAnotherHistory()
    {
        orders.create("k,v");
        orders.write("1,1");
        orders.write("2,2");
        new ChangeStream(orders.table(), Start.LATEST, Optional.of("alerts")).acknowledge();
        NumberTable later = NumberTable.inMemory(files, Clock.offset(Clock.systemUTC(), Duration.ofMinutes(1)));
        new Rollback(later.table(), later.clock()).toSnapshot(1, false);
        later.write("3,3");

        assertThatThrownBy(() -> new ChangeStream(orders.table(), Start.LATEST, Optional.of("alerts"))).hasMessageContaining("was rolled back");
    }

    private void rollBackAndWrite(String record)
    {
        new Rollback(orders.table(), orders.clock()).toSnapshot(1, false);
        orders.write(record);
        assertThat(orders.latestId()).isEqualTo(2);
    }
}
