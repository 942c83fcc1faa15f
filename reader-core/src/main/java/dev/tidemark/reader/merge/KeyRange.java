package dev.tidemark.reader.merge;

import dev.tidemark.Internal;
import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.Keys;
import io.trino.memory.context.AggregatedMemoryContext;
import org.roaringbitmap.RoaringBitmap;

import java.util.Collections;
import java.util.List;
import java.util.Optional;

import static java.lang.Math.toIntExact;
import static java.util.Comparator.comparingInt;

/**
 * The keys from {@code lower} up to but without {@code upper}; each is a single row.
 */
@Internal
public record KeyRange(Optional<Keys> lower, Optional<Keys> upper)
{
    public static final KeyRange ALL = new KeyRange(Optional.empty(), Optional.empty());

    // Closer than this, reading on costs less than another probe
    private static final int SEARCH_PRECISION = 32 * 1024;

    /**
     * One of several ranges that share out the keys of some files. The cuts are keys of the largest file, at even distances,
     * so every worker finds the same ones, and a small commit does not move them.
     */
    public static KeyRange part(List<Field> key, List<? extends RunFile> files, int part, int parts, AggregatedMemoryContext memory)
    {
        if (parts == 1) {
            return ALL;
        }
        List<RunFile> run = anchor(files);
        long rows = rowCount(run);
        return new KeyRange(
                part == 0 ? Optional.empty() : Optional.of(keyAt(key, run, rows * part / parts, memory)),
                part == parts - 1 ? Optional.empty() : Optional.of(keyAt(key, run, rows * (part + 1) / parts, memory)));
    }

    /**
     * The files that {@link #part} takes its cuts from: the largest file, and the others of its level if that is sorted.
     */
    public static List<RunFile> anchor(List<? extends RunFile> files)
    {
        RunFile largest = Collections.max(files, comparingInt(RunFile::rowCount).thenComparing(RunFile::name));
        List<? extends RunFile> level = files.stream().filter(file -> file.level() == largest.level()).toList();
        return SortedRuns.of(level).stream().filter(run -> run.contains(largest)).findFirst().orElseThrow();
    }

    private static long rowCount(List<RunFile> run)
    {
        return run.stream().mapToLong(RunFile::rowCount).sum();
    }

    private static Keys keyAt(List<Field> key, List<RunFile> run, long row, AggregatedMemoryContext memory)
    {
        long remaining = row;
        for (RunFile file : run) {
            if (remaining < file.rowCount()) {
                return keyAt(key, file, toIntExact(remaining), memory);
            }
            remaining -= file.rowCount();
        }
        throw new IllegalArgumentException("run has no row " + row);
    }

    public static Keys keyAt(List<Field> key, RunFile file, int row, AggregatedMemoryContext memory)
    {
        try (ColumnFile reader = file.open(key, memory)) {
            reader.expect(RoaringBitmap.bitmapOf(row));
            ColumnBatch batch = reader.read(row, 1);
            return Keys.of(key.stream().map(field -> field.type().storedType()).toList(), column -> batch.column(column).getSingleValueBlock(0));
        }
    }

    boolean overlaps(RunFile file)
    {
        Keys bounds = file.keyBounds().orElse(null);
        return bounds == null || (from(bounds) < 2 && to(bounds) > 0);
    }

    /**
     * A row of the file at or shortly before the first that lies in the range.
     */
    int startRow(List<Field> key, RunFile file, AggregatedMemoryContext memory)
    {
        if (lower.isEmpty() || file.keyBounds().filter(bounds -> from(bounds) == 0).isPresent()) {
            return 0;
        }
        int low = 0;
        int high = file.rowCount();
        while (high - low > SEARCH_PRECISION) {
            int middle = (low + high) >>> 1;
            if (from(keyAt(key, file, middle, memory)) == 1) {
                low = middle;
            }
            else {
                high = middle;
            }
        }
        return low;
    }

    /**
     * How many of some sorted keys lie before the range.
     */
    int from(Keys keys)
    {
        return lower.map(key -> keys.firstAtLeast(0, keys.size(), key, 0)).orElse(0);
    }

    /**
     * How many of some sorted keys lie before the range's end.
     */
    int to(Keys keys)
    {
        return upper.map(key -> keys.firstAtLeast(0, keys.size(), key, 0)).orElse(keys.size());
    }
}
