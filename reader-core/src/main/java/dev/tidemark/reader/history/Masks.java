package dev.tidemark.reader.history;

import dev.tidemark.format.index.DeletionFile;
import dev.tidemark.format.index.DeletionVectors;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.io.Storage;
import dev.tidemark.reader.plan.Stretch;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import org.roaringbitmap.RoaringBitmap;

import java.util.Arrays;
import java.util.Optional;

/**
 * Which rows of a file its deletion vectors hid at each step of its life. It holds the first vector and the changes to it, not every vector.
 */
final class Masks
{
    private final long firstStep;
    private final RoaringBitmap first;
    private final RoaringBitmap changed = new RoaringBitmap();
    // For each time that a row was hidden or shown again: its position in the high half, and the step after the first in the low half. Ascending.
    private final long[] flips;

    Masks(Storage storage, Stretch.Life life)
    {
        firstStep = life.from();
        first = read(storage, life.file().deletions());
        LongArrayList found = new LongArrayList();
        RoaringBitmap previous = first;
        for (Stretch.Mask mask : life.masks()) {
            Cancellation.check();
            RoaringBitmap next = read(storage, mask.deletions());
            RoaringBitmap difference = RoaringBitmap.xor(previous, next);
            difference.forEach((int position) -> found.add(flip(position, mask.step())));
            changed.or(difference);
            previous = next;
        }
        flips = found.toLongArray();
        Arrays.sort(flips);
    }

    static RoaringBitmap read(Storage storage, Optional<DeletionFile> vector)
    {
        return vector.map(file -> DeletionVectors.read(storage, file)).orElseGet(RoaringBitmap::new);
    }

    long retainedBytes()
    {
        return first.getLongSizeInBytes() + changed.getLongSizeInBytes() + (long) Long.BYTES * flips.length;
    }

    /**
     * The rows that were not hidden or shown throughout.
     */
    RoaringBitmap changed()
    {
        return changed;
    }

    boolean hides(int position, long step)
    {
        boolean hidden = !first.isEmpty() && first.contains(position);
        for (int index = firstFlip(position); index < flips.length && flips[index] <= flip(position, step); index++) {
            hidden = !hidden;
        }
        return hidden;
    }

    /**
     * Adds the steps at which a row was hidden or shown again.
     */
    void addFlips(int position, LongList steps)
    {
        for (int index = firstFlip(position); index < flips.length && flips[index] >>> Integer.SIZE == position; index++) {
            steps.add(firstStep + (int) flips[index]);
        }
    }

    private int firstFlip(int position)
    {
        // No flip is at the first step, so the search finds where it would be
        return flips.length > 0 && changed.contains(position) ? -Arrays.binarySearch(flips, flip(position, firstStep)) - 1 : flips.length;
    }

    private long flip(int position, long step)
    {
        return ((long) position << Integer.SIZE) | (step - firstStep);
    }
}
