package dev.tidemark.reader.keys;

import com.google.common.primitives.Ints;
import dev.tidemark.Internal;
import io.trino.spi.block.Bitmap;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.ByteArrayBlock;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.IntArrayBlock;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.MapBlock;
import io.trino.spi.block.RowBlock;
import io.trino.spi.block.ShortArrayBlock;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.block.VariableWidthBlock;
import io.trino.spi.block.VariableWidthBlockBuilder;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;

/**
 * Blocks as primitive arrays.
 */
@Internal
public final class Blocks
{
    private Blocks() {}

    public static ValueBlock flat(Block block)
    {
        if (block instanceof ValueBlock values) {
            return values;
        }
        return block.getUnderlyingValueBlock().copyPositions(valuePositions(block), 0, block.getPositionCount());
    }

    /**
     * The same rows, and then a null. Trino's own method goes wrong on a region of a larger block: maps share the hash tables of the whole
     * and cannot build them, and the null row's members have the values of the next row. So those two kinds are copied first.
     */
    public static Block withNull(Block block)
    {
        ValueBlock values = block.getUnderlyingValueBlock();
        int count = block.getPositionCount();
        boolean needsCopy = values instanceof MapBlock || values instanceof RowBlock;
        return (needsCopy ? block.copyPositions(KeySlots.sequence(count), 0, count) : block).copyWithAppendedNull();
    }

    /**
     * A builder that need not grow.
     */
    public static BlockBuilder newBuilder(Type type, int rows, long bytes)
    {
        return type.getValueBlockType() == VariableWidthBlock.class
                ? new VariableWidthBlockBuilder(null, rows, Ints.saturatedCast(bytes))
                : type.createBlockBuilder(null, rows);
    }

    /**
     * For each row of a dictionary or a run, its position in the underlying values. The array may be the block's own, and longer than it.
     */
    public static int[] valuePositions(Block block)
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

    public static boolean isValid(long @Nullable [] validity, int row)
    {
        return validity == null || (validity[row >>> 6] & (1L << row)) != 0;
    }
}
