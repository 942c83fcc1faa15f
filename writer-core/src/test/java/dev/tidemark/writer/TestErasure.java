package dev.tidemark.writer;

import com.google.common.base.Throwables;
import com.google.common.collect.Iterables;
import dev.tidemark.format.erasure.KeyErasure;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.changes.ChangeStream;
import dev.tidemark.reader.changes.Changes;
import dev.tidemark.reader.changes.Start;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.testing.Seeds;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.erase.Eraser;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.schema.TableCreation;
import dev.tidemark.writer.upkeep.Branching;
import dev.tidemark.writer.upkeep.HistoryUpkeep;
import dev.tidemark.writer.upkeep.Tagging;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.TimeType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.ByteArrayOutputStream;
import java.time.Clock;
import java.time.Duration;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.logging.Handler;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import java.util.stream.LongStream;

import static dev.tidemark.writer.ErasedPeople.id;
import static dev.tidemark.writer.ErasureScene.AUTHOR;
import static dev.tidemark.writer.ErasureScene.HISTORY;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.spi.type.BigintType.BIGINT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

final class TestErasure
{
    private static final ErasedPeople FIVE = ErasedPeople.of(5);
    private static final Logger LOG = Logger.getLogger(Eraser.class.getName());

    @Test
    void testEveryPlaceOfAKey()
    {
        ErasureScene scene = ErasureScene.of("primary-key=id bucket=-1 changelog-producer=input changelog.time-retained=9d " + HISTORY);
        scene.write(1, 5, 6);
        scene.write(2, 4, 5);
        scene.expire();
        scene.write(3, 7, 8);
        scene.analyze();
        scene.written().prepare(scene.rowsOf(4, 5, 9));
        String untouched = scene.written().files().getLast().file().fileName();

        assertThat(scene.filesHolding(FIVE).stream().map(path -> path.replaceAll("-\\p{XDigit}{8}-.*", "")).distinct()).containsExactlyInAnyOrder(
                "bucket-0/data",
                "bucket-0/changelog",
                "index/index",
                "manifest/manifest",
                "statistics/stat",
                "history/bucket-0/versions",
                "history/manifest/manifest");
        ByteArrayOutputStream serverLog = new ByteArrayOutputStream();
        Handler handler = new StreamHandler(serverLog, new SimpleFormatter());
        LOG.addHandler(handler);
        Eraser.Result result = scene.erase(FIVE);
        LOG.removeHandler(handler);
        handler.close();
        assertThat(serverLog.toString(UTF_8))
                .contains("User dana erased 1 keys from table plant.orders in query query-1")
                .doesNotContain(Long.toString(id(5)));
        scene.checkErased(FIVE);
        assertThat(result.keyCount()).isEqualTo(1);
        assertThat(result.unreadFiles()).isZero();
        assertThat(scene.written().files()).anyMatch(entry -> entry.file().fileName().equals(untouched));

        KeyErasure logged = Iterables.getOnlyElement(KeyErasure.all(scene.table()));
        assertThat(logged.author()).isEqualTo(AUTHOR);
        assertThat(logged.keyCount()).isEqualTo(1);
        assertThat(logged.snapshotId()).hasValue(5);
        assertThat(logged.finished()).isPresent();
    }

    @Test
    void testRefusals()
    {
        ErasureScene scene = ErasureScene.of("primary-key=id bucket=1 " + HISTORY);
        scene.write(1, 5, 6);
        scene.store().tag("audit");
        new Branching(scene.table(), scene.clock()).create("trial", Optional.of("audit"));
        scene.table().consumers().set("flink", 1);
        assertRefused(scene, FIVE, "Tags: 'audit' (snapshot 1)", "Branches: 'trial'", "Consumers: 'flink' (at snapshot 1)");
        assertThatThrownBy(() -> new Eraser(scene.table().onBranch("trial"), scene.clock(), AUTHOR).erase(FIVE.filter(scene.store().schema())))
                .hasMessageContaining("Cannot erase from a branch");

        for (Domain domain : List.of(
                Domain.all(BIGINT), Domain.notNull(BIGINT), Domain.create(ValueSet.ofRanges(Range.lessThanOrEqual(BIGINT, Long.MAX_VALUE)), false))) {
            assertThatThrownBy(() -> scene.eraser().erase(TupleDomain.withColumnDomains(Map.of(0, domain)))).hasMessageContaining("true of every key");
        }
        assertThatThrownBy(() -> scene.eraser().erase(TupleDomain.withColumnDomains(Map.of(4, Domain.singleValue(BIGINT, 1L)))))
                .hasMessageContaining("names the column 'seq'");

        assertRefused(ErasureScene.of("bucket=-1 " + HISTORY), FIVE, "no primary key", "CREATE TABLE AS");
    }

    @Test
    void testTableThatRecordsNoHistory()
    {
        ErasureScene scene = ErasureScene.of("primary-key=id bucket=1 snapshot.time-retained=1d");
        scene.write(1, 4, 5, 6);
        scene.write(2, 5, 6);
        assertThat(scene.filesHolding(FIVE)).isNotEmpty();
        scene.erase(FIVE);
        scene.checkErased(FIVE);

        // Its snapshots go on expiring, and a later erasure also reaches the archive that the first has left
        scene.write(3, 5, 7);
        scene.write(4, 7);
        scene.expire();
        assertThat(scene.table().snapshots().ids()).hasSize(1);
        scene.erase(FIVE);
        assertThat(scene.filesHolding(FIVE)).isEmpty();
        assertThat(scene.store().rows(new Version.AtSnapshot(1))).hasSize(2);
        new HistoryUpkeep(scene.table(), scene.clock()).checkDroppable();
    }

    @Test
    void testWritesUnderWay()
    {
        ErasureScene scene = ErasureScene.of("primary-key=id bucket=-1 " + HISTORY);
        scene.write(1, 5, 6);
        List<CommitMessage> innocent = scene.written().prepare(scene.rowsOf(2, 6, 7));
        List<CommitMessage> withKey = scene.written().prepare(scene.rowsOf(3, 5, 8));
        CommitRequest compaction = scene.store().prepareCompaction();
        scene.erase(FIVE);

        assertThatThrownBy(() -> scene.written().commit(withKey)).hasMessageContaining("holds keys that were erased while it was under way");
        scene.act(() -> scene.written().commit(innocent));
        assertThat(scene.written().commit(compaction).snapshots()).isEmpty();
        scene.written().assertRows(scene.rowsOf(2, 6, 7).stream().map(Change::values).toList());
        scene.checkErased(FIVE);
    }

    @ParameterizedTest
    @ValueSource(strings = {
            "primary-key=id,site partition=site bucket=1",
            "primary-key=id,site partition=site bucket=-1",
            "primary-key=id partition=site bucket=-1",
    })
    @Tag("long")
    void testLongWriteOutlivesItsSnapshot(String options)
    {
        ErasureScene scene = ErasureScene.of(options + " " + HISTORY);
        scene.write(1, 2, 3, 4, 5);
        // Without a cache, the writer misses every file that the erasure has deleted
        WrittenTable uncached = new WrittenTable(Warehouse.inMemory(scene.files()).table(NumberTable.NAME.toString()), scene.written().options());
        try (TableWriter writer = new TableWriter(uncached.table(), uncached.schema(), uncached.options(), newSimpleAggregatedMemoryContext())) {
            uncached.write(writer, scene.rowsOf(2, 3));
            scene.erase(FIVE);
            uncached.write(writer, scene.rowsOf(2, 2, 4, 8));
            scene.act(() -> uncached.commit(writer.prepare()));
        }
        uncached.assertRows(scene.rowsOf(2, 2, 3, 4, 8).stream().map(Change::values).toList());
        scene.checkErased(FIVE);
    }

    @Test
    @Tag("long")
    void testOrphansOfOtherEngines()
    {
        ErasureScene scene = ErasureScene.of("primary-key=id bucket=1 " + HISTORY);
        scene.write(1, 5, 6);
        byte[] rows = scene.written().onlyFile();
        String folder = scene.table().location() + "/bucket-0/";
        scene.table().storage().writeNew(folder + "data-theirs-0.parquet", rows);
        scene.table().storage().writeNew(folder + ".data-theirs-1.tmp", rows);
        scene.table().storage().writeNew(folder + "data-unfinished-0.parquet", Arrays.copyOf(rows, rows.length / 2));

        assertThatThrownBy(() -> scene.erase(FIVE))
                .hasMessageContainingAll("not yet from all its files", "data-theirs-0.parquet", ".data-theirs-1.tmp", "retention_threshold");
        assertThat(scene.erase(ErasedPeople.of(7)).unreadFiles()).isEqualTo(1);
        assertThat(scene.table().storage().listByPrefix(folder.substring(0, folder.length() - 1), "data-").keySet())
                .contains("theirs-0.parquet", "unfinished-0.parquet");

        assertThat(new Eraser(scene.table(), scene.clock(), AUTHOR, Duration.ZERO).erase(FIVE.filter(scene.store().schema())).unreadFiles()).isZero();
        assertThat(scene.filesHolding(FIVE)).isEmpty();
        assertThat(KeyErasure.all(scene.table()).stream().filter(run -> run.finished().isEmpty())).singleElement().matches(run -> run.keyCount() == 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"changelog-producer=none", "changelog-producer=lookup", "deletion-vectors.enabled=true"})
    @Tag("long")
    void testStreamsGoOn(String option)
    {
        ErasureScene scene = ErasureScene.of("primary-key=id bucket=1 %s %s".formatted(option, HISTORY));
        scene.write(1, 4, 5, 6);
        ChangeStream behind = new ChangeStream(scene.table(), Start.LATEST, Optional.empty());
        scene.write(2, 5, 6);
        ChangeStream running = new ChangeStream(scene.table(), Start.LATEST, Optional.of("running"));
        new ChangeStream(scene.table(), Start.LATEST, Optional.of("stopped")).acknowledge();
        scene.erase(FIVE);
        scene.checkErased(FIVE);
        scene.write(3, 7);

        List<Object> seven = scene.rowsOf(3, 7).getFirst().values();
        assertThat(drain(running)).containsExactly(seven);
        assertThat(drain(new ChangeStream(scene.table(), Start.LATEST, Optional.of("stopped")))).containsExactly(seven);
        assertThat(drain(behind)).containsExactly(scene.rowsOf(1, 6).getFirst().values(), scene.rowsOf(2, 6).getFirst().values(), seven);
    }

    @Test
    @Tag("long")
    void testKeyThatOnlyTheHashIndexHas()
    {
        ErasureScene scene = ErasureScene.of("primary-key=id bucket=-1");
        scene.write(1, 4, 5, 6);
        scene.write(List.of(scene.record(RowKind.DELETE, 4, 1, 1), scene.record(RowKind.DELETE, 5, 2, 1)));
        scene.act(scene.store()::compact);
        scene.expire();
        scene.seen().clear();
        scene.store().alter(new SchemaChange.SetOption("tidemark.history.retention", Optional.of("1 d")));

        assertThat(scene.erase(FIVE).keyCount()).isZero();
        scene.checkErased(FIVE);
        // A running Paimon job counts on the bucket of a deleted key
        assertThat(scene.filesHolding(ErasedPeople.of(4))).singleElement().asString().startsWith("index/");
    }

    @Test
    @Tag("long")
    void testHashThatAnotherKeyShares()
    {
        ErasureScene scene = ErasureScene.of("primary-key=id bucket=-1 " + HISTORY);
        List<Field> key = scene.store().schema().trimmedKey();
        Map<Integer, Long> owners = new HashMap<>();
        Random random = Seeds.random();
        Long twin = null;
        long id = 0;
        while (twin == null) {
            id = random.nextLong();
            twin = owners.put(BinaryRow.of(key, List.of(id)).hash(), id);
        }
        scene.write(List.of(Change.insert(id, "", "", 1, 1), Change.insert(twin, "", "", 1, 1)));
        scene.eraser().erase(TupleDomain.withColumnDomains(Map.of(0, Domain.singleValue(BIGINT, id))));

        scene.written().assertRows(List.of(Change.row(twin, "", "", 1, 1)));
        assertThat(FileContents.holding(scene.table(), List.of(BinaryRow.of(key, List.of(id)).hash()))).hasSize(1);
    }

    @Test
    @Tag("long")
    void testManyKeysAreCountedInPasses()
    {
        ErasureScene scene = ErasureScene.of("primary-key=id bucket=2 target-file-size=1kb deletion-vectors.enabled=true " + HISTORY);
        scene.write(LongStream.range(0, 900).mapToObj(id -> Change.insert(id, "", "", 1, 1)).toList());
        scene.write(LongStream.range(0, 300).mapToObj(id -> Change.insert(3 * id, "", "", 2, 2)).toList());
        List<List<Object>> kept = scene.written().rows().stream().filter(row -> (long) row.getFirst() < 50 || (long) row.getFirst() > 249).toList();
        TupleDomain<Integer> filter = TupleDomain.withColumnDomains(
                Map.of(0, Domain.create(ValueSet.ofRanges(Range.range(BIGINT, 50L, true, 249L, true)), false)));

        ArchiveScene.LIMITS.apply(() -> assertThat(scene.eraser().erase(filter).keyCount()).isEqualTo(200));
        scene.written().assertRows(kept);
    }

    @Test
    @Tag("long")
    void testKeyThatIsATimeOfDay()
    {
        WrittenTable shifts = new WrittenTable(Warehouse.inMemory().create("shifts", "begins TIME(0)", "primary-key=begins", "tidemark.history.retention=1d"))
                .with(Change.insert(LocalTime.MIDNIGHT), Change.insert(LocalTime.NOON));
        new Eraser(shifts.table(), Clock.systemUTC(), AUTHOR).erase(TupleDomain.withColumnDomains(Map.of(0, Domain.singleValue(TimeType.TIME_SECONDS, 0L))));
        shifts.assertRows(List.of(List.of(LocalTime.NOON)));
    }

    @Test
    @Tag("long")
    void testArchiveWhoseRecordingIsOff()
    {
        ErasureScene scene = ErasureScene.of("primary-key=id bucket=1 " + HISTORY);
        scene.write(1, 5, 6);
        scene.write(2, 5, 7);
        scene.expire();
        scene.act(() -> scene.store().alter(new SchemaChange.SetOption("tidemark.history.retention", Optional.empty())));
        scene.write(3, 5, 6);
        scene.write(4, 6, 8);
        scene.erase(FIVE);
        scene.checkErased(FIVE);
        assertThat(scene.table().consumers().all()).isEmpty();
    }

    @Test
    @Tag("long")
    void testColumnsThatWereRenamedOrDropped()
    {
        ErasureScene scene = ErasureScene.of("primary-key=id bucket=1 " + HISTORY);
        scene.write(1, 5, 6);
        scene.written().prepare(scene.rowsOf(2, 5));
        scene.act(() -> scene.store().alter(new SchemaChange.RenameColumn(List.of("id"), "person"), new SchemaChange.DropColumn(List.of("note"))));
        scene.write(List.of(Change.insert(id(7), "", 1, 1)));
        assertThat(scene.erase(FIVE).keyCount()).isEqualTo(1);
        scene.checkErased(FIVE);
    }

    @Test
    @Tag("long")
    void testReplacements()
    {
        ErasureScene scene = ErasureScene.of("primary-key=id bucket=1 " + HISTORY);
        scene.write(1, 5, 6);
        ErasureScene otherKey = scene.copy();
        replace(scene, "primary-key=id", "bucket=-1");
        scene.write(2, 5, 7);
        assertThat(scene.erase(FIVE).keyCount()).isEqualTo(1);
        scene.checkErased(FIVE);

        replace(otherKey, "primary-key=id,site", "bucket=1");
        assertRefused(otherKey, FIVE, "before a replacement", "the primary key [id bigint]");
        otherKey.expire();
        assertRefused(otherKey, FIVE, "before a replacement", "the primary key [id bigint]");

        ErasureScene noKey = ErasureScene.of("bucket=-1 " + HISTORY);
        noKey.write(1, 5);
        replace(noKey, "primary-key=id", "bucket=1");
        assertRefused(noKey, FIVE, "before a replacement", "no primary key");
    }

    @Test
    @Tag("long")
    void testTagsCanBeMadeAgain()
    {
        ErasureScene scene = ErasureScene.of("primary-key=id bucket=1 " + HISTORY);
        scene.write(1, 5, 6);
        scene.write(2, 7);
        scene.expire();
        Tagging tagging = new Tagging(scene.table(), scene.clock());
        tagging.create("copied", Optional.of(1L), Optional.empty());
        assertRefused(scene, FIVE, "'copied' (snapshot 1)");
        tagging.delete("copied");
        scene.files().before("create", "tag-copied", () -> scene.erase(FIVE));
        assertThatThrownBy(() -> tagging.create("copied", Optional.of(1L), Optional.empty())).hasMessageContaining("keys were erased during its copy");
        tagging.create("copied", Optional.of(1L), Optional.empty());
        scene.checkErased(FIVE);
        assertThat(new TableRows(scene.table()).rows(new Version.AtTag("copied"))).containsExactly(scene.rowsOf(1, 6).getFirst().values());
    }

    @Test
    @Tag("long")
    void testStreamingWriterFindsItsLastCommit()
    {
        ErasureScene scene = ErasureScene.of("primary-key=id bucket=1 " + HISTORY);
        CommitRequest request = CommitRequest.of(7, scene.written().prepare(scene.rowsOf(1, 5, 6)));
        scene.act(() -> new TableCommit(scene.table(), scene.store().schema(), scene.clock(), "job").commit(request));
        scene.erase(FIVE);
        assertThat(new TableCommit(scene.table(), scene.store().schema(), scene.clock(), "job").commit(request).repeated()).isTrue();
        scene.checkErased(FIVE);
    }

    @Test
    @Tag("long")
    void testErrorsNameNoPartition()
    {
        ErasureScene scene = ErasureScene.of("primary-key=id,site partition=site bucket=1 " + HISTORY);
        scene.write(1, 5);
        scene.table().storage().delete(scene.table().paths(scene.store().schema()).dataFile(scene.written().files().getFirst()));
        Throwable failure = catchThrowable(() -> scene.elsewhere().erase(new ErasedPeople(List.of(), false, OptionalInt.of(2))));
        assertThat(Throwables.getStackTraceAsString(failure)).contains("site=.../bucket-0/data-").doesNotContain(ErasedPeople.site(2));
    }

    private static void replace(ErasureScene scene, String... options)
    {
        scene.act(() -> {
            TableCreation.PendingTable pending = new TableCreation(scene.store().catalog(), scene.clock())
                    .begin(NumberTable.NAME, Definitions.schema(ErasureScene.COLUMNS, options), true);
            TableCommit.finish(scene.store().catalog(), pending.table(), pending.schema(), scene.clock(), CommitRequest.of(List.of()));
        });
    }

    private static List<List<Object>> drain(ChangeStream stream)
    {
        List<List<Object>> rows = new ArrayList<>();
        for (Optional<Changes> next = stream.poll(); next.isPresent(); next = stream.poll()) {
            Changes changes = next.get();
            changes.forEach((_, page, position) -> rows.add(PlainValues.rows(PlainValues.types(changes.columns()), page).get(position)));
        }
        return rows;
    }

    private static void assertRefused(ErasureScene scene, ErasedPeople keys, String... message)
    {
        scene.files().heal();
        assertThatThrownBy(() -> scene.erase(keys)).hasMessageContainingAll(message);
        assertThat(scene.files().heal()).as("whether each operation changed a file").doesNotContain(true);
    }
}
