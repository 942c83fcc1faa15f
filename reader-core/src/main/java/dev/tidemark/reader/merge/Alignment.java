package dev.tidemark.reader.merge;

import dev.tidemark.Internal;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.reader.keys.Bits;
import dev.tidemark.reader.keys.Lineup;
import io.trino.spi.block.Bitmap;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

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
            long[] keys = window.isCoveredBy(segment) ? null : window.lineup().keyBits(i);
            shares.add(new Share(segment.file().name(), segment.position(), segment.size(), keys));
        }
        Shape shape = new Shape(shares, window.keyCount(), liveKeys == null ? null : Bits.of(liveKeys, 0, liveKeys.length, window.keyCount()));
        // A window ended wherever a batch of any run did. Later reads choose their own batches, and each window is a page for Trino.
        if (!shapes.isEmpty() && shapes.getLast().keyCount() + shape.keyCount() <= ColumnFile.MAX_BATCH_ROWS && follows(shapes.getLast(), shape)) {
            retainedBytes -= bytesOf(shapes.getLast());
            shape = join(shapes.removeLast(), shape);
        }
        shapes.add(shape);
        retainedBytes += bytesOf(shape);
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

    static Lineup lineup(Shape shape)
    {
        int[] sizes = new int[shape.shares().size()];
        long[] @Nullable [] keyBits = new long[sizes.length][];
        for (int i = 0; i < sizes.length; i++) {
            sizes[i] = shape.shares().get(i).size();
            keyBits[i] = shape.shares().get(i).keys();
        }
        return Lineup.ofKeyBits(sizes, shape.keyCount(), keyBits);
    }

    static int @Nullable [] liveKeys(Shape shape)
    {
        return shape.liveKeys() == null ? null : Bits.positions(shape.liveKeys(), 0, shape.keyCount());
    }

    /**
     * Whether two windows have the same files, and the rows of the second come next in each.
     */
    private static boolean follows(Shape first, Shape second)
    {
        return first.shares().size() == second.shares().size() && IntStream.range(0, first.shares().size()).allMatch(i -> {
            Share share = first.shares().get(i);
            Share next = second.shares().get(i);
            return share.file().equals(next.file()) && share.position() + share.size() == next.position();
        });
    }

    private static Shape join(Shape first, Shape second)
    {
        List<Share> shares = new ArrayList<>();
        for (int i = 0; i < first.shares().size(); i++) {
            Share share = first.shares().get(i);
            Share next = second.shares().get(i);
            long[] keys = join(share.keys(), first.keyCount(), next.keys(), second.keyCount());
            shares.add(new Share(share.file(), share.position(), share.size() + next.size(), keys));
        }
        return new Shape(shares, first.keyCount() + second.keyCount(), join(first.liveKeys(), first.keyCount(), second.liveKeys(), second.keyCount()));
    }

    private static long @Nullable [] join(long @Nullable [] first, int firstCount, long @Nullable [] second, int secondCount)
    {
        if (first == null && second == null) {
            return null;
        }
        long[] bits = Arrays.copyOf(first == null ? Bits.all(firstCount) : first, Bitmap.wordsForBits(firstCount + secondCount));
        Bitmap.copyBits(second == null ? Bits.all(secondCount) : second, 0, bits, firstCount, secondCount);
        return bits;
    }

    private static long bytesOf(Shape shape)
    {
        return sizeOf(shape.liveKeys()) + shape.shares().stream().mapToLong(share -> OVERHEAD_BYTES + sizeOf(share.keys())).sum();
    }
}
