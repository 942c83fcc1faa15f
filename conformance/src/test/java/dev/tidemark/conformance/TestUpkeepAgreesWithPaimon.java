package dev.tidemark.conformance;

import com.google.common.base.Splitter;
import dev.tidemark.format.Table;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.AnalyzedStatistics;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.Seeds;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.TableRows;
import dev.tidemark.writer.TableWriter;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.MetadataCommits;
import dev.tidemark.writer.schema.TableCreation;
import dev.tidemark.writer.upkeep.Branching;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.Rollback;
import dev.tidemark.writer.upkeep.Tagging;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.table.source.StreamTableScan;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.stream.IntStream;

import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

/**
 * Definitions, tags, branches and long-lived changelog, made by one of Paimon and Tidemark and used by the other.
 */
final class TestUpkeepAgreesWithPaimon
{
    private static final Clock CLOCK = Clock.systemUTC();

    private PaimonWarehouse warehouse;

    @BeforeEach
    void createWarehouse(@TempDir Path directory)
    {
        warehouse = new PaimonWarehouse(directory);
    }

    @Test
    void testSameDefinitionsAreRejected()
    {
        String columns = "k INT, p INT, s INT, v INT, t TIMESTAMP(9), a ARRAY<INT>";
        List<Field> fields = table(warehouse.create("model", columns)).schemas().latest().fields();
        List<String> definitions = List.of(
                "primary-key=k bucket=2",
                "primary-key=k bucket=0",
                "primary-key=k bucket=-2",
                "bucket=-2",
                "bucket=2",
                "bucket=2 bucket-key=k",
                "bucket=2 bucket-key=a",
                "primary-key=k bucket-key=k",
                "primary-key=k bucket=2 bucket-key=v",
                "primary-key=k,p partition=p bucket=2 bucket-key=p",
                "primary-key=p partition=p",
                "primary-key=k partition=p",
                "primary-key=a",
                "primary-key=nothing",
                "changelog-producer=input",
                "primary-key=k sequence.field=s,v",
                "primary-key=k sequence.field=s,s",
                "primary-key=k partition=p sequence.field=s",
                "primary-key=k merge-engine=first-row sequence.field=s",
                "primary-key=k merge-engine=first-row changelog-producer=input",
                "primary-key=k merge-engine=first-row deletion-vectors.enabled=true",
                "primary-key=k deletion-vectors.enabled=true changelog-producer=full-compaction",
                "primary-key=k changelog-producer=lookup full-compaction.delta-commits=1",
                "primary-key=k merge-engine=partial-update fields.s.sequence-group=v fields.v.aggregate-function=sum",
                "primary-key=k merge-engine=partial-update fields.v.aggregate-function=sum",
                "primary-key=k merge-engine=partial-update fields.s.sequence-group=k",
                "primary-key=k merge-engine=partial-update fields.s.sequence-group=v fields.p.sequence-group=v",
                "primary-key=k merge-engine=partial-update fields.s.sequence-group=v partial-update.remove-record-on-delete=true",
                "primary-key=k merge-engine=partial-update ignore-delete=true partial-update.remove-record-on-delete=true",
                "primary-key=k merge-engine=aggregation fields.v.aggregate-function=median",
                "primary-key=k merge-engine=aggregation fields.nothing.aggregate-function=sum",
                "primary-key=k rowkind.field=nothing",
                "primary-key=k sequence.snapshot-ordering=true",
                "snapshot.num-retained.max=5",
                "snapshot.num-retained.min=2 snapshot.num-retained.max=5",
                "file.format=avro",
                "file.format=orc");
        for (int index = 0; index < definitions.size(); index++) {
            String name = "t" + index;
            String[] options = definitions.get(index).split(" ");
            Map<String, String> values = Splitter.on(' ').withKeyValueSeparator('=').split(definitions.get(index));
            Throwable theirs = catchThrowable(() -> warehouse.create(name, columns, options).load().copy(Map.of("any", "option")));
            Throwable ours = catchThrowable(
                    () -> TableCreation.firstSchema(new TableSchema(0, fields, 0, List.of(), List.of(), Options.of(values), Optional.empty(), 0), CLOCK));
            assertThat(ours == null).as("%s; Paimon: %s; Tidemark: %s", definitions.get(index), theirs, ours).isEqualTo(theirs == null);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"true", "false"})
    void testPartitionFoldersAreSpelledAlike(String legacy)
    {
        PaimonTable table = warehouse.create(
                "folders",
                "s STRING, d DATE, t0 TIME(0), t3 TIME(3), ts0 TIMESTAMP(0), ts6 TIMESTAMP(6), lt TIMESTAMP(3) WITH LOCAL TIME ZONE, n "
                        + "DECIMAL(20, 10), f FLOAT, v INT",
                "partition=s,d,t0,t3,ts0,ts6,lt,n,f",
                "partition.legacy-name=" + legacy);
        RandomValues values = new RandomValues(Seeds.random());
        table.commit(IntStream.range(0, 12)
                .mapToObj(_ -> new Change(RowKind.INSERT, table.load().rowType().getFieldTypes().stream().map(values::next).toList()))
                .filter(change -> String.valueOf(change.values().getFirst()).length() < 40)
                .toList());
        assertThat(new TableRows(table.tidemark()).rows()).isNotEmpty().containsExactlyInAnyOrderElementsOf(table.rows());
    }

    @Test
    void testPaimonGoesOnFromBranchRollbackAndStatistics()
    {
        PaimonTable orders = warehouse.create("orders", "k INT, v INT", "primary-key=k", "bucket=1").commit(insert(1, 1)).commit(insert(2, 2));
        Table table = table(orders);
        new Tagging(table, CLOCK).create("kept", Optional.of(1L), Optional.of(Duration.ofDays(1)));
        assertThat(orders.load().tagManager().getOrThrow("kept").getTagTimeRetained()).isEqualTo(Duration.ofDays(1));

        new Branching(table, CLOCK).create("trial", Optional.empty());
        orders.suffixed("branch_trial").commit(insert(3, 3));
        new Branching(table, CLOCK).fastForwardTo("trial");
        assertThat(orders.commit(insert(4, 4)).rows()).containsExactly(row(1, 1), row(2, 2), row(3, 3), row(4, 4));

        AnalyzedStatistics.Column column = new AnalyzedStatistics.Column(
                1, OptionalLong.of(4), Optional.of("1"), Optional.of("4"), OptionalLong.of(0), OptionalLong.empty(), OptionalLong.empty());
        new MetadataCommits(table, CLOCK).recordStatistics(new AnalyzedStatistics(4, 0, OptionalLong.of(4), OptionalLong.of(100), Map.of("v", column)));
        assertThat(orders.commit(insert(5, 5)).load().statistics().orElseThrow().colStats().get("v").distinctCount()).hasValue(4);

        orders.compact(true).setOptions("snapshot.num-retained.min=1", "snapshot.num-retained.max=1").commit(insert(6, 6));
        assertThat(orders.suffixed("branch_trial").rowsAt(2)).containsExactly(row(1, 1), row(2, 2));
        new Rollback(table, CLOCK).toTag("kept", true);
        assertThat(orders.commit(insert(7, 7)).rows()).containsExactly(row(1, 1), row(7, 7));
    }

    @Test
    void testPaimonGoesOnFromAReplacement()
    {
        PaimonTable orders = warehouse.create("orders", "p STRING, v INT", "partition=p").commit(insert("a", 1));
        TableSchema definition = Definitions.schema(
                "k INT, day INT", "partition=day", "primary-key=day,k", "bucket=1", "snapshot.num-retained.min=2", "snapshot.num-retained.max=2");
        Catalog catalog = Warehouse.inFolder(warehouse.root()).catalog();
        TableCreation.PendingTable pending = new TableCreation(catalog, CLOCK).begin(table(orders).name(), definition, true);
        try (TableWriter writer = new TableWriter(pending.table(), pending.schema(), WriteOptions.DEFAULT.overwriting(), newSimpleAggregatedMemoryContext())) {
            writer.write(WrittenTable.page(pending.schema(), List.of(row(1, 1))));
            TableCommit.finish(catalog, pending.table(), pending.schema(), CLOCK, CommitRequest.of(writer.prepare()));
        }
        assertThat(orders.commit(insert(2, 1)).commit(insert(3, 1)).compact(true).rows()).containsExactly(row(1, 1), row(2, 1), row(3, 1));
    }

    @ParameterizedTest
    @ValueSource(strings = {
            "tag.creation-period=daily", "tag.creation-period=hourly tag.period-formatter=without_dashes",
            "tag.creation-period-duration=8h tag.creation-delay=6h", "tag.automatic-completion=true tag.num-retained-max=2",
    })
    void testAutomaticTagsAreThoseOfPaimon(String options)
            throws Exception
    {
        String[] all = ("tag.automatic-creation=watermark " + options).split(" ");
        FileStoreTable theirs = warehouse.create("theirs", "k INT", all).load();
        Table ours = table(warehouse.create("ours", "k INT", all));
        TableCommit commit = new TableCommit(ours, ours.schemas().latest(), CLOCK);
        long identifier = 0;
        try (TableCommitImpl paimon = theirs.newCommit("job").ignoreEmptyCommit(false)) {
            for (int hour : List.of(10, 23, 24, 30, 37, 38, 101, 102, 130)) {
                long watermark = Instant.parse("2024-01-15T00:00:00Z").plus(Duration.ofHours(hour)).toEpochMilli();
                paimon.commit(new ManifestCommittable(++identifier, watermark));
                commit.commit(CommitRequest.of(identifier, List.of()).withWatermark(OptionalLong.of(watermark)).alsoIfEmpty());
            }
        }
        assertThat(tags(ours)).isNotEmpty().isEqualTo(tags(table(warehouse.table("theirs"))));
    }

    @ParameterizedTest
    @ValueSource(strings = {"changelog-producer=none", "changelog-producer=input", "changelog-producer=lookup deletion-vectors.enabled=true"})
    void testInstantsAreRebuiltFromTheChangelogThatPaimonKept(String options)
    {
        PaimonTable orders = warehouse.create(
                "orders",
                "k INT, v INT",
                ("primary-key=k bucket=1 snapshot.num-retained.min=1 snapshot.num-retained.max=1 changelog.num-retained.max=100 changelog.time-retained=1d "
                        + options).split(" "));
        Table table = table(orders);
        Random random = Seeds.random();
        Map<Instant, List<List<Object>>> seen = new LinkedHashMap<>();
        for (int step = 0; step < 9; step++) {
            if (step % 4 == 3) {
                orders.compact(true);
            }
            else {
                orders.commit(insert(random.nextInt(4), step), insert(random.nextInt(4), -step), delete(random.nextInt(4), null));
            }
            if (step == 4) {
                orders.tag("shift");
            }
            seen.put(table.snapshots().latest().orElseThrow().time(), orders.rows());
        }
        assertThat(table.snapshots().ids()).hasSize(1);
        seen.forEach((instant, rows) -> assertThat(new TableRows(orders.tidemark()).rows(new Version.AtInstant(instant)))
                .containsExactlyInAnyOrderElementsOf(rows));

        Instant beforeOverwrite = table.snapshots().latest().orElseThrow().time();
        orders.overwrite(insert(9, 9));
        Instant overwritten = table.snapshots().latest().orElseThrow().time();
        orders.commit(insert(8, 8));
        assertThat(new TableRows(orders.tidemark()).rows(new Version.AtInstant(beforeOverwrite)))
                .containsExactlyInAnyOrderElementsOf(seen.get(beforeOverwrite));
        assertThatThrownBy(() -> new TableRows(orders.tidemark()).rows(new Version.AtInstant(overwritten))).hasMessageContaining("is an overwrite");
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "input"})
    void testPaimonStreamsFromTheChangelogThatTidemarkKeptAndExpiresIt(String producer)
            throws Exception
    {
        PaimonTable orders = warehouse.create("orders", "k INT", "primary-key=k", "bucket=1", "changelog-producer=" + producer, "changelog.time-retained=1d");
        orders.commit(insert(1)).commit(insert(2)).compact(true).commit(insert(3));
        Table table = table(orders);
        new Expiry(table, Clock.offset(CLOCK, Duration.ofSeconds(1))).expireOlderThan(Duration.ZERO);
        assertThat(table.changelogs().ids()).containsExactly(1L, 2L, 3L);

        FileStoreTable streaming = orders.load().copy(Map.of("scan.snapshot-id", "1"));
        StreamTableScan scan = streaming.newStreamScan();
        List<Integer> keys = new ArrayList<>();
        for (int poll = 0; poll < 6; poll++) {
            streaming.newRead().createReader(scan.plan()).forEachRemaining(row -> keys.add(row.getInt(0)));
        }
        assertThat(keys).containsExactly(1, 2, 3);

        orders.setOptions("snapshot.num-retained.min=1", "snapshot.num-retained.max=1", "changelog.num-retained.max=2").commit(insert(4));
        assertThat(table.changelogs().ids()).containsExactly(4L);
        assertThat(orders.rows()).containsExactly(row(1), row(2), row(3), row(4));
    }

    private static List<String> tags(Table table)
    {
        return table.tags().all().stream().map(tag -> tag.name() + " on " + tag.snapshot().id()).toList();
    }

    private static Table table(PaimonTable table)
    {
        return table.tidemark();
    }
}
