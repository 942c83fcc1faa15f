package dev.tidemark.writer;

import com.google.common.collect.Iterables;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.archive.Period;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.Seeds;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.HistoryUpkeep;
import dev.tidemark.writer.upkeep.Rollback;
import dev.tidemark.writer.upkeep.Tagging;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Random;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestArchive
{
    private static final Duration STEP = Duration.ofMinutes(15);
    private static final String KEPT = " tidemark.history.retention=400d snapshot.num-retained.min=1 snapshot.time-retained=40min"
            + " num-sorted-run.compaction-trigger=3";

    private final ManualClock clock = new ManualClock();
    private final NumberTable orders = new NumberTable(Warehouse.inMemory().withCache(new MetadataCache(16 << 20)), clock);
    private final RecordedHistory history = new RecordedHistory(orders);

    @ParameterizedTest
    @ValueSource(strings = {"snapshot.num-retained.max=6", "snapshot.time-retained=20min"})
    void testSnapshotsAreArchivedWellBeforeTheyExpire(String limit)
    {
        orders.create("k,v", "tidemark.history.retention=1d", "snapshot.num-retained.min=1", "compaction.min.file-num=50", limit);
        Deque<Long> lastArchived = new ArrayDeque<>(List.of(0L, 0L));
        for (int commit = 0; commit < 10; commit++) {
            orders.write(commit + ",1");
            clock.advance(Duration.ofMinutes(4));
            long lastExpired = orders.table().snapshots().earliest().orElseThrow().id() - 1;
            assertThat(lastExpired).as("archived two writes ago").isLessThanOrEqualTo(lastArchived.removeFirst());
            lastArchived.add(Archive.open(orders.table()).map(archive -> archive.log().step(archive.state().last()).snapshot().id()).orElse(0L));
        }
        assertThat(orders.table().snapshots().exists(3)).isFalse();
    }

    /**
     * Such commits are read without their compactions' outputs, and for some tables without the files before them.
     */
    @ParameterizedTest
    @ValueSource(strings = {"ignore-delete=false", "ignore-delete=true", "sequence.field=v"})
    void testCompactedCommitsAfterTheArchive(String option)
    {
        orders.create("k,v", "primary-key=k", "bucket=1", "tidemark.history.retention=1d", "num-sorted-run.compaction-trigger=3", option);
        write("1,5", "2,5", "3,5", "4,5", "5,5", "6,5");
        upkeep().archive(newSimpleAggregatedMemoryContext());
        write("1,5", "7,1");
        write("-D 2,6", "-D 8,6");
        write("3,4", "9,1");
        write("2,4", "-D 7,2");
        orders.compact();
        write("-D 7,3", "8,1");
        write("-D 4,9", "3,7");
        write("4,5");
        history.checkAll();

        upkeep().archive(newSimpleAggregatedMemoryContext());
        history.checkAll();
    }

    @Test
    void testOddNumbersAsKeys()
    {
        orders.create("k DOUBLE, v", ("primary-key=k bucket=1" + KEPT).split(" "));
        WrittenTable table = new WrittenTable(orders.table(), WriteOptions.DEFAULT.withClock(clock));
        List<Double> keys = List.of(Double.NaN, 0.0, Double.NEGATIVE_INFINITY, -0.0, Double.POSITIVE_INFINITY);
        ArchiveScene.LIMITS.apply(() -> {
            for (int commit = 0; commit < 8; commit++) {
                table.write(Change.insert(keys.get(commit % 5), (long) commit), Change.insert(keys.get(commit * 2 % 5), 9L));
                history.record();
                clock.advance(STEP);
                table.expire();
            }
            history.checkAll();
        });
    }

    @Test
    void testExpiryIsHeldFromTheMomentThatTheOptionIsSet()
    {
        orders.create("k,v", "primary-key=k", "bucket=1", "write-only=true");
        retain(Optional.of("1 d"));
        assertThat(orders.table().consumers().nextSnapshot(Archive.CONSUMER)).contains(1L);
        write("1,1");
        write("1,2");
        assertThat(Archive.open(orders.table())).isEmpty();
        assertThatThrownBy(upkeep()::checkDroppable).hasMessageContaining("drop_history");
        assertThatThrownBy(upkeep()::drop).hasMessageContaining("still being recorded");

        retain(Optional.empty());
        assertThat(orders.table().consumers().all()).isEmpty();
        write("1,3");
        new Expiry(orders.table(), clock).expireOlderThan(Duration.ZERO);
        history.instants().forEach(history::check);
        assertThatThrownBy(upkeep()::checkDroppable).hasMessageContaining("drop_history");

        upkeep().drop();
        upkeep().checkDroppable();
        assertThatThrownBy(() -> history.check(history.instants().getFirst())).hasMessageContaining("have expired");
    }

    @Test
    void testDropSparesDataThatLiesInTheArchivesFolder()
    {
        orders.create("k", "data-file.path-directory=history");
        write("1");
        assertThatThrownBy(upkeep()::drop).hasMessageContaining("data-file.path-directory");
        assertThat(orders.rows()).containsExactly("1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"changelog-producer=input", "changelog-producer=lookup deletion-vectors.enabled=true"})
    void testLateRecordingStartsFromTagsAndChangelog(String options)
    {
        String kept = " snapshot.num-retained.min=1 snapshot.num-retained.max=1 changelog.num-retained.min=1 changelog.num-retained.max=50";
        orders.create("k,v", ("primary-key=k bucket=1 changelog.time-retained=50min " + options + kept).split(" "));
        write("1,1", "2,1");
        write("1,2");
        write("3,1");
        orders.tag("start");
        write("-D 2,1");
        write("1,3");
        write("2,2");
        assertThat(orders.table().changelogs().exists(1)).isFalse();
        history.forgetBefore(history.instants().get(2));

        retain(Optional.of("1 d"));
        clock.advance(Duration.ofHours(2));
        write("1,4");
        new Tagging(orders.table(), clock).delete("start");
        write("1,5");
        assertThat(orders.table().changelogs().exists(5)).isFalse();
        history.checkAll();
    }

    @Test
    void testRollbacksBeforeTheRecordingAreOneGap()
    {
        orders.create("k,v", "primary-key=k", "bucket=1");
        write("1,1");
        write("1,2");
        write("1,3");
        new Rollback(orders.table(), clock).toSnapshot(2, false);
        Instant between = clock.instant();
        clock.advance(STEP);
        new Rollback(orders.table(), clock).toSnapshot(1, false);
        retain(Optional.of("1 d"));
        upkeep().archive(newSimpleAggregatedMemoryContext());

        assertThatThrownBy(() -> history.check(between)).hasMessageContaining("has a gap");
        assertThat(orders.rows(new Version.AtInstant(clock.instant()))).containsExactly("1,1");
    }

    @Test
    void testRetentionDropsOldVersions()
    {
        orders.create("k,v", "primary-key=k", "bucket=1", "tidemark.history.retention=110min", "snapshot.num-retained.min=1", "snapshot.num-retained.max=2");
        for (int commit = 0; commit < 14; commit++) {
            write(commit == 0 ? "2,0" : "1," + commit);
        }
        List<Instant> instants = history.instants();
        assertThatThrownBy(() -> history.check(instants.get(4))).hasMessageContaining("The earliest instant that is kept is " + instants.get(5));
        history.forgetBefore(instants.get(5));
        history.checkAll();
        upkeep().archive(newSimpleAggregatedMemoryContext());
        // The quiet key's only version, and those of the last 8 commits
        assertThat(periods().getFirst().files().stream().mapToLong(file -> file.file().rowCount()).sum()).isEqualTo(9);
    }

    @Test
    void testRetentionWaitsForSnapshotsToExpire()
    {
        orders.create("k,v", "primary-key=k", "bucket=1", "tidemark.history.retention=1min", "snapshot.time-retained=1d");
        for (int commit = 0; commit < 3; commit++) {
            write("1," + commit);
        }
        upkeep().archive(newSimpleAggregatedMemoryContext());
        history.checkAll();
        new Expiry(orders.table(), clock).expireOlderThan(Duration.ZERO);
        assertThat(periods().getFirst().files().stream().mapToLong(file -> file.file().rowCount()).sum()).isEqualTo(1);
    }

    @Test
    void testStateThatNoReaderCanMergeIsAGap()
    {
        orders.create(
                "k,v",
                "primary-key=k",
                "bucket=1",
                "write-only=true",
                "merge-engine=aggregation",
                "fields.v.aggregate-function=max",
                "fields.v.ignore-retract=true",
                "tidemark.history.retention=1d");
        write("1,1");
        write("-D 1,1");
        Instant broken = clock.instant();
        orders.alter(new SchemaChange.SetOption("fields.v.ignore-retract", Optional.empty()));
        clock.advance(STEP);
        upkeep().archive(newSimpleAggregatedMemoryContext());
        upkeep().archive(newSimpleAggregatedMemoryContext());
        orders.overwrite("1,5");
        history.record();
        upkeep().archive(newSimpleAggregatedMemoryContext());
        new Expiry(orders.table(), clock).expireOlderThan(Duration.ofMillis(-1));

        history.instants().forEach(history::check);
        assertThatThrownBy(() -> history.check(broken)).hasMessageContaining("has a gap from " + broken);
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {"primary-key=k bucket=1", "bucket=-1"})
    void testPeriodsOfALargeTable(String options)
    {
        orders.create("k,a,b", (options + KEPT).split(" "));
        Random random = Seeds.random(Seeds.seeds(1).findFirst().orElseThrow());
        for (int commit = 0; commit < 24; commit++) {
            String[] records = random.ints(30_000, 0, 60_000)
                    .mapToObj(key -> (options.contains("key") && key % 7 == 0 && random.nextBoolean() ? "-D " : "")
                            + key + "," + random.nextLong() + "," + random.nextLong())
                    .toArray(String[]::new);
            if (commit % 10 == 9) {
                orders.overwrite(records[0].replace("-D ", ""));
                clock.advance(STEP);
            }
            orders.write(records);
            if (commit % 5 == 3) {
                history.record();
            }
            clock.advance(STEP);
        }
        history.checkAll();
        assertThat(periods().size() > 1).isEqualTo(orders.schema().hasPrimaryKey());
    }

    private List<Period> periods()
    {
        return Iterables.getOnlyElement(Archive.open(orders.table()).orElseThrow().periods().values());
    }

    private void write(String... records)
    {
        orders.write(records);
        history.record();
        clock.advance(STEP);
    }

    private void retain(Optional<String> retention)
    {
        orders.alter(new SchemaChange.SetOption(OptionKeys.HISTORY_RETENTION.key(), retention));
    }

    private HistoryUpkeep upkeep()
    {
        return new HistoryUpkeep(orders.table(), clock);
    }
}
