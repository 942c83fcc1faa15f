package dev.tidemark.trino.procedure;

import com.google.common.collect.ImmutableList;
import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.sorted.HistoryLimits;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.trino.read.PaimonSplitSource.Planned;
import dev.tidemark.trino.write.StatementAttempts;
import dev.tidemark.writer.TableRows;
import dev.tidemark.writer.WrittenTable;
import io.airlift.json.JsonCodec;
import io.airlift.slice.Slice;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoInputFile;
import io.trino.filesystem.memory.MemoryFileSystem;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import java.time.Clock;
import java.util.List;
import java.util.Optional;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.writer.WrittenTable.withMemory;
import static io.airlift.json.JsonCodec.jsonCodec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * What can happen between the steps of {@code archive_history}.
 */
final class TestArchiving
{
    private static final JsonCodec<ArchiveSplit> SPLITS = jsonCodec(ArchiveSplit.class);
    private static final int COMMITS = 5;

    private final FailingConsumers files = new FailingConsumers();
    private final Table table = Warehouse.inMemory(files)
            .create("t", "k INT, v INT", "primary-key=k", "bucket=2", "num-sorted-run.compaction-trigger=10", "tidemark.history.retention=1 d");
    private final WrittenTable written = new WrittenTable(table);
    private final Archiving archiving = new Archiving(table, Clock.systemUTC());
    private final StatementAttempts statement = new StatementAttempts(new Authorship("admin", Optional.empty()));

    @BeforeEach
    void write()
    {
        for (int commit = 1; commit <= COMMITS; commit++) {
            written.write(insert(1, commit), insert(2, commit), insert(3, commit));
        }
    }

    @Test
    void testLongBacklogIsLeftToAWorker()
    {
        new HistoryLimits(2, 2, 1000, 4, 1000, 1000, 1 << 20, 1 << 20, 1000).apply(() -> {
            Planned planned = archiving.plan();
            List<Slice> fragments = run(planned);
            assertThat(fragments).hasSize(1);
            assertThat(Archive.open(table).orElseThrow().state().last()).isEqualTo(COMMITS);
            assertThat(archiving.finish(statement, fragments, planned.notes())).containsValue((long) COMMITS);
        });
        assertAllArchived();
    }

    @Test
    void testSnapshotsExpireBeforeTheWorkersStart()
    {
        Planned planned = archiving.plan();
        written.compact().expire();
        assertThat(archiving.finish(statement, run(planned), planned.notes())).containsValue(0L);
        assertAllArchived();
    }

    @Test
    void testBatchWithoutOneOfItsBucketsIsNotCommitted()
    {
        Planned planned = archiving.plan();
        List<Slice> fragments = run(planned);
        assertThat(fragments).hasSize(2);
        archiving.finish(statement, fragments.subList(0, 1), planned.notes());
        assertAllArchived();
    }

    @Test
    void testRepeatedLastStepKeepsWhatWasCommitted()
    {
        Planned planned = archiving.plan();
        List<Slice> fragments = run(planned);
        files.failing = true;
        assertThatThrownBy(() -> archiving.finish(statement, fragments, planned.notes())).hasStackTraceContaining("no consumers");
        assertThat(Archive.open(table)).isPresent();
        files.failing = false;
        archiving.finish(statement, fragments, planned.notes());
        assertAllArchived();
    }

    private List<Slice> run(Planned planned)
    {
        return ImmutableList.copyOf(planned.splits()).stream()
                .map(split -> SPLITS.fromJson(SPLITS.toJson((ArchiveSplit) split)))
                .flatMap(split -> withMemory(memory -> archiving.run(split, memory)).stream())
                .toList();
    }

    private void assertAllArchived()
    {
        assertThat(table.consumers().nextSnapshot(Archive.CONSUMER)).hasValue(table.snapshots().latest().orElseThrow().id());
        written.expire();
        for (int commit = 1; commit <= COMMITS; commit++) {
            assertThat(new TableRows(table).rows(new Version.AtSnapshot(commit))).containsExactlyInAnyOrder(row(1, commit), row(2, commit), row(3, commit));
        }
    }

    private static final class FailingConsumers
            extends MemoryFileSystem
    {
        private boolean failing;

        @Override
        public TrinoInputFile newInputFile(Location location)
        {
            if (failing && location.path().contains("/consumer/")) {
                throw new IllegalStateException("no consumers");
            }
            return super.newInputFile(location);
        }
    }
}
