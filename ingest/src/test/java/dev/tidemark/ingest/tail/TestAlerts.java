package dev.tidemark.ingest.tail;

import dev.tidemark.format.Table;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.changes.Start;
import dev.tidemark.reader.sorted.HistoryLimits;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.upkeep.Rollback;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.ingest.tail.Inbox.becomes;
import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

final class TestAlerts
{
    private static final Start FIRST = new Start.AtSnapshot(1);
    private static final Selection HOT = becomes("heat > 92");

    private final Warehouse warehouse = Warehouse.inMemory();

    @Test
    void testPartialRecordsAreMergedFirst()
    {
        WrittenTable machines = create("id INT, heat INT, status STRING", "primary-key=id", "merge-engine=partial-update", "changelog-producer=input")
                .with(insert(1, 95, null))
                .with(insert(1, null, "up"))
                .with(insert(1, 96, null))
                .with(insert(1, null, "down"))
                .with(insert(1, null, "up"));
        assertThat(inbox(machines).receive(FIRST, becomes("heat > 92 AND status = 'up'")).events()).containsExactly("2 +U [1, 95, up]", "5 +U [1, 96, up]");
    }

    @Test
    void testRowThatMovesOrIsWrittenAnewStaysSilent()
    {
        for (String buckets : List.of("bucket=-1", "bucket=2")) {
            Table table = Warehouse.inMemory().create("t", "id INT, line INT, heat INT", "primary-key=id", "partition=line", buckets);
            WrittenTable machines = new WrittenTable(table)
                    .with(insert(1, 1, 95), insert(2, 1, 50), insert(3, 1, 95))
                    .with(delete(1, 1, 95), insert(1, 2, 96), delete(2, 1, 50), insert(2, 2, 97), delete(3, 1, 95), insert(3, 1, 98));
            assertThat(inbox(machines).receive(FIRST, HOT).events()).containsExactlyInAnyOrder("1 +I [1, 1, 95]", "1 +I [3, 1, 95]", "2 +U [2, 2, 97]");
        }
    }

    @Test
    @Tag("long")
    void testManyMovesInLittleMemory()
    {
        int count = 60_000;
        WrittenTable machines = create("id INT, line INT, heat INT", "primary-key=id", "partition=line", "bucket=2")
                .with(IntStream.range(0, count).mapToObj(id -> insert(id, 1, id % 100 == 0 ? 50 : 95)).toList())
                .with(IntStream.range(0, count).boxed().flatMap(id -> Stream.of(delete(id, 1, null), insert(id, 2, 96))).toList());
        new HistoryLimits(2000, 500, 200_000, 4096, 1 << 20, 256 << 10, 256 << 20, 4 << 20, 1 << 15).apply(() ->
                assertThat(inbox(machines).receive(new Start.AtSnapshot(2), HOT).events())
                        .containsExactlyInAnyOrderElementsOf(IntStream.range(0, count / 100).mapToObj(n -> "2 +U [%s, 2, 96]".formatted(n * 100)).toList()));
    }

    @Test
    void testChangedColumnAndKind()
    {
        WrittenTable machines = machines().with(insert(1, 90), insert(2, null)).with(insert(1, 90), insert(2, 5)).with(delete(1, null));
        assertThat(inbox(machines).receive(FIRST, new Selection(Optional.empty(), List.of("HEAT"), Set.of())).events())
                .containsExactly("1 +I [1, 90]", "2 -U [2, null]", "2 +U [2, 5]", "3 -D [1, 90]");
        Selection updates = new Selection(Optional.empty(), List.of("heat"), Set.of(RowKind.UPDATE_AFTER));
        assertThat(new Inbox(machines.table(), "updates").receive(FIRST, updates).events()).containsExactly("2 +U [2, 5]");
    }

    @Test
    void testConditionFollowsItsColumn()
    {
        WrittenTable machines = create("id INT, heat INT", "primary-key=id", "bucket=1", "tidemark.history.retention=1 d")
                .with(insert(1, 95), insert(2, 7))
                .alter(new SchemaChange.RenameColumn(List.of("heat"), "degrees"), new SchemaChange.AddColumn("heat", DataType.of(TypeKind.INT)))
                .with(insert(1, 96, 99), insert(2, 97, 0))
                .alter(new SchemaChange.SetType(List.of("degrees"), DataType.STRING))
                .with(insert(3, "95", 0));
        Inbox inbox = inbox(machines).receive(FIRST, becomes("degrees > '92'"));
        assertThat(inbox.events()).containsExactly("1 +I [1, 95]", "2 +U [2, 97, 0]", "3 +I [3, 95, 0]");

        ConsumerStatus.release(machines.table(), "alert");
        machines.with(insert(4, "0", 0)).expire();
        assertThat(machines.table().snapshots().exists(3)).isFalse();
        assertThat(inbox(machines).receive(FIRST, becomes("degrees > '92'")).bodies()).isEqualTo(inbox.bodies());
        assertThat(new Inbox(machines.table(), "added").receive(FIRST, HOT).events()).containsExactly("2 +U [1, 96, 99]");
    }

    @Test
    void testColumnThatGoesStopsTheAlert()
    {
        WrittenTable machines = create("id INT, heat INT, load INT", "primary-key=id").with(insert(1, 1, 1));
        TailRun onHeat = inbox(machines).prepare(Start.LATEST, HOT);
        TailRun onLoad = new Inbox(machines.table(), "load").prepare(new Start.AtSnapshot(2), becomes("load > 1"));
        inbox(machines).receive(Start.LATEST, HOT);
        machines.alter(new SchemaChange.DropColumn(List.of("heat")), new SchemaChange.SetType(List.of("load"), DataType.STRING)).with(insert(1, "2"));
        assertThatThrownBy(() -> Inbox.run(onHeat)).hasMessageContaining("'heat', which was dropped from table test.t");
        assertThatThrownBy(() -> Inbox.run(onLoad)).hasMessageContaining("cannot compare varchar with");
        assertThat(machines.table().consumers().nextSnapshot("alert")).contains(2L);
    }

    @Test
    void testFirstStateIsFinishedAfterCompactionAndExpiry()
    {
        WrittenTable machines = machines().with(insert(1, 95), insert(2, 96), insert(3, 10));
        Inbox inbox = inbox(machines).receive(Start.FULL, HOT, 1);
        assertThat(ConsumerStatus.list(machines.table(), Instant.now()))
                .extracting(ConsumerStatus::id, ConsumerStatus::lag)
                .containsExactly(tuple("alert", 1L));
        machines.with(insert(1, 10), insert(2, 10), insert(3, 99)).with(insert(3, 10)).compact().expire();
        assertThat(inbox.receive(Start.FULL, HOT).events()).containsExactly("1 +I [1, 95]", "1 +I [2, 96]", "2 +U [3, 99]");
    }

    @Test
    void testIdsTellEqualEventsApart()
    {
        WrittenTable readings = create("heat INT").with(insert(1)).with(insert(95), insert(95));
        Inbox inbox = inbox(readings).receive(FIRST, Selection.ALL, 2).receive(FIRST, Selection.ALL);
        assertThat(inbox.events()).containsExactly("1 +I [1]", "2 +I [95]", "2 +I [95]");
        assertThat(new Inbox(readings.table(), "other").receive(FIRST, HOT).bodies().keySet()).hasSize(2).doesNotContainAnyElementsOf(inbox.bodies().keySet());

        new Rollback(readings.table(), Clock.systemUTC()).toSnapshot(1, true);
        readings.with(insert(95));
        assertThatThrownBy(() -> inbox.receive(FIRST, Selection.ALL)).hasMessageContaining("was rolled back");
        ConsumerStatus.release(readings.table(), "alert");
        assertThat(inbox.receive(FIRST, Selection.ALL).events()).containsExactly("1 +I [1]", "2 +I [95]", "2 +I [95]", "2 +I [95]");
    }

    @Test
    void testReleasingLetsExpiryGoOn()
    {
        WrittenTable machines = machines().with(insert(1, 1));
        Table table = machines.table();
        inbox(machines).receive(Start.LATEST, HOT);
        machines.with(insert(1, 2)).with(insert(1, 3)).expire();
        assertThat(table.snapshots().exists(1)).isTrue();
        assertThatThrownBy(() -> ConsumerStatus.release(table, "alert.base")).hasMessageContaining("Its consumers are [alert]");
        assertThatThrownBy(() -> ConsumerStatus.release(table, "tidemark-history")).hasMessageContaining("history_retention = DEFAULT");
        ConsumerStatus.release(table, "alert");
        machines.expire();
        assertThat(table.snapshots().exists(2)).isFalse();
    }

    private WrittenTable machines()
    {
        return create("id INT, heat INT", "primary-key=id", "bucket=1");
    }

    private WrittenTable create(String columns, String... options)
    {
        return new WrittenTable(warehouse.create("t", columns, options));
    }

    private static Inbox inbox(WrittenTable table)
    {
        return new Inbox(table.table(), "alert");
    }
}
