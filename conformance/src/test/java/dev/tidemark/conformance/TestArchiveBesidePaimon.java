package dev.tidemark.conformance;

import dev.tidemark.format.Table;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.writer.TableRows;
import dev.tidemark.writer.upkeep.HistoryUpkeep;
import io.trino.spi.predicate.TupleDomain;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.operation.LocalOrphanFilesClean;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.source.ReadBuilder;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * What Paimon's own upkeep and reader make of a table that has a history archive.
 */
@Tag("interop")
final class TestArchiveBesidePaimon
{
    @TempDir
    Path directory;

    @Test
    void testExpiryWaitsForTheArchiveEvenOverTheMaximum()
    {
        PaimonTable table = create();
        IntStream.rangeClosed(1, 5).forEach(value -> table.commit(insert(1, value)));
        assertThat(table.tidemark().snapshots().ids()).hasSizeGreaterThanOrEqualTo(5).startsWith(1L);

        long archived = table.latestSnapshotId();
        upkeep(table).archive(newSimpleAggregatedMemoryContext());
        IntStream.rangeClosed(6, 9).forEach(value -> table.commit(insert(1, value)));
        assertThat(table.tidemark().snapshots().ids()).hasSizeGreaterThanOrEqualTo(5).startsWith(archived);
        assertThat(rowsAt(table, 2)).containsExactly(row(1, 2));
    }

    @Test
    void testOrphanCleaningSparesTheArchive()
            throws Exception
    {
        PaimonTable table = archived();
        Path orphan = Files.writeString(table.location().resolve("bucket-0/data-orphan.parquet"), "unused");
        List<Path> files = files(table.location().resolve(Archive.FOLDER));

        new LocalOrphanFilesClean(table.load(), System.currentTimeMillis() + 60_000).clean();
        assertThat(orphan).doesNotExist();
        assertThat(files(table.location().resolve(Archive.FOLDER))).isEqualTo(files);
        assertThat(rowsAt(table, 1)).containsExactly(row(1, 10));
    }

    @Test
    void testPaimonReadsTheArchiveAsAnAppendTable()
            throws Exception
    {
        PaimonTable table = archived();
        FileStoreTable archive = FileStoreTableFactory.create(LocalFileIO.create(), new org.apache.paimon.fs.Path(table.location() + "/" + Archive.FOLDER));
        ReadBuilder read = archive.newReadBuilder().withReadType(archive.rowType().project("id", "n", "$from", "$to"));
        List<String> rows = new ArrayList<>();
        try (RecordReader<InternalRow> reader = read.newRead().createReader(read.newScan().plan())) {
            reader.forEachRemaining(row -> rows.add(row.isNullAt(2)
                    ? "a step"
                    : "%s,%s from %s to %s".formatted(row.getInt(0), row.getInt(1), row.getLong(2), row.isNullAt(3) ? "now" : row.getLong(3))));
        }
        assertThat(rows).filteredOn(row -> !row.equals("a step")).containsExactlyInAnyOrder("1,10 from 1 to 2", "1,11 from 2 to now", "2,20 from 3 to now");
    }

    private PaimonTable create()
    {
        PaimonTable table = new PaimonWarehouse(directory).create(
                "orders",
                "id INT, n INT",
                "primary-key=id",
                "bucket=1",
                "snapshot.num-retained.min=1",
                "snapshot.num-retained.max=1",
                "tidemark.history.retention=400d");
        upkeep(table).hold();
        return table;
    }

    private PaimonTable archived()
    {
        PaimonTable table = create().commit(insert(1, 10)).commit(insert(1, 11)).commit(insert(2, 20));
        upkeep(table).archive(newSimpleAggregatedMemoryContext());
        table.commit(insert(3, 30));
        assertThat(table.tidemark().snapshots().ids()).containsExactly(3L, 4L);
        return table;
    }

    private static HistoryUpkeep upkeep(PaimonTable table)
    {
        return new HistoryUpkeep(table.tidemark(), Clock.systemUTC());
    }

    private static List<List<Object>> rowsAt(PaimonTable table, long snapshotId)
    {
        Table own = table.tidemark();
        TableState state = TableState.resolve(own, new Version.AtSnapshot(snapshotId));
        return new TableRows(own).rows(state, state.schema().fields(), TupleDomain.all());
    }

    private static List<Path> files(Path folder)
            throws IOException
    {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.sorted().toList();
        }
    }
}
