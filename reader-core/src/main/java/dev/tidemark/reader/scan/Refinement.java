package dev.tidemark.reader.scan;

import dev.tidemark.format.file.ColumnCache;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.Keys;
import dev.tidemark.reader.merge.KeyRange;
import dev.tidemark.reader.merge.RunFile;
import dev.tidemark.reader.merge.Survivors;
import dev.tidemark.reader.scan.Decisions.Key;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.type.FixedWidthType;
import io.trino.spi.type.Type;
import org.roaringbitmap.RoaringBitmap;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ObjIntConsumer;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.lang.Math.max;
import static java.lang.Math.min;
import static java.lang.Math.toIntExact;
import static java.util.Comparator.comparingInt;

/**
 * Updates the cached {@link Survivors} of a {@code deduplicate} bucket after small commits, without merging the old files again.
 * <p>
 * Invariant: it is used only if all old files are still there, and every added record is newer than every old one. An old survivor then
 * stays one unless an added file has its key.
 * <pre>
 * old file A   keys 10 20 30 40   survivors 10    30 40
 * old file B   keys    20         survivors    20
 * added C      keys       30 50   A loses 30; C's 30 and 50 survive
 * </pre>
 * Each added key takes one binary search among the old keys, which are decoded and cached the first time that the bucket changes.
 */
final class Refinement
{
    private static final int CHUNK_ROWS = 64 * 1024;
    // Beyond this share of the old rows, merging again is faster than searching
    private static final int MAX_ADDED_FRACTION = 16;

    private final ScanRequest request;
    private final Decisions decisions;
    private final List<Field> key;
    private final List<Type> keyTypes;
    private final Survivors previous;
    private final List<StoredFile> oldFiles;
    private final List<StoredFile> addedFiles;
    private long bytesRead;

    /**
     * Names a split across commits. While its {@link KeyRange#anchor} files stay, the split covers the same keys.
     */
    private record Lineage(MergeIdentity.Place place, List<String> anchor) {}

    private record Chunk(String path, List<Type> types, int start) {}

    /**
     * @param settled whether the key's old survivor has been found; it has at most one
     */
    private record AddedKeys(Keys keys, boolean[] settled) {}

    static void remember(ScanRequest request, MergeIdentity identity, Decisions decisions)
    {
        decisions.put(lineage(request, identity), identity, identity.estimatedBytes());
    }

    static Optional<Refinement> find(ScanRequest request, MergeIdentity identity, Decisions decisions)
    {
        MergeOptions options = MergeOptions.of(request.schema());
        if (options.engine() != MergeEngine.DEDUPLICATE || options.ignoreDelete() || !options.sequenceFields().isEmpty()) {
            return Optional.empty();
        }
        MergeIdentity earlier = decisions.find(lineage(request, identity)).orElse(null);
        if (earlier == null || !identity.files().containsAll(earlier.files())) {
            return Optional.empty();
        }
        Set<String> oldPaths = earlier.files().stream().map(MergeIdentity.FileIdentity::path).collect(toImmutableSet());
        List<StoredFile> oldFiles = request.files().stream().filter(file -> oldPaths.contains(file.name())).toList();
        List<StoredFile> addedFiles = request.files().stream().filter(file -> !oldPaths.contains(file.name())).toList();
        long newestOld = oldFiles.stream().mapToLong(StoredFile::maxSequenceNumber).max().orElseThrow();
        if (rowCount(addedFiles) * MAX_ADDED_FRACTION > rowCount(oldFiles)
                || addedFiles.stream().anyMatch(file -> file.minSequenceNumber() <= newestOld || file.level() > 0 || file.file().deletions().isPresent())) {
            return Optional.empty();
        }
        return decisions.find(DecideThenFetch.key(earlier)).map(previous -> new Refinement(request, decisions, previous, oldFiles, addedFiles));
    }

    private static Key<MergeIdentity> lineage(ScanRequest request, MergeIdentity identity)
    {
        return new Key<>(MergeIdentity.class, new Lineage(identity.place(), KeyRange.anchor(request.files()).stream().map(RunFile::name).toList()));
    }

    private static long rowCount(List<StoredFile> files)
    {
        return files.stream().mapToLong(StoredFile::rowCount).sum();
    }

    private Refinement(ScanRequest request, Decisions decisions, Survivors previous, List<StoredFile> oldFiles, List<StoredFile> addedFiles)
    {
        this.request = request;
        this.decisions = decisions;
        this.key = request.schema().trimmedKey();
        this.keyTypes = key.stream().map(field -> field.type().storedType()).toList();
        this.previous = previous;
        this.oldFiles = oldFiles;
        this.addedFiles = addedFiles;
    }

    List<StoredFile> addedFiles()
    {
        return addedFiles;
    }

    long bytesRead()
    {
        return bytesRead;
    }

    /**
     * @param added the survivors of the added files among themselves
     */
    Survivors apply(Survivors added)
    {
        LocalMemoryContext memory = request.memory().newLocalMemoryContext(Refinement.class.getSimpleName());
        try {
            return apply(added, memory);
        }
        finally {
            memory.close();
        }
    }

    private Survivors apply(Survivors added, LocalMemoryContext memory)
    {
        List<AddedKeys> addedKeys = new ArrayList<>();
        for (StoredFile file : addedFiles) {
            visitKeys(file, RoaringBitmap.bitmapOfRange(0, file.rowCount()), (keys, _) -> {
                memory.addBytes(keys.retainedBytes() + keys.size());
                addedKeys.add(new AddedKeys(keys, new boolean[keys.size()]));
            });
        }
        Map<String, RoaringBitmap> rows = new HashMap<>(added.rows());
        // most keys have their survivor in the largest file, and are then not searched for again
        for (StoredFile file : oldFiles.stream().sorted(comparingInt(StoredFile::rowCount).reversed()).toList()) {
            RoaringBitmap survivors = previous.of(file).clone();
            visitKeys(file, previous.of(file), (keys, start) -> addedKeys.forEach(newer -> removeMatches(survivors, start, keys, newer)));
            rows.put(file.name(), survivors);
        }
        return new Survivors(rows, previous.storedRows() + added.storedRows());
    }

    private static void removeMatches(RoaringBitmap survivors, int start, Keys old, AddedKeys added)
    {
        Keys newer = added.keys();
        int end = newer.firstAbove(0, newer.size(), old, old.size() - 1);
        int position = 0;
        for (int row = newer.firstAtLeast(0, end, old, 0); row < end; row++) {
            if (!added.settled()[row]) {
                position = old.firstAtLeast(position, old.size(), newer, row);
                added.settled()[row] = old.compare(position, newer, row) == 0 && survivors.checkedRemove(start + position);
            }
        }
    }

    /**
     * Visits the chunks of a file's keys that hold any of some rows, each with its first position.
     */
    private void visitKeys(StoredFile file, RoaringBitmap rows, ObjIntConsumer<Keys> visitor)
    {
        ColumnFile reader = null;
        try {
            int end = 0;
            for (long next = rows.nextValue(0); next >= 0; next = rows.nextValue(end)) {
                int start = max(end, toIntExact(next - next % CHUNK_ROWS));
                Key<Keys> chunk = new Key<>(Keys.class, new Chunk(file.name(), keyTypes, start));
                Keys keys = decisions.find(chunk).orElse(null);
                if (keys == null) {
                    reader = reader == null ? file.through(ColumnCache.OFF).open(key, request.memory()) : reader;
                    int count = min(CHUNK_ROWS - start % CHUNK_ROWS, file.rowCount() - start);
                    // Text keys may be long, so the file says how many fit a batch
                    boolean fixedWidth = keyTypes.stream().allMatch(FixedWidthType.class::isInstance);
                    keys = Keys.of(keyTypes, reader.read(start, fixedWidth ? count : min(count, reader.batchRows(start)))::column);
                    decisions.put(chunk, keys, keys.retainedBytes());
                }
                visitor.accept(keys, start);
                end = start + keys.size();
            }
        }
        finally {
            if (reader != null) {
                bytesRead += reader.bytesRead();
                reader.close();
            }
        }
    }
}
