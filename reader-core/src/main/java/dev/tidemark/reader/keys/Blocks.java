package dev.tidemark.reader.keys;

import dev.tidemark.Internal;
import io.trino.spi.block.Bitmap;
import io.trino.spi.block.Block;
import io.trino.spi.block.ByteArrayBlock;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.IntArrayBlock;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.ShortArrayBlock;
import io.trino.spi.block.ValueBlock;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;

/**
 * Blocks as primitive arrays.
 */
@Internal
public final class Blocks
{
    private static final int SPARSE_FRACTION = 4;

    private Blocks() {}

    public static ValueBlock flat(Block block)
    {
        if (block instanceof ValueBlock values) {
            return values;
        }
        return block.getUnderlyingValueBlock().copyPositions(valuePositions(block), 0, block.getPositionCount());
    }

    static int[] valuePositions(Block block)
    {
        if (block instanceof DictionaryBlock dictionary) {
            int offset = dictionary.getRawIdsOffset();
            return offset == 0 ? dictionary.getRawIds() : Arrays.copyOfRange(dictionary.getRawIds(), offset, offset + block.getPositionCount());
        }
        return new int[block.getPositionCount()];
    }

    /**
     * The values of a block of up to 64 bits a value, sign-extended. The array may be the block's own, and longer than it.
     */
    public static long[] longs(ValueBlock block)
    {
        int count = block.getPositionCount();
        if (block instanceof LongArrayBlock longs) {
            int offset = longs.getRawValuesOffset();
            return offset == 0 ? longs.getRawValues() : Arrays.copyOfRange(longs.getRawValues(), offset, offset + count);
        }
        long[] values = new long[count];
        switch (block) {
            case IntArrayBlock ints -> {
                int[] raw = ints.getRawValues();
                int offset = ints.getRawValuesOffset();
                for (int row = 0; row < count; row++) {
                    values[row] = raw[offset + row];
                }
            }
            case ShortArrayBlock shorts -> Arrays.setAll(values, shorts::getShort);
            case ByteArrayBlock bytes -> Arrays.setAll(values, bytes::getByte);
            default -> throw new IllegalArgumentException("not a block of integers: " + block);
        }
        return values;
    }

    /**
     * One bit a row, set where the value is not null; or null if all are.
     */
    public static long @Nullable [] validity(ValueBlock block)
    {
        Bitmap valid = block.getValidityBitmap().orElse(null);
        if (valid == null) {
            return null;
        }
        if (valid.getRawBitOffset() == 0) {
            return valid.getRawWords();
        }
        long[] words = new long[Bitmap.wordsForBits(valid.getBitCount())];
        for (int row = 0; row < valid.getBitCount(); row++) {
            words[row >>> 6] |= (valid.isSet(row) ? 1L : 0L) << row;
        }
        return words;
    }

    /**
     * Points at some rows. It is {@link Block#getPositions} without that method's count of the dictionary entries in use.
     * A few rows are copied instead, because Trino tests a filter on every row of the block that a selection points into.
     */
    public static Block select(Block block, int[] positions, int count)
    {
        if (!(block instanceof DictionaryBlock dictionary)) {
            return count <= block.getPositionCount() / SPARSE_FRACTION ? block.copyPositions(positions, 0, count) : block.getPositions(positions, 0, count);
        }
        int[] source = dictionary.getRawIds();
        int offset = dictionary.getRawIdsOffset();
        int[] ids = new int[count];
        for (int i = 0; i < count; i++) {
            ids[i] = source[offset + positions[i]];
        }
        return DictionaryBlock.createProjectedDictionaryBlock(count, dictionary.getDictionary(), ids, dictionary.getDictionarySourceId());
    }

    public static boolean isValid(long @Nullable [] validity, int row)
    {
        return validity == null || (validity[row >>> 6] & (1L << row)) != 0;
    }
}
