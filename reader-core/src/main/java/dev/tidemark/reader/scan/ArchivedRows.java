package dev.tidemark.reader.scan;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.archive.ArchiveFile;
import dev.tidemark.reader.archive.ArchiveSchemas;
import dev.tidemark.reader.archive.Validity;
import dev.tidemark.reader.keys.KeyMatcher;
import dev.tidemark.reader.keys.Keys;
import dev.tidemark.reader.plan.Split;
import dev.tidemark.reader.plan.SplitFile;
import dev.tidemark.reader.sorted.FileRows;
import dev.tidemark.reader.sorted.HistoryLimits;
import dev.tidemark.reader.sorted.KeyChunk;
import dev.tidemark.reader.sorted.KeyChunks;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.BitSetUtil;
import org.roaringbitmap.RoaringBitmap;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static io.trino.spi.type.BigintType.BIGINT;

/**
 * Reads the files of an archive, and decides which of their rows held at a step. Fetching those rows is then an ordinary scan.
 */
@Internal
public final class ArchivedRows
{
    private final ScanRequest request;
    private final long step;
    private final List<Field> key;

    private ArchivedRows(ScanRequest request, long step)
    {
        this.request = request;
        this.step = step;
        this.key = request.schema().trimmedKey();
    }

    /**
     * @param columns those that may be read besides the {@link Validity}. They are found by id, and cast if their type has changed.
     */
    public static StoredFile open(Table folder, List<Field> columns, ArchiveFile file)
    {
        SplitFile located = new SplitFile(file.path(folder), file.file(), Optional.empty());
        return open(folder, columns, file.bucketNumber(), List.of(located)).getFirst();
    }

    static List<StoredFile> open(Table folder, List<Field> columns, int bucket, List<SplitFile> files)
    {
        return StoredFile.of(folder, ArchiveSchemas.forReading(columns), BinaryRow.EMPTY, bucket, files);
    }

    /**
     * The versions in a file, as pages of {@link #layout}.
     */
    public static FileRows versions(Table folder, List<Field> key, List<Field> values, ArchiveFile file, AggregatedMemoryContext memory)
    {
        List<Field> withKey = Stream.concat(values.stream(), key.stream()).distinct().toList();
        return new FileRows(open(folder, withKey, file), layout(key, values), memory).startingAt(firstVersion(key, file.file()));
    }

    /**
     * The columns in which versions are merged: the key and the start, which they are sorted by, the end, and then all values.
     */
    public static List<Field> layout(List<Field> key, List<Field> values)
    {
        return ImmutableList.<Field>builder().addAll(key).add(Validity.FROM, Validity.TO).addAll(values).build();
    }

    public static List<Type> sortTypes(List<Field> key)
    {
        return Stream.concat(key.stream(), Stream.of(Validity.FROM)).map(field -> field.type().storedType()).toList();
    }

    /**
     * Keeps the rows of {@link #layout} that are open or end after a step.
     */
    public static FileRows.Test endingAfter(List<Field> key, long step)
    {
        return (batch, positions, count) -> {
            long[] ends = Validity.steps(batch.column(key.size() + 1));
            int kept = 0;
            for (int i = 0; i < count; i++) {
                positions[kept] = positions[i];
                kept += ends[positions[i]] > step ? 1 : 0;
            }
            return kept;
        };
    }

    static Fetch fetch(ScanRequest request, long step)
    {
        ArchivedRows rows = new ArchivedRows(request, step);
        if (request.split().mode() != Split.Mode.MERGE) {
            return new Fetch(request, rows::holding, false);
        }
        Supplier<List<RoaringBitmap>> winners = Suppliers.memoize(rows::latestOfEachKey);
        return new Fetch(request, file -> winners.get().get(request.files().indexOf(file)), false);
    }

    private static Optional<Keys> firstVersion(List<Field> key, DataFile file)
    {
        if (key.isEmpty()) {
            return Optional.empty();
        }
        List<@Nullable Object> values = new ArrayList<>(file.minKey().values(key));
        values.add(Long.MIN_VALUE);
        return Optional.of(Keys.single(sortTypes(key), values));
    }

    // In a single run each version has its own end, so this is a filter
    private RoaringBitmap holding(StoredFile stored)
    {
        Split split = request.split();
        ArchiveFile file = new ArchiveFile(split.bucket(), stored.file().file());
        long count = stored.rowCount();
        RoaringBitmap share = RoaringBitmap.bitmapOfRange(count * split.part() / split.parts(), count * (split.part() + 1) / split.parts());
        if (file.greatestFrom() <= step && file.leastTo() > step) {
            return share;
        }
        List<Field> filtered = request.filtersKey() ? key : List.of();
        long[] words = new long[Math.ceilDiv(stored.rowCount(), Long.SIZE)];
        try (ColumnFile reader = stored.open(layout(filtered, List.of()), request.memory())) {
            RoaringBitmap rows = request.filtersKey() ? RoaringBitmap.and(share, reader.candidateRows(request.keyFilter().domains())) : share;
            reader.expect(rows);
            for (int start = (int) rows.nextValue(0); start >= 0; ) {
                int end = (int) rows.previousValue(start + reader.batchRows(start) - 1) + 1;
                ColumnBatch batch = reader.read(start, end - start);
                long[] from = Validity.steps(batch.column(filtered.size()));
                long[] to = Validity.steps(batch.column(filtered.size() + 1));
                for (int row = start; row < end; row++) {
                    words[row >>> 6] |= (from[row - start] <= step & step < to[row - start] ? 1L : 0L) << row;
                }
                start = (int) rows.nextValue(end);
            }
            return RoaringBitmap.and(rows, BitSetUtil.bitmapOf(words));
        }
    }

    // An open version may have been ended by a later run, so of each key only the last version that began by the step counts
    private List<RoaringBitmap> latestOfEachKey()
    {
        List<Field> columns = layout(key, List.of(StoredFile.POSITION));
        KeyMatcher keys = new KeyMatcher(request.schema(), request.filter(), columns);
        int from = key.size();
        List<FileRows> sources = request.files().stream()
                .map(file -> new FileRows(file, columns, request.memory())
                        .startingAt(Optional.of(Keys.single(sortTypes(key).subList(0, from), file.file().file().minKey().values(key))))
                        .matching(keys))
                .toList();
        long[][] words = request.files().stream().map(file -> new long[Math.ceilDiv(file.rowCount(), Long.SIZE)]).toArray(long[][]::new);
        // A key's versions that began later are not held, nor those that a version of their own run has followed
        sources.forEach(source -> source.where((batch, positions, count) -> candidates(batch, from, positions, count)));
        try (KeyChunks chunks = new KeyChunks(sortTypes(key).subList(0, from), sources, HistoryLimits.current().heldBytes(), request.memory())) {
            for (KeyChunk chunk = chunks.next(); chunk != null; chunk = chunks.next()) {
                long[] starts = Validity.steps(chunk.column(from, BIGINT));
                long[] ends = Validity.steps(chunk.column(from + 1, BIGINT));
                long[] positions = Validity.steps(chunk.column(from + 2, BIGINT));
                for (int index = 0; index < chunk.size(); ) {
                    int latest = chunk.rowAt(index);
                    for (int end = chunk.endOfKey(index); index < end; index++) {
                        latest = starts[chunk.rowAt(index)] > starts[latest] ? chunk.rowAt(index) : latest;
                    }
                    words[chunk.sourceOf(latest)][(int) (positions[latest] >>> 6)] |= (ends[latest] > step ? 1L : 0L) << positions[latest];
                }
            }
        }
        return Arrays.stream(words).map(BitSetUtil::bitmapOf).toList();
    }

    private int candidates(ColumnBatch batch, int fromColumn, int[] positions, int count)
    {
        long[] starts = Validity.steps(batch.column(fromColumn));
        long[] ends = Validity.steps(batch.column(fromColumn + 1));
        Keys keys = Keys.of(sortTypes(key).subList(0, fromColumn), batch::column);
        int kept = 0;
        for (int i = 0; i < count; i++) {
            int row = positions[i];
            boolean followed = ends[row] <= step && row + 1 < keys.size() && starts[row + 1] <= step && keys.compare(row, keys, row + 1) == 0;
            positions[kept] = row;
            kept += starts[row] <= step && !followed ? 1 : 0;
        }
        return kept;
    }
}
