package dev.tidemark.writer.upkeep;

import com.google.common.collect.ObjectArrays;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.NumberTable;
import dev.tidemark.writer.commit.MetadataCommits;
import dev.tidemark.writer.schema.SchemaChange;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ObjIntConsumer;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Counts the file operations of commits at one and ten times the size, and checks that what is cached for that hides no change.
 */
final class TestCommitCosts
{
    private static final String[] EXPIRING = {"snapshot.num-retained.min=2", "snapshot.num-retained.max=2", "manifest.merge-min-count=3"};
    private static final int COMMITS = 8;
    // The newest file of a listing may be read again, and the cost of a commit varies a little with its id
    private static final int SLACK = 3 * COMMITS;

    private final FaultyFileSystem files = new FaultyFileSystem();
    private final ManualClock clock = new ManualClock();

    @Test
    void testTags()
    {
        assertFlat((orders, size) -> {
            for (int tag = 0; tag < size; tag++) {
                orders.overwrite(tag + ",0");
                orders.tag("t" + tag);
            }
        });
    }

    @Test
    void testAutomaticTagsAndArchive()
    {
        assertFlat((orders, size) -> {
            orders.alter(new SchemaChange.SetOption("tag.num-retained-max", Optional.of(Integer.toString(size))));
            for (int tag = 0; tag < size; tag++) {
                clock.advance(Duration.ofHours(1));
                orders.overwrite(tag + ",0");
            }
            assertThat(orders.table().tags().names()).hasSize(size);
        }, "tag.automatic-creation=process-time", "tag.creation-period=hourly", "tag.default-time-retained=100 d", "tidemark.history.retention=100 d");
    }

    @Test
    void testBranches()
    {
        assertFlat((orders, size) -> {
            for (int branch = 0; branch < size; branch++) {
                orders.overwrite(branch + ",0");
                orders.writeTo(new Branching(orders.table(), clock).create("b" + branch, Optional.empty()), "1,1");
            }
        });
    }

    @Test
    void testSnapshotsOfABranch()
    {
        assertFlat((orders, size) -> {
            orders.write("0,0");
            Table branch = new Branching(orders.table(), clock).create("b", Optional.empty());
            for (int commit = 0; commit < size; commit++) {
                new MetadataCommits(branch, clock).commitNothing();
            }
        });
    }

    @Test
    void testTagAndBranchAreReplacedBehindTheCache()
    {
        NumberTable orders = create(files);
        NumberTable other = new NumberTable(Warehouse.inMemory(files), clock);
        for (int round = 0; round < 4; round++) {
            orders.overwrite(round + ",1");
            other.table().tags().delete("t");
            other.tag("t");
            orders.overwrite(round + ",2");
            Branching branching = new Branching(other.table(), clock);
            if (round > 0) {
                branching.drop("b");
            }
            Table branch = branching.create("b", Optional.empty());
            other.table().tags().delete("base-of-b");
            branch.tags().delete("base-of-b");
            for (int commit = 0; commit < 3; commit++) {
                orders.overwrite("9,9");
            }
            assertThat(other.rows(new Version.AtTag("t"))).containsExactly(round + ",1");
            assertThat(NumberTable.rows(TableState.resolve(branch, Version.LATEST), TupleDomain.all())).containsExactly(round + ",2");
        }
    }

    @Test
    void testBranchChangesBeforeEachOperationOfAnExpiry()
    {
        NumberTable start = create(files);
        start.write("1,1");
        Table first = new Branching(start.table(), clock).create("b", Optional.empty());
        start.table().tags().delete("base-of-b");
        first.tags().delete("base-of-b");
        start.overwrite("2,2");
        AtomicBoolean moved = new AtomicBoolean(true);
        for (int operation = 0; moved.getAndSet(false); operation++) {
            FaultyFileSystem copy = files.copy();
            NumberTable orders = new NumberTable(cached(copy), clock);
            NumberTable other = NumberTable.inMemory(copy, clock);
            Table branch = other.table().onBranch("b");
            // Only the branch has the first row, and it moves from a snapshot to a tag
            Runnable move = () -> {
                new Tagging(branch, clock).create("kept", Optional.empty(), Optional.empty());
                new MetadataCommits(branch, clock).dropPartitions(_ -> Set.of(BinaryRow.EMPTY));
                new Expiry(branch, clock).expireAllButLatest();
                moved.set(true);
            };
            copy.before(operation, move);
            new Expiry(orders.table(), clock).expireAllButLatest();
            copy.before(Integer.MAX_VALUE, () -> {});
            Version version = moved.get() ? new Version.AtTag("kept") : Version.LATEST;
            assertThat(NumberTable.rows(TableState.resolve(branch, version), TupleDomain.all())).containsExactly("1,1");
        }
    }

    @Test
    void testPartitionsAreCheckedOnceInAnInterval()
    {
        NumberTable orders = new NumberTable(cached(files), clock)
                .create("day,v", "partition=day", "partition.expiration-time=10 d", "partition.timestamp-formatter=yyyyMMdd");
        orders.write("20260101,1");
        assertThat(orders.rows()).isEmpty();
        clock.advance(Duration.ofMinutes(59));
        orders.write("20260102,1");
        assertThat(orders.rows()).hasSize(1);
        clock.advance(Duration.ofMinutes(1));
        orders.write("20260103,1");
        assertThat(orders.rows()).isEmpty();
        orders.alter(new SchemaChange.SetOption("partition.expiration-check-interval", Optional.of("0 s")));
        orders.write("20260104,1");
        orders.write("20260105,1");
        assertThat(orders.rows()).isEmpty();
    }

    private void assertFlat(ObjIntConsumer<NumberTable> fill, String... options)
    {
        long small = reads(fill, 3, options);
        assertThat(reads(fill, 30, options)).isLessThanOrEqualTo(small + SLACK);
    }

    // Each commit has a new committer, expires a snapshot and deletes its data
    private long reads(ObjIntConsumer<NumberTable> fill, int size, String... options)
    {
        FaultyFileSystem store = new FaultyFileSystem();
        NumberTable orders = create(store, options);
        fill.accept(orders, size);
        long reads = 0;
        for (int commit = -4; commit < COMMITS; commit++) {
            clock.advance(Duration.ofMinutes(20));
            store.heal();
            orders.overwrite(commit + ",1");
            reads += commit < 0 ? 0 : store.heal().stream().filter(changes -> !changes).count();
        }
        assertThat(orders.table().snapshots().ids()).hasSize(2);
        assertThat(orders.removeOrphans()).isZero();
        return reads;
    }

    private NumberTable create(FaultyFileSystem store, String... options)
    {
        return new NumberTable(cached(store), clock).create("k,v", ObjectArrays.concat(EXPIRING, options, String.class));
    }

    private static Warehouse cached(FaultyFileSystem store)
    {
        return Warehouse.inMemory(store).withCache(new MetadataCache(MetadataCache.DEFAULT_MAX_BYTES));
    }
}
