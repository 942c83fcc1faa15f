package dev.tidemark.writer.archive;

import dev.tidemark.reader.archive.ArchiveFile;
import dev.tidemark.reader.archive.Period;
import dev.tidemark.reader.archive.Validity;
import dev.tidemark.reader.history.MergedVersions;
import dev.tidemark.reader.history.MergedVersions.BaseRows;
import dev.tidemark.reader.keys.Keys;
import dev.tidemark.reader.plan.Stretch;
import dev.tidemark.reader.scan.ArchivedRows;
import dev.tidemark.reader.sorted.HistoryLimits;
import dev.tidemark.reader.sorted.KeyChunk;
import dev.tidemark.reader.sorted.KeyChunks;
import dev.tidemark.reader.sorted.SortedRows;
import dev.tidemark.writer.file.RecordLayout;
import io.trino.spi.Page;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.Type;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Keeps the {@link Period}s of a bucket with a primary key. New versions become a run of the newest period. A merge of runs gives each
 * version the end that a later one had implied.
 * <p>
 * A period is closed once it is large, and its ended versions are about twice its open ones or those have doubled. So no instant has to
 * read more than a few times the rows that it had, and the copy that starts the next period is paid for by the changes before it.
 */
record KeyedPeriods(BucketVersions versions)
        implements PeriodEditor
{
    // A little under the two at which a merge of all runs is forced, so that a period that has nearly got there is not merged once more
    private static final double ENDED_PER_OPEN = 1.8;

    @Override
    public List<ArchiveFile> append(List<ArchiveFile> open, ArchiveTask.Part part)
    {
        Stretch stretch = part.stretch();
        // Such a period was closed with nothing to copy, so no file has begun the next
        boolean closed = isLarge(open) && RunSizes.openRows(open) == 0 && Period.runs(open).size() == 1;
        long period = closed ? stretch.base() + 1 : open.isEmpty() ? part.era() : open.getFirst().period();
        List<List<ArchiveFile>> runs = new ArrayList<>(closed ? List.of() : Period.runs(open));

        BaseRows baseRows = part.whole() ? BaseRows.ALL : BaseRows.NONE;
        ArchiveEdit edit = versions.edit();
        long budget = HistoryLimits.current().heldBytes();
        SortedRows fresh = new MergedVersions(edit.table(), versions.source(), stretch, baseRows, TupleDomain.all(), versions.values(), budget, edit.memory());
        List<ArchiveFile> small = !runs.isEmpty() && RunSizes.isSmall(runs.getLast()) ? runs.removeLast() : List.of();
        Merged merged = merge(small, List.of(fresh), period, stretch.last(), 0);
        if (merged.files.isEmpty()) {
            return open;
        }
        runs.add(merged.files);

        List<ArchiveFile> all = RunSizes.files(runs);
        int first = isLarge(all) && RunSizes.rows(all) >= 3 * RunSizes.openRows(runs.getFirst()) ? 0 : RunSizes.firstToMerge(runs);
        if (first < runs.size() - 1) {
            List<List<ArchiveFile>> newer = runs.subList(first, runs.size());
            merged = merge(RunSizes.files(newer), List.of(), period, stretch.last(), 0);
            newer.clear();
            runs.add(merged.files);
        }
        if (runs.size() == 1 && period < stretch.last() && isFull(merged)) {
            return versions.copy(merged.files, stretch.last(), stretch.last(), stretch.last());
        }
        return RunSizes.files(runs);
    }

    @Override
    public void trim(Period period, long horizon)
    {
        List<List<ArchiveFile>> runs = Period.runs(period.files());
        if (period.files().stream().anyMatch(file -> file.leastTo() <= horizon)
                || RunSizes.files(runs.subList(1, runs.size())).stream().anyMatch(file -> file.leastFrom() <= horizon)) {
            merge(period.files(), List.of(), period.start(), runs.getLast().getFirst().run(), horizon);
        }
    }

    private static boolean isLarge(List<ArchiveFile> files)
    {
        return Math.max(RunSizes.bytes(files) / 4, RunSizes.rows(files)) >= HistoryLimits.current().periodRows();
    }

    private static boolean isFull(Merged period)
    {
        long open = RunSizes.openRows(period.files);
        return isLarge(period.files) && open > 0 && (RunSizes.rows(period.files) - open >= ENDED_PER_OPEN * open || open >= 2 * period.initialRows);
    }

    /**
     * Replaces the newest runs of a period by one.
     *
     * @param horizon versions that had ended by this step are left out
     */
    private Merged merge(List<ArchiveFile> files, List<SortedRows> fresh, long period, long run, long horizon)
    {
        List<SortedRows> sources = Stream.concat(files.stream().map(versions::read), fresh.stream()).toList();
        Merged merged = new Merged(period, horizon);
        try (KeyChunks chunks = new KeyChunks(ArchivedRows.sortTypes(versions.key()), sources, HistoryLimits.current().heldBytes(), versions.edit().memory());
                VersionWriter writer = versions.newWriter(period, run)) {
            for (KeyChunk chunk = chunks.next(); chunk != null; chunk = chunks.next(merged.carried)) {
                writer.write(merged.resolve(chunk, versions));
            }
            merged.files = writer.finish();
        }
        versions.edit().remove(files);
        return merged;
    }

    private static final class Merged
    {
        private final long period;
        private final long horizon;
        private List<ArchiveFile> files = List.of();
        // Those that held at the period's first step
        private long initialRows;
        // An open version at the end of a chunk, whose successor may be in the next
        private @Nullable Page carried;

        Merged(long period, long horizon)
        {
            this.period = period;
            this.horizon = horizon;
        }

        Page resolve(KeyChunk chunk, BucketVersions versions)
        {
            int fromChannel = versions.key().size();
            List<Type> types = ArchivedRows.layout(versions.key(), versions.values()).stream().map(field -> field.type().storedType()).toList();
            Page rows = new Page(RecordLayout.blocks(types.size(), channel -> chunk.column(channel, types.get(channel))));
            Keys keys = Keys.of(types.subList(0, fromChannel), rows::getBlock);
            long[] from = Validity.steps(rows.getBlock(fromChannel));
            long[] to = Validity.steps(rows.getBlock(fromChannel + 1));

            int last = chunk.rowAt(chunk.size() - 1);
            carried = !chunk.isLast() && to[last] == Validity.OPEN ? rows.copyPositions(new int[] {last}, 0, 1) : null;
            IntArrayList kept = new IntArrayList(chunk.size());
            LongArrayList ends = new LongArrayList(chunk.size());
            boolean endsPrevious = false;
            for (int index = 0; index < chunk.size() - (carried == null ? 0 : 1); index++) {
                int row = chunk.rowAt(index);
                boolean followed = to[row] == Validity.OPEN && index + 1 < chunk.size() && keys.compare(row, keys, chunk.rowAt(index + 1)) == 0;
                long end = followed ? from[chunk.rowAt(index + 1)] : to[row];
                // A tombstone stays only to end a version of an older run
                if (end > horizon && !(endsPrevious && end == from[row])) {
                    kept.add(row);
                    ends.add(end);
                    initialRows += from[row] <= period ? 1 : 0;
                }
                endsPrevious = followed;
            }
            return new Page(RecordLayout.blocks(types.size(), channel -> channel == fromChannel + 1
                    ? Validity.block(ends)
                    : rows.getBlock(channel).getPositions(kept.elements(), 0, kept.size())));
        }
    }
}
