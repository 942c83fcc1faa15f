package dev.tidemark.writer;

import com.google.common.base.Splitter;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.changes.ChangeStream;
import dev.tidemark.reader.changes.Start;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.writer.RestoreCommit.Outcome;
import dev.tidemark.writer.RestorePlan.Counts;
import dev.tidemark.writer.commit.CommitFailures;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.erase.Eraser;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.upkeep.Expiry;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static io.trino.spi.type.BigintType.BIGINT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * A restore of each kind of table, alone and beside other writers. The rows are a partition, a key, a value and a sequence value.
 */
final class TestRestore
{
    private static final String KEYED = "partition=p primary-key=p,k bucket=2";
    private static final String SUM = " merge-engine=aggregation fields.v.aggregate-function=sum";
    private static final String VECTORS = " deletion-vectors.enabled=true";
    private static final String MOVING = "partition=p primary-key=k bucket=-1";

    private final ManualClock clock = new ManualClock();
    private final FaultyFileSystem files = new FaultyFileSystem();
    private final NumberTable orders = NumberTable.inMemory(files, clock);
    private final WriteOptions options = WriteOptions.DEFAULT.withClock(clock);
    private int writes;

    private enum Company
    {
        NONE,
        ONE_WRITE,
        /**
         * It comes first whenever the restore has written a data file, and compacts the whole table.
         */
        RELENTLESS,
    }

    static List<String> kinds()
    {
        return List.of(
                KEYED,
                KEYED + " sequence.field=s",
                KEYED + " sequence.snapshot-ordering=true write-only=true",
                KEYED + " ignore-delete=true",
                KEYED + VECTORS,
                KEYED + VECTORS + " changelog-producer=input",
                KEYED + " changelog-producer=input",
                KEYED + " changelog-producer=lookup",
                KEYED + " changelog-producer=full-compaction",
                KEYED + SUM,
                KEYED + SUM + VECTORS,
                KEYED + SUM + " changelog-producer=lookup",
                KEYED + SUM + " changelog-producer=full-compaction",
                KEYED + " merge-engine=partial-update",
                KEYED + " merge-engine=partial-update fields.s.sequence-group=v",
                KEYED + " merge-engine=first-row changelog-producer=lookup",
                "partition=p primary-key=p,k bucket=-1 dynamic-bucket.target-row-num=2",
                "partition=p primary-key=p,k bucket=-2 postpone.default-bucket-num=2",
                MOVING,
                MOVING + VECTORS,
                MOVING + SUM,
                "partition=p",
                "partition=p" + VECTORS,
                "bucket=2 bucket-key=k");
    }

    @Test
    void testFewKinds()
    {
        new TestRestore().play(KEYED, Company.ONE_WRITE, false);
        new TestRestore().play(KEYED + SUM + VECTORS, Company.RELENTLESS, true);
        new TestRestore().play("partition=p", Company.NONE, false);
    }

    @Tag("long")
    @ParameterizedTest
    @MethodSource("kinds")
    void testEveryKind(String kind)
    {
        for (Company company : Company.values()) {
            new TestRestore().play(kind, company, (kinds().indexOf(kind) + company.ordinal()) % 2 == 0);
        }
    }

    @Test
    void testWritesOnlyWhatDiffers()
    {
        create(KEYED);
        orders.write(IntStream.range(0, 100).mapToObj("1,%s,1,1"::formatted).toArray(String[]::new));
        orders.write("1,1,2,2", "-D 1,2,1,1", "1,200,1,1", "1,3,1,1");

        assertThat(restore(1).counts()).contains(new Counts(1, 1, 1));
        Snapshot commit = orders.table().snapshots().get(3);
        assertThat(commit.commitKind()).isEqualTo(CommitKind.APPEND);
        assertThat(commit.deltaRecordCount()).hasValue(3);
        assertThat(restore(1)).isEqualTo(new Outcome(Optional.of(Counts.NONE), 0));
        assertThat(orders.latestId()).isEqualTo(3);
    }

    @Test
    void testLowerSequenceValuesCanBeLoadedAgain()
    {
        create(KEYED + " sequence.field=s");
        orders.write("1,1,1,1");
        orders.write("1,1,9,9", "1,2,9,9");
        restore(1);
        orders.write("1,1,5,5", "1,2,5,5");
        assertThat(orders.rows()).containsExactly("1,1,5,5", "1,2,5,5");
    }

    @Test
    void testWriteThatWasPreparedBeforeAppliesOnTop()
    {
        create(KEYED + SUM);
        orders.write("1,1,1,1");
        orders.write("1,1,10,2");
        List<CommitMessage> late = orders.prepare("1,1,100,3");
        restore(1);
        orders.committer().commit(CommitRequest.of(late));
        assertThat(orders.rows()).containsExactly("1,1,101,3");
    }

    @Test
    void testHiddenRecordsAreUndone()
    {
        create(KEYED + VECTORS);
        orders.write("1,1,1,1");
        long target = orders.latestId();
        orders.alter(new SchemaChange.SetOption("write-only", Optional.of("true")));
        orders.write("1,1,2,2", "2,2,2,2");
        assertThat(orders.rows()).containsExactly("1,1,1,1");
        assertThat(restore(target).counts()).contains(Counts.NONE);
        orders.compact();
        assertThat(orders.rows()).containsExactly("1,1,1,1");
    }

    @Test
    void testAlterMeanwhileIsAConflict()
    {
        create(KEYED);
        orders.write("1,1,1,1");
        orders.write("1,1,2,2");
        RestoreCommit commit = prepare(1);
        orders.alter(new SchemaChange.AddColumn("w", DataType.of(TypeKind.BIGINT)));
        assertThatThrownBy(commit::commit).hasMessageContaining("its definition has changed meanwhile");
        assertThat(new WrittenTable(orders.table()).orphans()).isEmpty();
    }

    @Tag("long")
    @Test
    void testErasedKeyDoesNotComeBack()
    {
        create(KEYED + " tidemark.history.retention=400d");
        orders.write("1,1,1,1", "1,2,1,1");
        orders.write("-D 1,1,1,1", "1,2,2,2");
        Table table = orders.table();
        Eraser eraser = new Eraser(table, clock, new Authorship("bob", Optional.empty()));
        TupleDomain<Integer> key = TupleDomain.withColumnDomains(Map.of(1, Domain.singleValue(BIGINT, 1L)));

        // The erasure has made its commit, and the past still has the key
        RestoreCommit early = prepare(1);
        AtomicBoolean tried = new AtomicBoolean();
        files.before("delete", "orders/snapshot/snapshot-", () -> {
            assertThatThrownBy(early::commit).hasMessageContaining("keys have been erased from it meanwhile");
            assertThatThrownBy(() -> restore(2)).hasMessageContaining("an erasure has not finished");
            tried.set(true);
        });
        eraser.erase(key);
        assertThat(tried).isTrue();
        assertThat(restore(1).counts()).contains(new Counts(0, 1, 0));
        assertThat(orders.rows()).containsExactly("1,2,1,1");
    }

    @Test
    void testExpiryOfTheComparedSnapshotIsExplained()
    {
        create(KEYED);
        orders.write("1,1,1,1");
        orders.write("1,1,2,2");
        files.before("write", "/data-", () -> {
            orders.write("1,1,3,3");
            expire();
        });
        assertThatThrownBy(() -> restore(1)).hasMessageContaining("Snapshot 2 of table plant.orders expired");
        assertThat(new WrittenTable(orders.table()).orphans()).isEmpty();
    }

    @Tag("long")
    @Test
    void testFailedOperationLeavesItAppliedOnceOrNotAtAll()
    {
        // Counted from the end, where the snapshot is made
        int operations = failAt(Integer.MAX_VALUE, false);
        for (int back = 1; back <= operations; back += 1 + (back / 8)) {
            new TestRestore().failAt(operations - back, back % 2 == 0);
        }
    }

    // Gives the number of file operations that the commit made
    private int failAt(int operation, boolean afterEffect)
    {
        create(KEYED + SUM);
        orders.write("1,1,1,1", "1,2,1,1");
        orders.write("1,1,1,2");
        RestoreCommit commit = prepare(1);
        IntStream.range(0, 4).forEach(_ -> orders.write("1,3,1,2"));
        orders.compact();
        List<String> before = orders.rows();
        long latest = orders.latestId();
        boolean committed = true;
        files.fail(operation, 1, afterEffect);
        try {
            commit.commit();
        }
        catch (TrinoException e) {
            committed = CommitFailures.mayBeCommitted(e);
            if (committed) {
                assertThat(commit.commit().counts()).contains(new Counts(0, 1, 1));
            }
        }
        int operations = files.heal().size();
        assertThat(orders.rows()).isEqualTo(committed ? List.of("1,1,1,1", "1,2,1,1") : before);
        assertThat(orders.latestId()).isEqualTo(committed ? latest + 1 : latest);
        return operations;
    }

    private void play(String kind, Company company, boolean archived)
    {
        String what = "%s, %s, %s".formatted(kind, company, archived ? "archived" : "kept");
        create(kind + (archived ? " tidemark.history.retention=400d" : ""));
        orders.write("1,1,1,1", "1,2,null,1", "1,3,3,1", "2,4,4,1", "2,4,4,1", "2,4,4,1", "3,5,5,1", "1,6,6,1");
        orders.compact();
        long target = orders.latestId();
        Instant targetTime = clock.instant();
        clock.advance(Duration.ofMinutes(1));
        List<String> wanted = orders.rows();
        ChangeStream stream = new ChangeStream(orders.table(), Start.FULL, Optional.empty());
        FollowedRows followed = new FollowedRows(List.of(), upsertKey(kind));
        follow(stream, followed);

        orders.overwrite("2,4,4,1", "2,7,7,1", "3,8,8,1");
        orders.write("1,1,10,2", "1,2,20,2", "4,9,9,2", "4,3,3,2");
        if (archived) {
            expire();
        }
        RestoreCommit commit = prepare(target);
        if (company != Company.NONE) {
            writeMeanwhile(company);
        }
        Outcome outcome = commit.commit();
        files.before("write", "nowhere", () -> {});

        long id = orders.latestId();
        assertThat(orders.rows()).as(what).isEqualTo(wanted);
        assertThat(Authorship.of(orders.table().snapshots().get(id)).author()).as(what).isEqualTo("ada");
        assertThat(Authorship.of(orders.table().snapshots().get(id - 1)).author()).as(what).isNotEqualTo("ada");
        assertThat(outcome.overwrittenCommits() > 0).as(what).isEqualTo(company == Company.RELENTLESS);
        assertThat(outcome.counts()).as(what).contains(counts(orders.rows(new Version.AtSnapshot(id - 1)), wanted));
        assertThat(new WrittenTable(orders.table()).orphans()).as(what).isEmpty();
        follow(stream, followed);
        followed.check("The stream of " + what, wanted);

        orders.compact();
        assertThat(orders.rows()).as(what).isEqualTo(wanted);
        // A restored key must be found again, in whatever index
        orders.write("3,5,null,0");
        orders.compact();
        assertThat(orders.rows()).as(what).hasSize(wanted.size() + (orders.schema().hasPrimaryKey() ? 0 : 1));
        follow(stream, followed);
        followed.check("The later stream of " + what, orders.rows());
        expire();
        followed.check("What expiry leaves of " + what, orders.rows());
        if (archived) {
            FollowedRows late = new FollowedRows(wanted, upsertKey(kind));
            follow(new ChangeStream(orders.table(), new Start.AfterInstant(targetTime), Optional.empty()), late);
            late.check("The archived stream of " + what, orders.rows());
        }
    }

    private void writeMeanwhile(Company company)
    {
        writes++;
        orders.write("1,1,%1$s,%1$s".formatted(100 + writes), "1,6,%1$s,%1$s".formatted(100 + writes), "5,%s,1,1".formatted(100 + writes));
        if (company == Company.RELENTLESS) {
            orders.compact();
            assertThat(writes).as("rounds that the restore has lost").isLessThan(20);
            files.before("write", "/data-", () -> writeMeanwhile(company));
        }
    }

    // Written records replace a row without retracting it
    private static List<Integer> upsertKey(String kind)
    {
        boolean retracts = !kind.contains("primary-key") || kind.contains("merge-engine") || kind.contains("lookup") || kind.contains("full-compaction");
        return retracts ? List.of() : List.of(0, 1);
    }

    private Counts counts(List<String> before, List<String> after)
    {
        Multiset<String> went = Multisets.difference(HashMultiset.create(before), HashMultiset.create(after));
        Multiset<String> came = Multisets.difference(HashMultiset.create(after), HashMultiset.create(before));
        List<String> key = orders.schema().primaryKeys();
        Function<String, List<String>> keyOf = row -> Splitter.on(',').splitToList(row).subList(key.contains("p") ? 0 : 1, 2);
        long updated = key.isEmpty() ? 0 : came.stream().map(keyOf).filter(went.stream().map(keyOf).toList()::contains).count();
        return new Counts(came.size() - updated, updated, went.size() - updated);
    }

    private static void follow(ChangeStream stream, FollowedRows followed)
    {
        Stream.generate(stream::poll).takeWhile(Optional::isPresent).flatMap(Optional::stream).forEach(followed::apply);
    }

    private void create(String kind)
    {
        orders.create("p BIGINT, k BIGINT, v BIGINT, s BIGINT", Splitter.on(' ').splitToList(kind).toArray(String[]::new));
    }

    private void expire()
    {
        clock.advance(Duration.ofMinutes(1));
        new Expiry(orders.table(), clock).expireOlderThan(Duration.ZERO);
    }

    private Outcome restore(long snapshotId)
    {
        return prepare(snapshotId).commit();
    }

    private RestoreCommit prepare(long snapshotId)
    {
        Table table = orders.table();
        RestorePlan plan = RestorePlan.of(TableState.resolve(table, new Version.AtSnapshot(snapshotId)));
        return new RestoreCommit(table, plan, RestoreCommit.runTasks(table, plan, options), options, new Authorship("ada", Optional.empty()));
    }
}
