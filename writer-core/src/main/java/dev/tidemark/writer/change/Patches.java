package dev.tidemark.writer.change;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.FileSource;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.ExactValues;
import dev.tidemark.reader.keys.KeySlots;
import dev.tidemark.reader.merge.GroupMerge;
import dev.tidemark.reader.merge.MergeScope;
import dev.tidemark.reader.merge.MergedBatch;
import dev.tidemark.reader.merge.RunFile;
import dev.tidemark.reader.merge.SortedMerge;
import dev.tidemark.reader.scan.StoredFile;
import dev.tidemark.writer.commit.RowChanges;
import dev.tidemark.writer.file.BucketState;
import dev.tidemark.writer.file.DataFileWriter;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.file.KeyMatches;
import dev.tidemark.writer.file.RecordLayout;
import dev.tidemark.writer.file.SelectedRows;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import it.unimi.dsi.fastutil.ints.IntArrayList;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_MERGE_FAILED;
import static dev.tidemark.reader.merge.MergedBatch.NO_RECORD;

/**
 * Says an update with one new record for each row, under an engine that folds records. Such a record is a <em>patch</em>.
 * <pre>
 *           key   scrap (sum)   status   note
 * old row    7        3         open     rush
 * new row    7        5         held     rush
 * patch      7        2         held     null
 * </pre>
 * No rule of an engine is repeated here. {@link PatchValues} proposes a patch, and the engine itself is run on it: on top of the old row, which
 * is what a compaction would leave, and on top of the records that are stored now. Both must give exactly the new row.
 */
final class Patches
{
    private final FileStore store;
    private final TableSchema schema;
    private final RecordLayout layout;
    private final BucketState state;

    Patches(FileStore store, BucketState state)
    {
        this.store = store;
        this.schema = store.schema();
        this.layout = store.layout();
        this.state = state;
    }

    /**
     * Level-0 files of patches. There are none if a row is deleted or gets another key, or if no record can say what becomes of one.
     */
    Optional<List<DataFile>> write(RowChanges changes)
    {
        if (changes.replacements().isEmpty() || rowCount(changes.replacements()) != rowCount(changes.deletes())) {
            return Optional.empty();
        }
        try {
            return propose(changes).filter(patches -> leadTo(changes.replacements(), patches));
        }
        catch (TrinoException e) {
            // The engine refuses a proposal, such as bytes that are no sketch
            if (e.getErrorCode().equals(PAIMON_MERGE_FAILED.toErrorCode())) {
                return Optional.empty();
            }
            throw e;
        }
    }

    private Optional<List<DataFile>> propose(RowChanges changes)
    {
        List<StoredFile> deletes = store.open(state.id(), changes.deletes());
        List<StoredFile> files = ImmutableList.copyOf(Iterables.concat(deletes, store.open(state.id(), changes.replacements())));
        PatchValues values = new PatchValues(schema);
        GroupMerge engine = new GroupMerge(schema, layout.fields(), schema.fields());
        LocalMemoryContext memory = store.memory().newLocalMemoryContext(Patches.class.getSimpleName());
        try (SortedMerge merge = new SortedMerge(store.plainSchema(), files, layout.fields(), MergeScope.ALL, store.memory());
                DataFileWriter writer = store.newWriter(state.id(), 0, FileSource.APPEND)) {
            for (MergedBatch batch = merge.next(); batch != null; batch = merge.next()) {
                Cancellation.check();
                Optional<Page> before = records(batch, deletes::contains);
                Optional<Page> after = records(batch, file -> !deletes.contains(file));
                if (before.isEmpty() || after.isEmpty()) {
                    return Optional.empty();
                }
                Page wanted = after.orElseThrow();
                Page patches = new Page(values.between(before.orElseThrow(), wanted))
                        .appendColumn(wanted.getBlock(layout.sequenceChannel()))
                        .appendColumn(wanted.getBlock(layout.kindChannel()));
                memory.setBytes(patches.getSizeInBytes());
                MergedBatch result = engine.merge(
                        List.of(asAdds(before.orElseThrow(), 0), asAdds(patches, 1)), wanted.getPositionCount(), memory::addBytes);
                Page rows = new Page(RecordLayout.blocks(layout.columnCount(), result::column));
                if (!IntStream.range(0, rows.getPositionCount()).allMatch(row -> same(rows, row, wanted, row))) {
                    return Optional.empty();
                }
                writer.write(patches);
            }
            return Optional.of(writer.finish());
        }
        finally {
            memory.close();
        }
    }

    /**
     * Each key's record in some of the files, unless a key has none.
     */
    private Optional<Page> records(MergedBatch batch, Predicate<RunFile> files)
    {
        int[] records = batch.lowestLevelRecords(files);
        return Ints.contains(records, NO_RECORD)
                ? Optional.empty()
                : Optional.of(new Page(RecordLayout.blocks(layout.fields().size(), channel -> batch.storedColumn(channel, records))));
    }

    private static GroupMerge.Records asAdds(Page page, int age)
    {
        IntArrayList rows = IntArrayList.wrap(KeySlots.sequence(page.getPositionCount()));
        return new GroupMerge.Records(new GroupMerge.Origin("update", 0, age, age, false), page, rows, rows);
    }

    private boolean leadTo(List<DataFile> replacements, List<DataFile> patches)
    {
        List<StoredFile> proposed = store.open(state.id(), patches);
        List<RunFile> stored = SelectedRows.of(KeyMatches.find(store, proposed, store.open(state, state.files())));
        // A compaction that merged a retraction with a patch, and not yet with the record that it takes back, would forget it
        if (stored.stream().filter(RunFile::mayRetract)
                .anyMatch(file -> StoredNumbers.anyMatch(store, file, Field.VALUE_KIND, kind -> RowKind.isRetraction((int) kind)))) {
            return false;
        }
        if (!PartialSums.fit(store, stored, proposed)) {
            return false;
        }
        try (MergedRows actual = new MergedRows(store, schema, ImmutableList.copyOf(Iterables.concat(stored, proposed)));
                MergedRows wanted = new MergedRows(store, store.plainSchema(), store.open(state.id(), replacements))) {
            while (wanted.advance()) {
                if (!actual.advance() || !same(actual.page(), actual.position(), wanted.page(), wanted.position())) {
                    return false;
                }
            }
            return true;
        }
    }

    private boolean same(Page left, int leftRow, Page right, int rightRow)
    {
        for (int channel = 0; channel < layout.columnCount(); channel++) {
            if (!ExactValues.same(left.getBlock(channel), leftRow, right.getBlock(channel), rightRow)) {
                return false;
            }
        }
        return true;
    }

    private static long rowCount(List<DataFile> files)
    {
        return files.stream().mapToLong(DataFile::rowCount).sum();
    }
}
