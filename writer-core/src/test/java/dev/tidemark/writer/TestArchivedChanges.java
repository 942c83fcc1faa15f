package dev.tidemark.writer;

import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.snapshot.Consumers;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.TableScan;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.changes.ChangeStream;
import dev.tidemark.reader.changes.Changes;
import dev.tidemark.reader.changes.KeyLookup;
import dev.tidemark.reader.changes.Start;
import dev.tidemark.reader.sorted.HistoryLimits;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.Seeds;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.Rollback;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static io.trino.spi.type.BigintType.BIGINT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestArchivedChanges
{
    private static final Duration STEP = Duration.ofMinutes(15);
    private static final String KEYED = "primary-key=k bucket=1";
    private static final String SUMMED = KEYED + " merge-engine=aggregation fields.v.aggregate-function=sum";
    // Its changelog is made only when the test compacts it
    private static final String LAGGING = SUMMED + " changelog-producer=full-compaction write-only=true";

    private final ManualClock clock = new ManualClock();
    private final FaultyFileSystem files = new FaultyFileSystem();
    private final NumberTable orders = NumberTable.inMemory(files, clock);

    @Test
    void testGoesOverFromTheArchiveToTheTable()
    {
        create(KEYED);
        Instant beforeAll = clock.instant().minusSeconds(1);
        Instant first = write("1,10", "2,20");
        orders.tag("morning");
        write("1,11");
        orders.alter(new SchemaChange.AddColumn("w", DataType.of(TypeKind.BIGINT)));
        write("-D 2,20,null");
        expire();
        write("1,12,7");

        List<String> later = List.of("2 -U 1,10", "2 +U 1,11", "3 -D 2,20,null", "4 +I 1,12,7");
        for (Start start : List.of(new Start.AtSnapshot(2), new Start.AfterInstant(first), new Start.AfterTag("morning"))) {
            assertThat(drain(stream(start))).isEqualTo(later);
        }
        for (Start start : List.of(new Start.AtSnapshot(1), new Start.AfterInstant(beforeAll))) {
            assertThat(drain(stream(start))).isEqualTo(Stream.concat(Stream.of("1 +I 1,10", "1 +I 2,20"), later.stream()).toList());
        }
        assertThatThrownBy(() -> stream(new Start.AtSnapshot(9))).hasMessageContaining("Snapshot 9 of table plant.orders does not exist");
    }

    @Test
    void testLaggingChangelogTakesOverOnlyWhereItMeetsTheReaders()
    {
        create(LAGGING);
        write("1,1");
        orders.compact();
        write("1,2");
        write("1,4");
        expire();
        write("1,8");
        orders.compact();
        write("1,16");
        orders.compact();

        List<String> expected = List.of("1 +I 1,1", "3 -U 1,1", "3 +U 1,3", "4 -U 1,3", "4 +U 1,7", "5 -U 1,7", "5 +U 1,15", "8 -U 1,15", "8 +U 1,31");
        assertThat(drain(stream(new Start.AtSnapshot(1)))).isEqualTo(expected);
        assertThat(drainRestarting(new Start.AtSnapshot(1))).isEqualTo(expected);
        assertThatThrownBy(() -> stream(new Start.AtSnapshot(2))).hasMessageContaining("is a compaction whose changelog has expired");
        orders.table().consumers().set("bare", 3);
        assertThatThrownBy(() -> consumer("bare", Start.LATEST)).hasMessageContaining("rows could be lost or repeated");
    }

    @Test
    void testStreamThatFallsBehindGoesOnFromTheArchive()
    {
        create(LAGGING);
        write("1,1");
        orders.compact();
        ChangeStream stream = stream(Start.FULL);
        write("1,2");
        assertThat(drain(stream)).containsExactly("2 +I 1,1");
        ChangeStream between = stream(Start.FULL);
        assertThat(drain(between)).containsExactly("3 +I 1,1");
        ChangeStream slow = stream(new Start.AtSnapshot(2));
        Changes unvisited = slow.poll().orElseThrow();
        orders.compact();
        write("1,4");
        expire();

        assertThat(drain(stream)).containsExactly("3 -U 1,1", "3 +U 1,3", "5 -U 1,3", "5 +U 1,7");
        assertThat(FollowedRows.lines(unvisited)).containsExactly("2 +I 1,1");
        assertThat(drain(slow)).containsExactly("3 -U 1,1", "3 +U 1,3", "5 -U 1,3", "5 +U 1,7");
        assertThatThrownBy(between::poll).hasMessageContaining("rows could be lost or repeated");
    }

    @Test
    void testCommitThatExpiresWhileItIsReadComesFromTheArchive()
    {
        create(KEYED);
        write("1,1");
        ChangeStream stream = stream(Start.LATEST);
        write("1,2");
        orders.overwrite("1,3");
        clock.advance(STEP);
        files.before("read", "bucket-0", this::expire);
        assertThat(drain(stream)).containsExactly("2 -U 1,1", "2 +U 1,2", "3 -U 1,2", "3 +U 1,3");
    }

    @Test
    void testRollbackIsOneMoreChange()
    {
        create(KEYED);
        write("1,1");
        Instant erased = write("1,2");
        write("1,3");
        ChangeStream running = stream(Start.LATEST);
        consumer("stopped", Start.LATEST);
        new Rollback(orders.table(), clock).toSnapshot(1, false);
        clock.advance(STEP);
        write("1,4");

        List<String> expected = List.of("3 -U 1,2", "3 +U 1,3", "1 -U 1,3", "1 +U 1,1", "2 +I 1,4");
        ChangeStream stream = stream(new Start.AfterInstant(erased));
        assertThat(stream.hasPassed(2)).isFalse();
        assertThat(drain(stream)).isEqualTo(expected);
        assertThat(stream.hasPassed(2)).isTrue();
        assertThat(drain(running)).isEqualTo(expected.subList(2, 5));
        assertThat(drain(consumer("stopped", Start.LATEST))).isEqualTo(expected.subList(2, 5));

        write("1,5");
        orders.table().consumers().all().forEach(held -> orders.table().consumers().delete(held.consumerId()));
        expire();
        assertThat(drainRestarting(new Start.AtSnapshot(1))).filteredOn(line -> line.contains("+"))
                .containsExactly("1 +I 1,1", "2 +U 1,2", "3 +U 1,3", "1 +U 1,1", "2 +U 1,4", "3 +U 1,5");
        assertThatThrownBy(() -> stream(new Start.AtSnapshot(2))).hasMessageContaining("a rollback gave that id to several commits");
    }

    @Test
    void testGapIsNamed()
    {
        create(KEYED);
        write("1,1");
        write("1,2");
        retain(Optional.empty());
        Instant unknown = write("1,3");
        write("1,4");
        expire();
        retain(Optional.of("400 d"));
        write("1,5");
        for (int round = 0; round < 2; round++) {
            ChangeStream stream = stream(new Start.AtSnapshot(2));
            assertThat(FollowedRows.lines(stream.poll().orElseThrow())).containsExactly("2 -U 1,1", "2 +U 1,2");
            assertThatThrownBy(stream::poll).hasMessageContaining("beyond snapshot 2: its history has a gap from");
            assertThatThrownBy(() -> stream(new Start.AfterInstant(unknown))).hasMessageContaining("has a gap from");
            // The second time the gap is in the archive
            expire();
        }
        assertThatThrownBy(() -> stream(new Start.AtSnapshot(4))).hasMessageContaining("a gap lies before it. Start from snapshot 5");
        assertThat(drain(stream(new Start.AtSnapshot(5)))).containsExactly("5 -U 1,4", "5 +U 1,5");
    }

    @Test
    void testWhatCannotBeExactIsRefusedByName()
    {
        create(SUMMED + " changelog-producer=input");
        write("1,1");
        write("1,2");
        expire();
        assertThatThrownBy(() -> consumer("alerts", new Start.AtSnapshot(1))).hasMessageContaining("'changelog-producer' = 'input'");
        assertThatThrownBy(() -> consumer(Archive.CONSUMER, Start.LATEST)).hasMessageContaining("is reserved");
        assertThat(orders.table().consumers().all()).extracting(Consumers.Position::consumerId).containsExactly(Archive.CONSUMER);
    }

    @Test
    void testConsumerThatRetentionHasPassedIsRefused()
    {
        create(KEYED);
        write("1,1");
        write("1,2");
        write("1,3");
        expire();
        orders.table().consumers().set("bare", 2);
        assertThat(drain(consumer("bare", Start.LATEST))).containsExactly("2 -U 1,1", "2 +U 1,2", "3 -U 1,2", "3 +U 1,3");
        ChangeStream stream = stream(new Start.AtSnapshot(2));
        clock.advance(Duration.ofDays(500));
        write("1,4");
        List.of("bare", "bare.base").forEach(orders.table().consumers()::delete);
        expire();
        orders.table().consumers().set("bare", 2);
        assertThatThrownBy(stream::poll).hasMessageContaining("their retention has passed");
        assertThatThrownBy(() -> consumer("bare", Start.LATEST)).hasMessageContaining("has expired");
    }

    @Test
    void testKeyLookupAndScanReadTheArchive()
    {
        create("primary-key=k bucket=2");
        Instant first = write("1,10", "2,20", "3,30");
        write("1,11", "-D 2,20");
        KeyLookup early = new KeyLookup(orders.table(), new Version.AtInstant(first));
        orders.overwrite("4,40");
        clock.advance(STEP);
        expire();

        Set<List<Object>> keys = Set.of(List.of(1L), List.of(2L), List.of(4L));
        for (KeyLookup lookup : List.of(early, new KeyLookup(orders.table(), new Version.AtInstant(first)), lookupAt(1))) {
            assertThat(lookup.findAll(keys).values()).map(page -> BIGINT.getLong(page.getBlock(1), 0)).containsExactlyInAnyOrder(10L, 20L);
            assertThat(lookup.refreshed().findAll(keys)).containsOnlyKeys(List.of(List.of(4L)));
        }
        assertThat(lookupAt(2).findAll(keys).values()).map(page -> BIGINT.getLong(page.getBlock(1), 0)).containsExactly(11L);

        TableState state = TableState.resolve(orders.table(), new Version.AtSnapshot(2));
        List<Field> fields = state.schema().fields();
        assertThat(scan(TableScan.of(state))).containsExactly("1,11", "3,30");
        assertThat(scan(TableScan.of(state).withColumns(List.of(fields.getLast())))).containsExactly("11", "30");
        assertThat(scan(TableScan.of(state).withColumns(List.of()))).hasSize(2);
        // The value 10 is in the same file, as a version that has ended
        TupleDomain<Integer> filter = TupleDomain.withColumnDomains(Map.of(fields.getLast().id(), Domain.multipleValues(BIGINT, List.of(10L, 30L))));
        assertThat(scan(TableScan.of(state).withColumns(List.of(fields.getFirst())).withFilter(filter))).containsExactly("3");
        assertThat(scan(TableScan.of(TableState.resolve(orders.table(), new Version.AtInstant(first))))).containsExactly("1,10", "2,20", "3,30");
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {
            "primary-key=k bucket=2",
            "primary-key=k bucket=2 changelog-producer=input",
            "primary-key=k bucket=2 deletion-vectors.enabled=true",
            "primary-key=k bucket=2 deletion-vectors.enabled=true write-only=true",
            "primary-key=k bucket=2 sequence.field=p",
            "primary-key=k partition=p",
            "primary-key=k bucket=2 merge-engine=first-row ignore-delete=true",
            SUMMED,
            SUMMED + " changelog-producer=lookup",
            SUMMED + " changelog-producer=lookup write-only=true",
            SUMMED + " changelog-producer=lookup deletion-vectors.enabled=true",
            SUMMED + " changelog-producer=full-compaction",
            "partition=p",
    })
    void testChangesAddUpFromEveryInstant(String options)
    {
        HistoryLimits tiny = new HistoryLimits(5, 3, 10, 4, 8, 64, 512, 400, 16);
        for (int seed : Seeds.seeds(1).toArray()) {
            Random random = Seeds.random((seed * 1_000_003) + options.hashCode());
            (random.nextInt(3) > 0 ? tiny : HistoryLimits.DEFAULT).apply(() -> new TestArchivedChanges().play(options, random));
        }
    }

    @Tag("long")
    @Test
    void testArchiveIsNotReadForEachCommit()
    {
        create(KEYED + " write-only=true");
        for (int commit = 0; commit < 300; commit++) {
            write((commit % 7) + "," + commit);
        }
        expire();
        AtomicInteger reads = new AtomicInteger();
        countReads(reads);
        assertThat(drain(stream(new Start.AtSnapshot(1)))).hasSize(593);
        assertThat(reads).hasValueBetween(1, 100);
    }

    private void countReads(AtomicInteger reads)
    {
        files.before("read", ".parquet", () -> {
            reads.incrementAndGet();
            countReads(reads);
        });
    }

    // Where keys move between partitions, an overwrite of some partitions is refused if another has one of its keys
    private void overwrite(String[] records)
    {
        if (orders.schema().bucketMode() == BucketMode.CROSS_PARTITION) {
            List<CommitMessage> messages = orders.prepare(orders.table(), orders.schema(), WriteOptions.DEFAULT.overwriting(), records);
            orders.committer().commit(CommitRequest.of(messages).overwriting(_ -> true));
        }
        else {
            orders.overwrite(records);
        }
    }

    private void play(String options, Random random)
    {
        orders.create("k,v,p", (options + " tidemark.history.retention=400d num-sorted-run.compaction-trigger=3").split(" "));
        boolean keyed = orders.schema().hasPrimaryKey();
        // A key that moves is deleted from one partition and written to another, in either order
        List<Integer> upserts = !keyed || options.contains("merge-engine") || options.contains("sequence")
                ? List.of()
                : options.contains("partition") ? List.of(0, 2) : List.of(0);
        NavigableMap<Instant, List<String>> seen = new TreeMap<>();
        ChangeStream slow = stream(new Start.AtSnapshot(1));
        FollowedRows behind = new FollowedRows(List.of(), upserts);
        for (int step = 0; step < 16; step++) {
            switch (step == 0 ? -1 : random.nextInt(12)) {
                case 0, 1 -> orders.compact();
                case 2 -> orders.alter(new SchemaChange.AddColumn("c" + step, DataType.of(TypeKind.BIGINT)));
                case 3 -> overwrite(records(random, step, false));
                case 4 -> new Rollback(orders.table(), clock).toSnapshot(orders.table().snapshots().earliest().orElseThrow().id(), false);
                default -> orders.write(records(random, step, keyed && !options.contains("aggregation")));
            }
            seen.put(clock.instant(), orders.rows());
            clock.advance(STEP);
            if (step == 5 || step == 11) {
                expire();
            }
            if (step == 2) {
                orders.compact();
                follow(slow, behind);
            }
        }
        orders.compact();
        follow(slow, behind);
        behind.check("a stream that fell behind", orders.rows());
        for (Instant instant : seen.keySet()) {
            if (orders.table().snapshots().earliest().orElseThrow().time().isAfter(instant.plus(STEP))) {
                FollowedRows rows = new FollowedRows(seen.get(instant), upserts);
                String name = "from" + instant.toEpochMilli();
                for (ChangeStream stream = consumer(name, new Start.AfterInstant(instant)); ; ) {
                    Optional<Changes> changes = stream.poll();
                    if (changes.isEmpty()) {
                        break;
                    }
                    rows.apply(changes.get());
                    stream.acknowledge();
                    stream = random.nextInt(4) == 0 ? consumer(name, Start.LATEST) : stream;
                }
                rows.check("the changes after " + instant, orders.rows());
            }
        }
    }

    // No value of v is written twice
    private String[] records(Random random, int step, boolean deletes)
    {
        String added = ",1".repeat(orders.schema().fields().size() - 3);
        return IntStream.range(0, random.nextInt(1, 9))
                .mapToObj(index -> "%s%s,%s,%s%s"
                        .formatted(deletes && random.nextInt(4) == 0 ? "-D " : "", random.nextInt(10), (step * 10) + index + 1, random.nextInt(3), added))
                .toArray(String[]::new);
    }

    private static void follow(ChangeStream stream, FollowedRows rows)
    {
        Stream.generate(stream::poll).takeWhile(Optional::isPresent).forEach(changes -> rows.apply(changes.orElseThrow()));
    }

    private void create(String options)
    {
        orders.create("k,v", (options + " tidemark.history.retention=400d").split(" "));
    }

    private Instant write(String... records)
    {
        Instant time = clock.instant();
        orders.write(records);
        clock.advance(STEP);
        return time;
    }

    private void retain(Optional<String> retention)
    {
        orders.alter(new SchemaChange.SetOption(OptionKeys.HISTORY_RETENTION.key(), retention));
        clock.advance(STEP);
    }

    private void expire()
    {
        new Expiry(orders.table(), clock).expireOlderThan(Duration.ZERO);
        assertThat(orders.table().snapshots().ids()).hasSize(1);
    }

    private ChangeStream stream(Start start)
    {
        return new ChangeStream(orders.table(), start, Optional.empty());
    }

    private ChangeStream consumer(String name, Start start)
    {
        return new ChangeStream(orders.table(), start, Optional.of(name));
    }

    private KeyLookup lookupAt(long snapshotId)
    {
        return new KeyLookup(orders.table(), new Version.AtSnapshot(snapshotId));
    }

    // A new stream reads each commit, under one consumer
    private List<String> drainRestarting(Start start)
    {
        List<String> lines = new ArrayList<>();
        while (true) {
            ChangeStream stream = consumer("restarted", start);
            Optional<Changes> changes = stream.poll();
            if (changes.isEmpty()) {
                return lines;
            }
            lines.addAll(FollowedRows.lines(changes.get()));
            stream.acknowledge();
        }
    }

    private static List<String> drain(ChangeStream stream)
    {
        return Stream.generate(stream::poll).takeWhile(Optional::isPresent).flatMap(changes -> FollowedRows.lines(changes.orElseThrow()).stream()).toList();
    }

    private static List<String> scan(TableScan scan)
    {
        return NumberTable.read(scan.columns(), List.of(scan), TableScan::open);
    }
}
