package dev.tidemark.reader.merge;

import dev.tidemark.Internal;
import dev.tidemark.reader.keys.Bits;
import io.trino.spi.block.Bitmap;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

import static io.airlift.slice.SizeOf.sizeOf;

/**
 * What a finished merge learnt from the keys: for each window, which rows of which files have which key, and which keys ended as rows.
 * It is cached, so that {@link AlignedMerge} can fold other columns of the same files. It takes about one bit for each key and run.
 */
@Internal
public final class Alignment
{
    private static final int OVERHEAD_BYTES = 64;

    private final List<Shape> shapes = new ArrayList<>();
    private long retainedBytes;
    private long storedRows;
    private long liveRows;

    /**
     * @param liveKeys null if all are
     */
    record Shape(List<Share> shares, int keyCount, long @Nullable [] liveKeys) {}

    /**
     * @param keys a bit for each key of the window that the rows have, or null if they have all
     */
    record Share(String file, int position, int size, long @Nullable [] keys) {}

    public void add(MergedBatch batch, int @Nullable [] liveKeys)
    {
        Window window = batch.window();
        List<Share> shares = new ArrayList<>();
        for (int i = 0; i < window.segments().size(); i++) {
            Segment segment = window.segments().get(i);
            long[] keys = window.isCoveredBy(segment) ? null : toBits(window.slots(), window.firstRow(i), segment.size(), window.keyCount());
            shares.add(new Share(segment.file().name(), segment.position(), segment.size(), keys));
            retainedBytes += OVERHEAD_BYTES;
        }
        shapes.add(new Shape(shares, window.keyCount(), liveKeys == null ? null : toBits(liveKeys, 0, liveKeys.length, window.keyCount())));
        storedRows += window.rowCount();
        liveRows += liveKeys == null ? window.keyCount() : liveKeys.length;
    }

    public long storedRows()
    {
        return storedRows;
    }

    public long liveRows()
    {
        return liveRows;
    }

    public long retainedBytes()
    {
        return retainedBytes;
    }

    List<Shape> shapes()
    {
        return shapes;
    }

    /**
     * The window of some consecutive keys of a larger one.
     */
    static Shape part(Shape shape, int fromKey, int keyCount)
    {
        List<Share> shares = new ArrayList<>();
        for (Share share : shape.shares()) {
            long[] keys = range(share.keys(), fromKey, keyCount);
            int size = count(keys, keyCount);
            if (size > 0) {
                shares.add(new Share(share.file(), share.position() + count(range(share.keys(), 0, fromKey), fromKey), size, size == keyCount ? null : keys));
            }
        }
        return new Shape(shares, keyCount, range(shape.liveKeys(), fromKey, keyCount));
    }

    private static long @Nullable [] range(long @Nullable [] bits, int from, int count)
    {
        return bits == null ? null : Arrays.copyOf(BitSet.valueOf(bits).get(from, from + count).toLongArray(), Bitmap.wordsForBits(count));
    }

    private static int count(long @Nullable [] bits, int all)
    {
        return bits == null ? all : Arrays.stream(bits).mapToInt(Long::bitCount).sum();
    }

    static int[] slots(Shape shape)
    {
        int[] slots = new int[shape.shares().stream().mapToInt(Share::size).sum()];
        int row = 0;
        for (Share share : shape.shares()) {
            if (share.keys() == null) {
                for (int key = 0; key < share.size(); key++) {
                    slots[row + key] = key;
                }
            }
            else {
                Bits.positions(share.keys(), 0, shape.keyCount(), slots, row);
            }
            row += share.size();
        }
        return slots;
    }

    static int @Nullable [] liveKeys(Shape shape)
    {
        return shape.liveKeys() == null ? null : Bits.positions(shape.liveKeys(), 0, shape.keyCount());
    }

    private long[] toBits(int[] values, int from, int count, int limit)
    {
        long[] words = new long[Bitmap.wordsForBits(limit)];
        for (int i = from; i < from + count; i++) {
            words[values[i] >>> 6] |= 1L << values[i];
        }
        retainedBytes += sizeOf(words);
        return words;
    }
}
