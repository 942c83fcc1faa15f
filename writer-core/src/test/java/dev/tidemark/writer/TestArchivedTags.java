package dev.tidemark.writer;

import dev.tidemark.format.Table;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.snapshot.StateCopy;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.upkeep.Branching;
import dev.tidemark.writer.upkeep.HistoryUpkeep;
import dev.tidemark.writer.upkeep.Rollback;
import dev.tidemark.writer.upkeep.Tagging;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_FILESYSTEM_ERROR;
import static io.trino.spi.type.BigintType.BIGINT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

/**
 * Tags of states that only the history archive has.
 */
final class TestArchivedTags
{
    private static final Duration STEP = Duration.ofMinutes(15);
    private static final String KEPT = " tidemark.history.retention=400d snapshot.num-retained.min=1 snapshot.num-retained.max=1";

    private final ManualClock clock = new ManualClock();
    private final FaultyFileSystem files = new FaultyFileSystem();
    private final NumberTable orders = NumberTable.inMemory(files, clock);

    @ParameterizedTest
    @ValueSource(strings = {"primary-key=k bucket=2 merge-engine=aggregation fields.v.aggregate-function=sum", "partition=v"})
    void testTagOutlivesTheArchive(String options)
    {
        orders.create("k,v", (options + KEPT).split(" "));
        write("1,1", "2,1", "3,1", "4,1", "5,1");
        write("2,2", "4,2", "0,2");
        orders.alter(new SchemaChange.AddColumn("note", DataType.of(TypeKind.BIGINT)));
        Instant instant = clock.instant();
        List<String> seen = orders.rows();
        clock.advance(STEP);
        orders.alter(new SchemaChange.AddColumn("later", DataType.of(TypeKind.BIGINT)));
        write("3,3,3,3");

        tagAll(orders, "audit", instant);
        assertThat(StateCopy.shownId(orders.table().tags().find("audit").orElseThrow().snapshot())).isEqualTo(2);
        write("1,4,4,4");
        orders.alter(new SchemaChange.SetOption(OptionKeys.HISTORY_RETENTION.key(), Optional.empty()));
        new HistoryUpkeep(orders.table(), clock).drop();
        orders.compact();
        orders.removeOrphans();
        assertThat(orders.rows(new Version.AtTag("audit"))).isEqualTo(seen);

        int before = fileCount();
        new Tagging(orders.table(), clock).delete("audit");
        assertThat(fileCount()).isLessThan(before - 4);
        assertThat(orders.removeOrphans()).isZero();
    }

    @Test
    void testFilterFindsRowsOfAnEarlierNumberOfBuckets()
    {
        orders.create("k,v", ("primary-key=k bucket=2" + KEPT).split(" "));
        write(IntStream.range(0, 12).mapToObj(key -> key + ",0").toArray(String[]::new));
        orders.alter(new SchemaChange.SetOption("bucket", Optional.of("5")));
        Instant instant = clock.instant();
        clock.advance(STEP);
        orders.overwrite("1,1");

        tagAll(orders, "audit", instant);
        TableState state = TableState.resolve(orders.table(), new Version.AtTag("audit"));
        assertThat(state.schema().bucketCount()).isEqualTo(5);
        for (long key = 0; key < 12; key++) {
            assertThat(NumberTable.rows(state, TupleDomain.withColumnDomains(Map.of(0, Domain.singleValue(BIGINT, key))))).contains(key + ",0");
        }
    }

    @Test
    void testCopyIsNoCommit()
    {
        orders.create("k,v", ("primary-key=k bucket=1 tag.automatic-creation=process-time" + KEPT).split(" "));
        write("1,1");
        write("1,2");
        write("1,3");
        Table table = orders.table();
        Tagging tagging = new Tagging(table, clock);
        assertThatThrownBy(() -> tagging.create("2020-01-01", Optional.of(2L), Optional.empty())).hasMessageContaining("for an automatic tag");
        tagging.create("second", Optional.of(2L), Optional.empty());
        assertThat(orders.rows(new Version.AtTag("second"))).containsExactly("1,2");

        assertThatThrownBy(() -> new Rollback(table, clock).toTag("second", true)).hasMessageContaining("copied from the history archive");
        assertThatThrownBy(() -> new Branching(table, clock).create("trial", Optional.of("second"))).hasMessageContaining("copied from the history archive");
        long id = table.tags().find("second").orElseThrow().snapshot().id();
        assertThatThrownBy(() -> new Rollback(table, clock).toSnapshot(id, true)).hasMessageContaining("does not exist");
        assertThat(orders.rows()).containsExactly("1,3");
    }

    @Test
    void testFailureOfAnotherTableTakesTheCopyBack()
    {
        Instant instant = twoArchivedCommits();
        Table other = orders.warehouse().create("plant.parts", "k BIGINT");
        files.before("write", "parts/tag/.for-audit", () -> {
            throw new TrinoException(PAIMON_FILESYSTEM_ERROR, "full");
        });
        int before = fileCount();
        assertThatThrownBy(() -> Tagging.tagAll(List.of(orders.table(), other), "audit", Optional.of(instant), clock)).hasMessageContaining("full");
        assertThat(fileCount()).isEqualTo(before);
    }

    @Test
    void testSnapshotThatExpiresWhileItIsTaggedIsCopied()
    {
        orders.create("k,v", ("primary-key=k bucket=1" + KEPT).split(" "));
        write("1,1");
        Instant second = clock.instant();
        write("1,2");
        files.before("write", "tag/.for-audit", () -> write("1,3"));
        tagAll(orders, "audit", second);
        assertThat(StateCopy.isCopy(orders.table().tags().find("audit").orElseThrow().snapshot())).isTrue();
        assertThat(orders.rows(new Version.AtTag("audit"))).containsExactly("1,2");
    }

    @Tag("long")
    @Test
    void testKillAtEachOperation()
    {
        Instant instant = twoArchivedCommits();
        boolean finished = false;
        for (int operation = 0; !finished; operation++) {
            FaultyFileSystem copy = files.copy();
            NumberTable table = NumberTable.inMemory(copy, clock);
            copy.fail(operation, Integer.MAX_VALUE, operation % 2 == 0);
            Throwable failure = catchThrowable(() -> tagAll(table, "audit", instant));
            finished = copy.heal().size() <= operation;
            assertThat(failure).satisfiesAnyOf(thrown -> assertThat(thrown).isNull(), thrown -> assertThat(thrown).isInstanceOf(TrinoException.class));

            table.removeOrphans();
            if (table.table().tags().names().isEmpty()) {
                tagAll(table, "audit", instant);
            }
            assertThat(table.rows(new Version.AtTag("audit"))).as("after a kill at operation %s", operation).containsExactly("1,1", "2,2", "3,1");
            assertThat(table.rows()).containsExactly("1,3", "2,2", "3,1");
        }
    }

    private Instant twoArchivedCommits()
    {
        orders.create("k,v", ("primary-key=k bucket=1" + KEPT).split(" "));
        write("1,1", "2,1", "3,1");
        Instant instant = clock.instant();
        write("2,2");
        write("1,3");
        return instant;
    }

    private void write(String... records)
    {
        orders.write(records);
        clock.advance(STEP);
    }

    private int fileCount()
    {
        return orders.storage().listFiles(orders.table().location()).size();
    }

    private void tagAll(NumberTable table, String name, Instant instant)
    {
        Tagging.tagAll(List.of(table.table()), name, Optional.of(instant), clock);
    }
}
