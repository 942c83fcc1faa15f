package dev.tidemark.writer.commit;

import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.Snapshots;
import dev.tidemark.format.snapshot.TimeSummary;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.lineage.TimeSearch;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.Seeds;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.NumberTable;
import dev.tidemark.writer.upkeep.Branching;
import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Searches by time, without a cache, against a look at every snapshot.
 */
final class TestTimeSummaries
{
    private static final long START = 1_772_323_200_000L;

    private final FaultyFileSystem files = new FaultyFileSystem();
    private final ManualClock clock = new ManualClock();
    private final NumberTable orders = NumberTable.inMemory(files, clock).create("k,v");

    @Test
    void testRandomHistories()
    {
        Seeds.repeat(4, (_, random, log) -> {
            Table table = Warehouse.inMemory().create("t", "n INT");
            int skew = List.of(0, 3, 40, 2000).get(random.nextInt(4));
            long now = START;
            for (int move = 0; move < 12; move++) {
                int own = random.nextInt(3);
                int count = 1 + random.nextInt(40);
                log.add("%s commits, %s of 2 with a summary".formatted(count, own));
                for (int commit = 0; commit < count; commit++) {
                    now += random.nextInt(10);
                    append(table, now + (random.nextInt(8) == 0 ? random.nextInt(-skew, skew + 1) : 0), random.nextInt(2) < own);
                }
                List<Long> ids = table.snapshots().ids();
                int kept = 1 + random.nextInt(ids.size());
                if (random.nextInt(4) == 0) {
                    log.add("rollback to " + ids.get(kept - 1));
                    table.snapshots().writeLatestHint(ids.get(kept - 1));
                    ids.subList(kept, ids.size()).forEach(table.snapshots()::delete);
                }
                else if (random.nextInt(4) == 0) {
                    log.add("expiry up to " + ids.get(kept - 1));
                    ids.subList(0, kept - 1).forEach(table.snapshots()::delete);
                }
                List<Snapshot> all = table.snapshots().all();
                for (int query = 0; query < 6; query++) {
                    long time = random.nextLong(START - 20, now + 20);
                    checkInstant(table, all, time);
                    checkSpan(table, all, time, time + random.nextInt(100));
                }
            }
        });
    }

    @Test
    void testReadsGrowWithTheLogarithm()
    {
        // Clocks that agree, two that are a few commits apart, and one that is now and then far out
        List<LongUnaryOperator> clocks = List.of(_ -> 0, id -> (id % 2) * 3500, id -> id % 97 == 0 ? 10_000_000 : 0);
        for (LongUnaryOperator offset : clocks) {
            for (int foreign : List.of(0, 5)) {
                FaultyFileSystem store = new FaultyFileSystem();
                Table table = Warehouse.inMemory(store).create("t", "n INT");
                long last = 0;
                for (int size : List.of(100, 1000)) {
                    for (; last < size; last++) {
                        append(table, START + (1000 * last) + offset.applyAsLong(last + 1), last % 10 >= foreign);
                    }
                    long most = mostReads(store, table, size);
                    assertThat(most).isLessThan(size == 100 ? 25 : 35);
                }
            }
        }
    }

    @Test
    void testLongHistoryOfAnotherEngineIsSummarizedInSteps()
    {
        Table table = orders.table();
        for (int commit = 0; commit < 1500; commit++) {
            append(table, START - 1_500_000 + (1000L * commit), false);
        }
        List<Integer> operations = new ArrayList<>();
        for (int commit = 0; commit < 3; commit++) {
            files.heal();
            append(table, START, true);
            operations.add(files.heal().size());
        }
        assertThat(operations.get(0)).isBetween(1000, 1100);
        assertThat(operations.get(1)).isBetween(400, 550);
        assertThat(operations.get(2)).isLessThan(10);
        files.heal();
        assertThat(new Timeline(table).lastIdAt(Instant.ofEpochMilli(START - 1_490_000))).isEqualTo(11);
        assertThat(files.heal()).hasSizeLessThan(30);
    }

    @Test
    void testFastForwardGivesNewTimes()
    {
        orders.write("1,1");
        Table branch = new Branching(orders.table(), clock).create("b", Optional.empty());
        for (int commit = 0; commit < 5; commit++) {
            clock.advance(Duration.ofMinutes(1));
            orders.writeTo(branch, "2,2");
        }
        Instant before = clock.instant();
        clock.advance(Duration.ofMinutes(1));
        new Branching(orders.table(), clock).fastForwardTo("b");
        assertThat(orders.rows(new Version.AtInstant(before))).containsExactly("1,1");
        Snapshots snapshots = orders.table().snapshots();
        assertThat(TimeSummary.read(Table.MAIN_BRANCH, snapshots.get(6), snapshots.get(5)).orElseThrow().blocks())
                .containsExactly(new TimeSummary.Block(1, 5, START, clock.millis(), 0));
    }

    @Test
    void testCopiedOrDamagedSummaryDoesNotCount()
    {
        Stream.of("1,1", "2,2", "3,3").forEach(orders::write);
        Snapshot previous = orders.table().snapshots().get(2);
        Snapshot last = orders.table().snapshots().get(3);
        assertThat(TimeSummary.read("main", last, previous)).isPresent();
        assertThat(TimeSummary.read("b", last, previous)).isEmpty();
        assertThat(TimeSummary.read("main", last, previous.withTime(1))).isEmpty();
        assertThat(TimeSummary.read("main", snapshot(4, START).withProperties(last.properties()), last)).isEmpty();
        assertThat(TimeSummary.read("main", Snapshot.fromJson(last.toJson().replace("all 1,2,17", "all 1,2,18")), previous)).isEmpty();
    }

    private static long mostReads(FaultyFileSystem store, Table table, int size)
    {
        List<Snapshot> all = table.snapshots().all();
        long most = 0;
        for (int commit = 5; commit < size; commit += size / 9) {
            store.heal();
            checkInstant(table, all, START + (1000L * commit));
            most = Math.max(most, store.heal().size());
        }
        return most;
    }

    private static void checkInstant(Table table, List<Snapshot> all, long time)
    {
        Instant instant = Instant.ofEpochMilli(time);
        Optional<Snapshot> expected = all.reversed().stream().filter(commit -> commit.timeMillis() <= time).findFirst();
        if (expected.isEmpty() && all.getFirst().id() > 1) {
            assertThatThrownBy(() -> new Timeline(table).commitAt(instant)).hasMessageContaining("have expired");
        }
        else {
            assertThat(new Timeline(table).commitAt(instant)).isEqualTo(expected);
        }
    }

    private static void checkSpan(Table table, List<Snapshot> all, long from, long until)
    {
        TimeSearch search = new TimeSearch(table, Instant.ofEpochMilli(from), Instant.ofEpochMilli(until));
        List<Snapshot> met = new ArrayList<>();
        for (Optional<Snapshot> commit = Optional.of(all.getLast()); commit.isPresent(); commit = search.commit(search.nextBelow(commit.get()))) {
            met.add(commit.get());
        }
        assertThat(met).containsAll(all.stream().filter(commit -> from <= commit.timeMillis() && commit.timeMillis() <= until).toList());
    }

    // One without a summary has the properties of the commit before it, as some of Paimon's have
    private static void append(Table table, long time, boolean summarized)
    {
        Optional<Snapshot> previous = table.snapshots().latest();
        Snapshot snapshot = snapshot(previous.map(Snapshot::id).orElse(0L) + 1, time);
        Map<String, String> copied = previous.filter(commit -> commit.id() % 3 == 0).map(Snapshot::properties).orElse(Map.of());
        table.snapshots().create(summarized ? new TimeSummaries(table).addTo(snapshot, previous) : snapshot.withProperties(copied));
        table.snapshots().writeLatestHint(snapshot.id());
    }

    private static Snapshot snapshot(long id, long time)
    {
        return Snapshot.fromJson(
                """
                {"id": %s, "schemaId": 0, "baseManifestList": "base", "deltaManifestList": "%s", "commitUser": "u", "commitIdentifier": 1,
                 "commitKind": "APPEND", "timeMillis": %s}
                """.formatted(id, UUID.randomUUID(), time));
    }
}
