package dev.tidemark.writer.upkeep;

import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.ReadOptions;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.reader.plan.Planner;
import dev.tidemark.reader.plan.Split;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.writer.NumberTable;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.schema.SchemaChanges;
import dev.tidemark.writer.schema.TableCreation;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Test;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_MISSING_FILE;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_SNAPSHOT_EXPIRED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

final class TestUpkeep
{
    private final FaultyFileSystem files = new FaultyFileSystem();
    private final ManualClock clock = new ManualClock();
    private final NumberTable orders = NumberTable.inMemory(files, clock);

    @Test
    void testSnapshotStaysUntilItsSuccessorIsOld()
    {
        orders.create("k,v", "snapshot.num-retained.min=1", "snapshot.time-retained=1 h");
        for (int minute = 0; minute <= 150; minute += 50) {
            orders.write(minute + ",0");
            clock.advance(Duration.ofMinutes(50));
        }
        assertThat(orders.table().snapshots().ids()).containsExactly(2L, 3L, 4L);
        assertThat(orders.rows(new Version.AtInstant(clock.instant().minus(Duration.ofMinutes(110))))).containsExactly("0,0", "50,0");
    }

    @Test
    void testConsumerHoldsSnapshotsUntilItIsDeleted()
    {
        orders.create("k,v", "snapshot.num-retained.min=1", "snapshot.num-retained.max=2");
        orders.table().consumers().set("tail", 2);
        Stream.of("1,1", "2,2", "3,3", "4,4").forEach(orders::write);
        assertThat(orders.table().snapshots().ids()).containsExactly(2L, 3L, 4L);
        orders.table().consumers().delete("tail");
        assertThat(new Expiry(orders.table(), clock).expire()).isEqualTo(1);
    }

    @Test
    void testFilesGoWithTheLastVersionThatUsesThem()
    {
        orders.create("k,v", "primary-key=k", "changelog-producer=input");
        orders.write("1,1", "2,1");
        orders.tag("first");
        orders.tag("again");
        orders.write("1,2");
        orders.tag("second");
        orders.compact();
        expireAll(orders.table());
        assertThat(dataFiles()).isEqualTo(3);

        Tagging tagging = new Tagging(orders.table(), clock);
        tagging.delete("second");
        tagging.delete("first");
        assertThat(orders.rows(new Version.AtTag("again"))).containsExactly("1,1", "2,1");
        assertThat(dataFiles()).isEqualTo(2);
        tagging.delete("again");
        assertThat(dataFiles()).isEqualTo(1);
        assertThat(orders.removeOrphans()).isZero();
        assertThat(orders.rows()).containsExactly("1,2", "2,1");
    }

    @Test
    void testTagThatRacesWithExpiryIsWholeOrAbsent()
    {
        orders.create("k,v", "primary-key=k", "bucket=1");
        Stream.of("1,1", "1,2").forEach(orders::write);
        orders.compact();
        Tagging tagging = new Tagging(orders.table(), clock);

        files.before("create", "tag-late", () -> {
            files.before("delete", "snapshot-1", () -> tagging.create("early", Optional.of(1L), Optional.empty()));
            expireAll(orders.table());
        });
        assertThatThrownBy(() -> tagging.create("late", Optional.of(2L), Optional.empty()))
                .hasMessageContaining("Snapshot 2 of table plant.orders has expired");
        assertThat(orders.table().tags().names()).containsExactly("early");
        assertThat(orders.rows(new Version.AtTag("early"))).containsExactly("1,1");
    }

    @Test
    void testBranchesProtectEachOthersFiles()
    {
        orders.create("k,v", "primary-key=k", "bucket=1");
        orders.write("1,1", "2,1");
        Table trial = new Branching(orders.table(), clock).create("trial", Optional.empty());
        new Tagging(orders.table(), clock).delete("base-of-trial");
        new Tagging(trial, clock).delete("base-of-trial");

        orders.overwrite("3,3");
        expireAll(orders.table());
        orders.removeOrphans();
        orders.writeTo(trial, "2,2");
        assertThat(rows(trial)).containsExactly("1,1", "2,2");

        Table other = new Branching(orders.table(), clock).create("other", Optional.empty());
        new TableCommit(other, other.schemas().latest(), clock).commit(CommitRequest.truncate());
        new Tagging(other, clock).delete("base-of-other");
        expireAll(other);
        assertThat(orders.rows()).containsExactly("3,3");

        new Branching(orders.table(), clock).drop("TRIAL");
        assertThat(orders.table().branches().names()).containsExactly("other");
        assertThat(orders.removeOrphans()).isPositive();
        assertThat(dataFiles()).isEqualTo(1);
    }

    @Test
    void testFastForwardKeepsThePastOfTheTarget()
    {
        orders.create("k,v", "primary-key=k", "bucket=1");
        orders.write("1,1");
        Branching branching = new Branching(orders.table(), clock);
        Table trial = branching.create("trial", Optional.empty());
        Table stale = branching.create("stale", Optional.empty());
        clock.advance(Duration.ofMinutes(1));
        new SchemaChanges(trial, clock).alter(List.of(new SchemaChange.AddColumn("w", DataType.of(TypeKind.BIGINT))));
        orders.writeTo(trial, "2,2,2");
        orders.writeTo(stale, "9,9");
        Instant beforeMerge = clock.instant();
        clock.advance(Duration.ofMinutes(1));

        branching.fastForwardTo("trial");
        assertThat(orders.rows()).containsExactly("1,1,null", "2,2,2");
        assertThat(orders.rows(new Version.AtInstant(beforeMerge))).containsExactly("1,1");
        assertThatThrownBy(() -> branching.fastForwardTo("stale")).hasMessageContaining("commits or schema changes that the branch lacks");
    }

    @Test
    void testRollback()
    {
        orders.create("k,v", "primary-key=k", "bucket=1");
        orders.write("1,1");
        orders.tag("good");
        clock.advance(Duration.ofMinutes(1));
        orders.write("1,2");
        orders.tag("bad");
        Instant erased = clock.instant();
        orders.compact();
        expireAll(orders.table());

        Rollback rollback = new Rollback(orders.table(), clock);
        assertThatThrownBy(() -> rollback.toTag("good", false)).hasMessageContaining("would destroy the tags [bad]");
        assertThat(orders.rows()).containsExactly("1,2");
        rollback.toTag("good", true);
        assertThat(orders.rows()).containsExactly("1,1");
        assertThat(orders.table().tags().names()).containsExactly("good");
        assertThatThrownBy(() -> orders.rows(new Version.AtInstant(erased))).hasMessageContaining("were rolled back");

        orders.removeOrphans();
        orders.write("2,5");
        assertThat(orders.rows(new Version.AtSnapshot(2))).containsExactly("1,1", "2,5");
    }

    @Test
    void testOneTagForEachShift()
    {
        orders.create(
                "k,v",
                "tag.automatic-creation=process-time",
                "sink.process-time-zone=UTC",
                "tag.creation-period-duration=8 h",
                "tag.creation-delay=6 h",
                "tag.num-retained-max=3");
        for (int hour = 0; hour <= 30; hour++) {
            orders.write(hour + ",0");
            clock.advance(Duration.ofHours(1));
        }
        assertThat(orders.table().tags().all())
                .extracting(tag -> tag.name() + " " + tag.snapshot().time())
                .containsExactly("202603010000 2026-03-01T14:00:00Z", "202603010800 2026-03-01T22:00:00Z", "202603011600 2026-03-02T06:00:00Z");
    }

    @Test
    void testTagExpiresAfterItsRetention()
    {
        orders.create("k,v");
        orders.write("1,1");
        new Tagging(orders.table(), clock).create("brief", Optional.empty(), Optional.of(Duration.ofHours(2)));
        orders.tag("lasting");
        clock.advance(Duration.ofHours(2));
        orders.write("2,2");
        assertThat(orders.table().tags().names()).containsExactly("brief", "lasting");
        clock.advance(Duration.ofSeconds(1));
        orders.write("3,3");
        assertThat(orders.table().tags().names()).containsExactly("lasting");
    }

    @Test
    void testTagsOfASchemaAreAllOrNone()
    {
        orders.create("k,v");
        orders.write("1,1");
        Instant first = clock.instant();
        clock.advance(Duration.ofMinutes(1));
        orders.write("2,2");
        Table stock = new TableCreation(orders.catalog(), clock).create(new TableName("plant", "stock"), Definitions.schema("k"));
        List<Table> tables = List.of(orders.table(), stock);

        files.before("create", "stock/tag/tag-audit", () -> files.fail(0, 2, false));
        assertThatThrownBy(() -> Tagging.tagAll(tables, "audit", Optional.empty(), clock)).hasMessageContaining("injected failure");
        assertThat(tables).allMatch(table -> table.tags().names().isEmpty());
        assertThatThrownBy(() -> Tagging.tagAll(tables, "audit", Optional.of(first), clock)).hasMessageContaining("plant.stock");
        assertThat(tables).allMatch(table -> table.tags().names().isEmpty());

        Tagging.tagAll(tables, "audit", Optional.empty(), clock);
        assertThat(tables).allMatch(table -> table.tags().names().equals(List.of("audit")));
        Tagging.tagAll(List.of(orders.table()), "earlier", Optional.of(first), clock);
        assertThat(orders.rows(new Version.AtTag("earlier"))).containsExactly("1,1");
    }

    @Test
    void testPartitionsExpireByTheirValues()
    {
        orders.create("day,v", "partition=day", "partition.expiration-time=10 d", "partition.timestamp-formatter=yyyyMMdd");
        orders.write("20260201,1", "20260225,1", "7,1", "null,1");
        assertThat(orders.rows()).containsExactly("20260225,1", "7,1", "null,1");
        assertThat(new PartitionExpiry(orders.table(), clock).expire(Optional.of(Duration.ofDays(2)))).isEqualTo(1);
        assertThat(orders.rows()).containsExactly("7,1", "null,1");
    }

    @Test
    void testOnlyOldUnusedFilesOfTheTableAreOrphans()
    {
        orders.create("p,v", "partition=p");
        orders.write("1,1");
        orders.prepare("2,2");
        String foreign = orders.table().location() + "/notes/readme.txt";
        orders.storage().overwrite(foreign, new byte[1]);

        assertThat(new OrphanFiles(orders.table(), Clock.systemUTC()).remove(Duration.ofHours(1))).isZero();
        assertThat(orders.removeOrphans()).isEqualTo(1);
        assertThat(orders.storage().exists(foreign)).isTrue();
        assertThat(orders.rows()).containsExactly("1,1");
    }

    @Test
    void testUnreadableTagStopsTheDeletionOfFiles()
    {
        orders.create("k,v");
        orders.write("1,1");
        orders.overwrite("2,2");
        orders.storage().overwrite(orders.table().location() + "/tag/tag-damaged", new byte[] {'{'});
        assertThatThrownBy(() -> expireAll(orders.table())).hasMessageContaining("tag-damaged");
        assertThatThrownBy(orders::removeOrphans).hasMessageContaining("tag-damaged");
        assertThat(dataFiles()).isEqualTo(2);
    }

    @Test
    void testSnapshotThatExpiresInMidQuerySaysSo()
    {
        orders.create("k,v");
        orders.write("1,1");
        TableState pinned = TableState.resolve(orders.table(), Version.LATEST);
        List<Split> splits = Planner.plan(pinned, TupleDomain.all(), PlanOptions.DEFAULT).splits();
        Supplier<RuntimeException> readFailure = () -> pinned.explain(
                catchThrowableOfType(TrinoException.class, () -> NumberTable.read(pinned.schema().fields(), splits, (split, memory) ->
                        NumberTable.reader()
                                .read(pinned.table(), pinned.schema(), split, pinned.schema().fields(), TupleDomain.all(), ReadOptions.DEFAULT, memory))));
        orders.storage().delete(splits.getFirst().files().getFirst().path());
        assertThat(readFailure.get())
                .isInstanceOfSatisfying(TrinoException.class, e -> assertThat(e.getErrorCode()).isEqualTo(PAIMON_MISSING_FILE.toErrorCode()));

        orders.overwrite("2,2");
        expireAll(orders.table());
        assertThat(readFailure.get())
                .isInstanceOfSatisfying(TrinoException.class, e -> assertThat(e.getErrorCode()).isEqualTo(PAIMON_SNAPSHOT_EXPIRED.toErrorCode()));
        assertThatThrownBy(() -> Planner.plan(pinned, TupleDomain.all(), PlanOptions.DEFAULT))
                .hasMessageStartingWith("Snapshot 1 of table plant.orders expired");
    }

    @Test
    void testBranchesLeaveOtherTagsAlone()
    {
        orders.create("k,v");
        orders.write("1,1");
        orders.tag("base-of-x");
        orders.overwrite("2,2");
        expireAll(orders.table());
        Branching branching = new Branching(orders.table(), clock);
        assertThat(rows(branching.create("x", Optional.empty()))).containsExactly("2,2");
        branching.drop("x");
        assertThat(orders.table().tags().names()).containsExactly("base-of-x");
        assertThat(orders.rows(new Version.AtTag("base-of-x"))).containsExactly("1,1");

        branching.create("y", Optional.empty());
        branching.create("z", Optional.of("base-of-y"));
        branching.drop("y");
        assertThat(orders.table().tags().names()).contains("base-of-y");
    }

    private void expireAll(Table branch)
    {
        clock.advance(Duration.ofSeconds(1));
        new Expiry(branch, clock).expireOlderThan(Duration.ZERO);
    }

    private long dataFiles()
    {
        return orders.storage().listFiles(orders.table().location()).stream().filter(file -> file.location().fileName().startsWith("data-")).count();
    }

    private static List<String> rows(Table branch)
    {
        return NumberTable.rows(TableState.resolve(branch, Version.LATEST), TupleDomain.all());
    }
}
