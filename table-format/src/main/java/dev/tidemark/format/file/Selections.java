package dev.tidemark.format.file;

import dev.tidemark.Internal;
import io.trino.spi.block.Bitmap;
import io.trino.spi.block.Block;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.IntArrayBlock;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.ValueBlock;

import java.util.Arrays;
import java.util.Optional;

/**
 * Takes some rows of a block, in the form that Trino's operators are fastest on.
 */
@Internal
public final class Selections
{
    private static final int SPARSE_FRACTION = 4;

    private Selections() {}

    /**
     * Numbers are copied, since every operator is slower on numbers behind ids. Longer values are pointed at unless they are few,
     * because Trino tests a filter on every row of the block that a selection points into. A dictionary is kept.
     */
    public static Block select(Block block, int[] positions, int count)
    {
        return switch (block) {
            case LongArrayBlock longs -> new LongArrayBlock(
                    count, validity(longs, positions, count), gather(longs.getRawValues(), longs.getRawValuesOffset(), positions, count));
            case IntArrayBlock ints -> new IntArrayBlock(
                    count, validity(ints, positions, count), gather(ints.getRawValues(), ints.getRawValuesOffset(), positions, count));
            case DictionaryBlock ids -> DictionaryBlock.create(count, ids.getDictionary(), gather(ids.getRawIds(), ids.getRawIdsOffset(), positions, count));
            default -> count <= block.getPositionCount() / SPARSE_FRACTION
                    ? block.copyPositions(positions, 0, count)
                    : block.getPositions(Arrays.copyOf(positions, count), 0, count);
        };
    }

    private static Optional<long[]> validity(ValueBlock block, int[] positions, int count)
    {
        return block.getValidityBitmap().map(valid -> gatherBits(valid.getRawWords(), valid.getRawBitOffset(), positions, count));
    }

    static long[] gatherBits(long[] words, int from, int[] positions, int count)
    {
        long[] bits = new long[Bitmap.wordsForBits(count)];
        for (int word = 0; word < bits.length; word++) {
            long gathered = 0;
            for (int i = word << 6; i < Math.min(count, (word + 1) << 6); i++) {
                int row = from + positions[i];
                gathered |= ((words[row >>> 6] >>> row) & 1) << i;
            }
            bits[word] = gathered;
        }
        return bits;
    }

    static long[] gather(long[] values, int from, int[] positions, int count)
    {
        long[] gathered = new long[count];
        for (int i = 0; i < count; i++) {
            gathered[i] = values[from + positions[i]];
        }
        return gathered;
    }

    public static int[] gather(int[] values, int from, int[] positions, int count)
    {
        int[] gathered = new int[count];
        for (int i = 0; i < count; i++) {
            gathered[i] = values[from + positions[i]];
        }
        return gathered;
    }
}
