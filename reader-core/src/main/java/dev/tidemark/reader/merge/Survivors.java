package dev.tidemark.reader.merge;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.tidemark.Internal;
import io.trino.spi.block.Bitmap;
import org.roaringbitmap.BitSetUtil;
import org.roaringbitmap.RoaringBitmap;

import java.util.HashMap;
import java.util.Map;

import static io.airlift.slice.SizeOf.sizeOf;

/**
 * The rows of each file that a {@code deduplicate} or {@code first-row} merge leaves. The bitmaps are shared: never change one.
 *
 * @param rows by file name
 * @param storedRows how many records were decided on
 */
@Internal
public record Survivors(Map<String, RoaringBitmap> rows, long storedRows)
{
    public Survivors
    {
        rows = ImmutableMap.copyOf(rows);
    }

    public RoaringBitmap of(RunFile file)
    {
        return rows.getOrDefault(file.name(), new RoaringBitmap());
    }

    public long liveRows()
    {
        return rows.values().stream().mapToLong(RoaringBitmap::getLongCardinality).sum();
    }

    public long retainedBytes()
    {
        return rows.values().stream().mapToLong(RoaringBitmap::getLongSizeInBytes).sum();
    }

    public static final class Builder
    {
        private final boolean keepRetractions;
        private final Map<String, long[]> words = new HashMap<>();
        private long storedRows;
        private long retainedBytes;

        public Builder(boolean keepRetractions)
        {
            this.keepRetractions = keepRetractions;
        }

        public void add(MergedBatch batch)
        {
            Window window = batch.window();
            long[] winners = batch.winners();
            if (!keepRetractions) {
                window.forEachRetraction(row -> Bitmap.clear(winners, 0, row));
            }
            for (int i = 0; i < window.segments().size(); i++) {
                Segment segment = window.segments().get(i);
                Bitmap.copyBits(winners, window.firstRow(i), wordsOf(segment.file()), segment.position(), segment.size());
            }
            storedRows += window.rowCount();
        }

        private long[] wordsOf(RunFile file)
        {
            return words.computeIfAbsent(file.name(), _ -> {
                long[] bits = new long[Bitmap.wordsForBits(file.rowCount())];
                retainedBytes += sizeOf(bits);
                return bits;
            });
        }

        public long retainedBytes()
        {
            return retainedBytes;
        }

        public Survivors build()
        {
            return new Survivors(Maps.transformValues(words, BitSetUtil::bitmapOf), storedRows);
        }
    }
}
