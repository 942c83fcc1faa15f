package dev.tidemark.conformance.write;

import com.google.common.base.Splitter;
import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.Change;
import dev.tidemark.writer.RestoreCommit;
import dev.tidemark.writer.RestorePlan;
import dev.tidemark.writer.WriteOptions;
import org.apache.paimon.catalog.FileSystemCatalog;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.StreamTableCommit;
import org.apache.paimon.table.sink.StreamTableWrite;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.StreamTableScan;
import org.apache.paimon.types.RowKind;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.io.Serial;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;

import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A restore beside Paimon's streaming writer, which keeps its view of a bucket from commit to commit, and before Paimon's streaming reader.
 */
@Tag("long")
final class TestRestoreBesidePaimon
{
    private static final String SUM = "merge-engine=aggregation fields.v.aggregate-function=sum";

    @TempDir
    Path folder;

    @Test
    void testLaterWritesOfARunningJobWin()
            throws Exception
    {
        PaimonTable table = create("bucket=1 num-sorted-run.compaction-trigger=20");
        try (Job job = new Job(table)) {
            job.commit(false, insert(1, 1), insert(2, 1));
            job.commit(false, insert(1, 2), insert(2, 2));
            restore(table, 1);
            job.commit(false, insert(2, 3));
            table.assertRows(List.of(row(1, 1), row(2, 3)));
            job.commit(true, delete(1, 1));
            table.assertRows(List.of(row(2, 3)));
        }
    }

    @Test
    void testKeyThatARunningJobDeletesAgainStaysDeleted()
            throws Exception
    {
        PaimonTable table = create("bucket=1");
        try (Job job = new Job(table)) {
            job.commit(false, insert(1, 1), insert(2, 1));
            job.commit(true, delete(1, 1));
            restore(table, 1);
            job.commit(true, delete(1, 1));
            table.assertRows(List.of(row(2, 1)));
        }
    }

    @Test
    void testBusyJobLosesNoLaterWrite()
            throws Exception
    {
        PaimonTable table = create("bucket=2 num-sorted-run.compaction-trigger=2 " + SUM);
        Change[] ones = IntStream.range(0, 2000).mapToObj(key -> insert(key, 1)).toArray(Change[]::new);
        AtomicBoolean done = new AtomicBoolean();
        try (Job job = new Job(table); ExecutorService thread = Executors.newSingleThreadExecutor()) {
            job.commit(false, ones);
            job.commit(false, ones);
            Future<?> writing = thread.submit(() -> {
                for (int left = 3; left > 0; left -= done.get() ? 1 : 0) {
                    job.commit(false, ones);
                }
                return null;
            });
            try {
                for (int round = 0; round < 3; round++) {
                    restore(table, 1);
                    long restored = lastRestore(table);
                    assertThat(table.rowsAt(restored)).isEqualTo(table.rowsAt(1));
                    while (!writing.isDone() && writesAfter(table, restored) == 0) {
                        Thread.sleep(10);
                    }
                }
            }
            finally {
                done.set(true);
            }
            writing.get();
        }
        long sum = 1 + writesAfter(table, lastRestore(table));
        assertThat(sum).isGreaterThan(2);
        table.assertRows(IntStream.range(0, ones.length).mapToObj(key -> row(key, sum)).toList());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', value = {
            "bucket=1 | +I 1=1, -D 3=3",
            "changelog-producer=input | -D 1=2, -D 3=3, +I 1=1",
            "changelog-producer=lookup | -U 1=2, +U 1=1, -D 3=3",
            "changelog-producer=full-compaction | -U 1=2, +U 1=1, -D 3=3",
            "changelog-producer=lookup " + SUM + " | -D 1=3, -D 3=3, +I 1=1",
            "sequence.field=v | ''",
            // These are the records of whole files, changed or not
            "sequence.field=v streaming-read-overwrite=true | -D 1=2, -D 2=2, -D 3=3, +I 1=1, +I 2=2",
    })
    void testStreamingReader(String options, String expected)
            throws Exception
    {
        PaimonTable table = create(options.equals("bucket=1") ? options : "bucket=1 " + options);
        table.commit(insert(1, 1), insert(2, 2));
        long target = table.latestSnapshotId();
        table.commit(insert(1, 2), insert(3, 3)).compact(true);
        ReadBuilder builder = table.load().newReadBuilder();
        StreamTableScan scan = builder.newStreamScan();
        scan.restore(table.latestSnapshotId() + 1);
        restore(table, target);

        List<String> seen = new ArrayList<>();
        try (RecordReader<InternalRow> reader = builder.newRead().createReader(scan.plan().splits())) {
            reader.forEachRemaining(row -> seen.add("%s %s=%s".formatted(row.getRowKind().shortString(), row.getLong(0), row.getLong(1))));
        }
        assertThat(String.join(", ", seen)).isEqualTo(expected);
    }

    private PaimonTable create(String options)
    {
        PaimonWarehouse warehouse = new PaimonWarehouse(folder, new FileSystemCatalog(new LinkingFileIO(), new org.apache.paimon.fs.Path(folder.toString())));
        return warehouse.create("t", "k BIGINT, v BIGINT", Splitter.on(' ').splitToList("primary-key=k " + options).toArray(String[]::new));
    }

    private static void restore(PaimonTable paimon, long snapshotId)
    {
        Table table = paimon.tidemark();
        RestorePlan plan = RestorePlan.of(TableState.resolve(table, new Version.AtSnapshot(snapshotId)));
        List<RestorePlan.Result> results = RestoreCommit.runTasks(table, plan, WriteOptions.DEFAULT);
        new RestoreCommit(table, plan, results, WriteOptions.DEFAULT, new Authorship("ada", Optional.empty())).commit();
    }

    private static long lastRestore(PaimonTable table)
    {
        return table.tidemark().snapshots().all().stream()
                .filter(commit -> Authorship.of(commit).author().equals("ada")).mapToLong(Snapshot::id).max().orElseThrow();
    }

    private static long writesAfter(PaimonTable table, long id)
    {
        return table.tidemark().snapshots().all().stream().filter(commit -> commit.id() > id && commit.commitKind() == CommitKind.APPEND).count();
    }

    /**
     * Writes as Flink's sink does. After a conflict it commits what is left of its checkpoint, and starts again from the table's files.
     */
    private static final class Job
            implements AutoCloseable
    {
        private final PaimonTable table;
        private StreamTableWrite write;
        private long checkpoint;

        Job(PaimonTable table)
        {
            this.table = table;
            this.write = newWrite();
        }

        void commit(boolean compactsFully, Change... changes)
                throws Exception
        {
            for (Change change : changes) {
                write.write(GenericRow.ofKind(RowKind.fromByteValue(change.kind().code()), change.values().toArray()));
            }
            if (compactsFully) {
                write.compact(org.apache.paimon.data.BinaryRow.EMPTY_ROW, 0, true);
            }
            checkpoint++;
            List<CommitMessage> messages = write.prepareCommit(true, checkpoint);
            try (StreamTableCommit commit = table.load().newCommit("job")) {
                try {
                    commit.commit(checkpoint, messages);
                }
                catch (RuntimeException e) {
                    assertThat(e).hasStackTraceContaining("conflicts detected");
                    commit.filterAndCommit(Map.of(checkpoint, messages));
                    write.close();
                    write = newWrite();
                }
            }
        }

        private StreamTableWrite newWrite()
        {
            return table.load().newWrite("job");
        }

        @Override
        public void close()
                throws Exception
        {
            write.close();
        }
    }

    /**
     * Creates a snapshot only if it is absent, as HDFS does. On a local disk Paimon could replace one that Tidemark has just made.
     */
    private static final class LinkingFileIO
            extends LocalFileIO
    {
        @Serial
        private static final long serialVersionUID = 1;

        @Override
        public boolean tryToWriteAtomic(org.apache.paimon.fs.Path path, String content)
                throws IOException
        {
            Path target = Path.of(path.toUri().getPath());
            Path written = Files.writeString(Files.createTempFile(Files.createDirectories(target.getParent()), ".", ".tmp"), content);
            try {
                Files.createLink(target, written);
                return true;
            }
            catch (FileAlreadyExistsException _) {
                return false;
            }
            finally {
                Files.delete(written);
            }
        }
    }
}
