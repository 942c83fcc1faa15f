package dev.tidemark.conformance.write;

import com.google.common.base.Stopwatch;
import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonValues;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.format.Table;
import dev.tidemark.format.erasure.KeyErasure;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.ErasedPeople;
import dev.tidemark.writer.FileContents;
import dev.tidemark.writer.TableRows;
import dev.tidemark.writer.erase.Eraser;
import dev.tidemark.writer.upkeep.HistoryUpkeep;
import io.trino.filesystem.FileEntry;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.operation.LocalOrphanFilesClean;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.StreamTableCommit;
import org.apache.paimon.table.sink.StreamTableWrite;
import org.apache.paimon.table.sink.StreamWriteBuilder;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.StreamTableScan;
import org.apache.paimon.table.source.TableScan;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.writer.ErasedPeople.id;
import static dev.tidemark.writer.TableRows.assertSameRows;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static org.apache.paimon.data.BinaryRow.EMPTY_ROW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Erases keys from tables that Paimon's library has written, and lets it go on with them.
 */
@Tag("interop")
final class TestEraseBesidePaimon
{
    private static final ErasedPeople KEYS = ErasedPeople.of(0, 5);
    private static final Authorship AUTHOR = new Authorship("dana", Optional.empty());

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {
            "primary-key=id bucket=2 file.format=orc changelog-producer=input changelog.time-retained=9d",
            "primary-key=id bucket=1 deletion-vectors.enabled=true file-index.bitmap.columns=note,id",
            "primary-key=id bucket=1 file-index.bitmap.columns=note file-index.in-manifest-threshold=1b changelog-producer=lookup",
            "primary-key=id bucket=-1 dynamic-bucket.target-row-num=3 file.format=avro data-file.thin-mode=true",
            "primary-key=id,site partition=site bucket=1 merge-engine=aggregation fields.amount.aggregate-function=sum",
            "primary-key=id bucket=-2 postpone.default-bucket-num=2 postpone.batch-write-fixed-bucket=false",
    })
    void testPaimonGoesOn(String options)
            throws Exception
    {
        // The twin never gets the keys
        PaimonPlayer erased = new PaimonPlayer(create("erased", options), Table.MAIN_BRANCH);
        PaimonPlayer twin = new PaimonPlayer(create("twin", options), Table.MAIN_BRANCH);
        Table table = erased.main().tidemark();
        Map<Long, List<List<Object>>> seen = new HashMap<>();
        List<List<Change>> writes = List.of(
                records(RowKind.INSERT, 1, 0, 1, 2, 3, 4, 5, 6, 7),
                records(RowKind.INSERT, 2, 3, 5, 8),
                records(options.contains("aggregation") ? RowKind.INSERT : RowKind.DELETE, 2, 0, 4),
                records(RowKind.INSERT, 3, 3, 5, 6));
        for (List<Change> write : writes) {
            erased.write(write);
            twin.write(write.stream().filter(record -> !KEYS.include(record.values())).toList());
            if (seen.isEmpty()) {
                erased.compact(true);
                twin.compact(true);
            }
            seen.put(erased.main().latestSnapshotId(), twin.main().rows());
        }
        List<Object> values = KEYS.values(table.schemas().latest());
        assertThat(FileContents.holding(table, values)).isNotEmpty();

        assertThat(erase(table).keyCount()).isEqualTo(2);
        assertThat(FileContents.holding(table, values)).isEmpty();
        erased.main().assertRows(twin.main().rows());
        FileStoreTable loaded = erased.table();
        ReadBuilder three = loaded.newReadBuilder().withFilter(new PredicateBuilder(loaded.rowType()).equal(0, id(3)));
        assertThat(read(loaded, three, three.newScan().plan())).containsAll(twin.main().rows().stream().filter(ErasedPeople.of(3)::include).toList());
        assertThat(erased.main().suffixed("files").rows()).isNotEmpty();

        for (PaimonPlayer player : List.of(erased, twin)) {
            player.write(records(RowKind.INSERT, 4, 2, 5));
            player.compact(true);
        }
        new HistoryUpkeep(table, Clock.systemUTC()).archive(newSimpleAggregatedMemoryContext());
        erased.main().setOptions("snapshot.num-retained.min=1", "snapshot.num-retained.max=1");
        for (PaimonPlayer player : List.of(erased, twin)) {
            player.write(records(RowKind.INSERT, 5, 1));
        }
        new LocalOrphanFilesClean(erased.table(), System.currentTimeMillis() + 60_000).clean();
        erased.main().assertRows(twin.main().rows());
        seen.forEach((id, rows) -> assertSameRows("snapshot " + id, new TableRows(table).rows(new Version.AtSnapshot(id)), rows));
        assertThat(KeyErasure.all(table)).hasSize(1);
    }

    @Test
    void testStreamingJobs()
            throws Exception
    {
        PaimonTable paimon = create("streamed", "primary-key=id bucket=1");
        FileStoreTable loaded = paimon.load();
        StreamWriteBuilder job = loaded.newStreamWriteBuilder().withCommitUser("job");
        ReadBuilder reader = loaded.copy(Map.of("consumer-id", "reader")).newReadBuilder();
        try (StreamTableWrite write = job.newWrite(); StreamTableCommit commit = job.newCommit()) {
            List<CommitMessage> first = prepare(loaded, write, 1, records(RowKind.INSERT, 1, 4, 5, 6));
            commit.commit(1, first);
            StreamTableScan scan = reader.newStreamScan();
            assertThat(read(loaded, reader, scan.plan())).hasSize(3);
            scan.notifyCheckpointComplete(scan.checkpoint());

            List<CommitMessage> innocent = prepare(loaded, write, 2, records(RowKind.INSERT, 2, 6));
            erase(paimon.tidemark());
            // As after a restart from the first checkpoint
            assertThat(commit.filterAndCommit(Map.of(1L, first))).isZero();
            commit.commit(2, innocent);
            List<List<Object>> streamed = new ArrayList<>();
            while (scan.checkpoint() <= paimon.latestSnapshotId()) {
                streamed.addAll(read(loaded, reader, scan.plan()));
            }
            assertThat(streamed).containsExactly(records(RowKind.INSERT, 2, 6).getFirst().values());
            scan.notifyCheckpointComplete(scan.checkpoint());

            // Nothing could stop Paimon from committing this file once it is gone
            List<CommitMessage> withKey = prepare(loaded, write, 3, records(RowKind.INSERT, 3, 5, 7));
            assertThatThrownBy(() -> erase(paimon.tidemark())).hasMessageContaining("uncommitted files of another engine");
            commit.commit(3, withKey);
        }
        paimon.tidemark().consumers().delete("reader");
        erase(paimon.tidemark());
        paimon.assertRows(Stream.of(records(RowKind.INSERT, 1, 4), records(RowKind.INSERT, 2, 6), records(RowKind.INSERT, 3, 7))
                .map(one -> one.getFirst().values())
                .toList());
        assertThat(FileContents.holding(paimon.tidemark(), KEYS.values(paimon.tidemark().schemas().latest()))).isEmpty();
    }

    @Test
    void testCompactionThatWasUnderWayCannotBringTheKeysBack()
            throws Exception
    {
        PaimonTable paimon = create("compacted", "primary-key=id bucket=1 file-index.bitmap.columns=note")
                .commit(records(RowKind.INSERT, 1, 4, 5))
                .commit(records(RowKind.INSERT, 2, 4, 6));
        StreamWriteBuilder job = paimon.load().newStreamWriteBuilder();
        try (StreamTableWrite write = job.newWrite(); StreamTableCommit commit = job.newCommit()) {
            write.compact(EMPTY_ROW, 0, true);
            List<CommitMessage> compaction = write.prepareCommit(true, 1);
            assertThatThrownBy(() -> erase(paimon.tidemark())).hasMessageContaining("uncommitted files of another engine");
            assertThatThrownBy(() -> commit.commit(1, compaction)).hasStackTraceContaining("conflict");
        }
        paimon.assertRows(records(RowKind.INSERT, 2, 4, 6).stream().map(Change::values).toList());
    }

    @Test
    void testSnapshotIdsStayTakenWhilePaimonMayBeCommitting()
    {
        Table table = create("busy", "primary-key=id bucket=1").commit(records(RowKind.INSERT, 1, 4, 5)).tidemark();
        Instant committed = table.snapshots().get(1).time();
        Clock stopped = Clock.fixed(committed, ZoneOffset.UTC);
        Stopwatch elapsed = Stopwatch.createStarted();
        new Eraser(table, stopped, AUTHOR, Duration.ofDays(1), Duration.ofSeconds(1)).erase(KEYS.filter(table.schemas().latest()));
        assertThat(elapsed.elapsed()).isGreaterThanOrEqualTo(Duration.ofSeconds(2));
    }

    @Test
    void testSecondRunKnowsWhichFilesWereCommitted()
    {
        Table written = create("killed", "primary-key=id bucket=1").commit(records(RowKind.INSERT, 1, 4, 5)).commit(records(RowKind.INSERT, 2, 5)).tidemark();
        FaultyFileSystem files = new FaultyFileSystem();
        Table table = Warehouse.inMemory(files).table("killed");
        for (FileEntry file : written.storage().listFiles(written.location())) {
            String path = file.location().toString();
            table.storage().writeNew(table.location() + path.substring(written.location().length()), written.storage().read(path));
        }
        files.before("delete", "killed/manifest/", () -> files.fail(0, Integer.MAX_VALUE, false));
        assertThatThrownBy(() -> erase(table)).hasMessageContaining("injected failure");
        files.heal();
        List<Object> values = KEYS.values(table.schemas().latest());
        assertThat(table.snapshots().ids()).containsExactly(3L);
        assertThat(FileContents.holding(table, values)).isNotEmpty();

        erase(table);
        assertThat(FileContents.holding(table, values)).isEmpty();
    }

    private PaimonTable create(String name, String options)
    {
        return new PaimonWarehouse(directory)
                .create(name, "id BIGINT, site STRING, note STRING, amount INT", (options + " tidemark.history.retention=9d").split(" "));
    }

    private static Eraser.Result erase(Table table)
    {
        Eraser eraser = new Eraser(table, Clock.systemUTC(), AUTHOR, Duration.ofDays(1), Duration.ZERO);
        return eraser.erase(KEYS.filter(table.schemas().latest()));
    }

    private static List<Change> records(RowKind kind, int version, int... people)
    {
        return IntStream.of(people)
                .mapToObj(person -> new Change(
                        kind,
                        Change.row(id(person), ErasedPeople.site(person % 2), ErasedPeople.note(person, person % 2, version), version)))
                .toList();
    }

    private static List<CommitMessage> prepare(FileStoreTable table, StreamTableWrite write, long checkpoint, List<Change> records)
            throws Exception
    {
        for (Change record : records) {
            write.write(PaimonValues.toRow(table.rowType(), record.values()));
        }
        return write.prepareCommit(true, checkpoint);
    }

    private static List<List<Object>> read(FileStoreTable table, ReadBuilder builder, TableScan.Plan plan)
            throws IOException
    {
        List<List<Object>> rows = new ArrayList<>();
        try (RecordReader<InternalRow> reader = builder.newRead().createReader(plan)) {
            reader.forEachRemaining(row -> rows.add(PaimonValues.fromRow(table.rowType(), row)));
        }
        return rows;
    }
}
