package dev.tidemark.reader.keys;

import dev.tidemark.Internal;
import io.trino.spi.block.ArrayBlock;
import io.trino.spi.block.Block;
import io.trino.spi.block.ByteArrayBlock;
import io.trino.spi.block.Fixed12Block;
import io.trino.spi.block.Int128ArrayBlock;
import io.trino.spi.block.IntArrayBlock;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.MapBlock;
import io.trino.spi.block.RowBlock;
import io.trino.spi.block.ShortArrayBlock;
import io.trino.spi.block.SqlMap;
import io.trino.spi.block.SqlRow;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.block.VariableWidthBlock;
import io.trino.spi.block.VariantBlock;

import java.util.stream.IntStream;

/**
 * Compares values by their bits. SQL takes -0.0 for 0.0 and ignores the order of a map, but a record of what readers saw must not.
 */
@Internal
public final class ExactValues
{
    private ExactValues() {}

    /**
     * The blocks must be of one type. Two nulls are the same.
     */
    public static boolean same(Block left, int leftPosition, Block right, int rightPosition)
    {
        ValueBlock first = left.getUnderlyingValueBlock();
        ValueBlock second = right.getUnderlyingValueBlock();
        int i = left.getUnderlyingValuePosition(leftPosition);
        int j = right.getUnderlyingValuePosition(rightPosition);
        if (first.isNull(i) || second.isNull(j)) {
            return first.isNull(i) == second.isNull(j);
        }
        return switch (first) {
            case LongArrayBlock longs -> longs.getLong(i) == ((LongArrayBlock) second).getLong(j);
            case IntArrayBlock ints -> ints.getInt(i) == ((IntArrayBlock) second).getInt(j);
            case VariableWidthBlock bytes -> bytes.getSlice(i).equals(((VariableWidthBlock) second).getSlice(j));
            case ShortArrayBlock shorts -> shorts.getShort(i) == ((ShortArrayBlock) second).getShort(j);
            case ByteArrayBlock bytes -> bytes.getByte(i) == ((ByteArrayBlock) second).getByte(j);
            case Int128ArrayBlock wide -> wide.getInt128(i).equals(((Int128ArrayBlock) second).getInt128(j));
            case Fixed12Block precise -> precise.getFixed12First(i) == ((Fixed12Block) second).getFixed12First(j)
                    && precise.getFixed12Second(i) == ((Fixed12Block) second).getFixed12Second(j);
            case ArrayBlock array -> same(array.getArray(i), ((ArrayBlock) second).getArray(j));
            case MapBlock map -> same(map.getMap(i), ((MapBlock) second).getMap(j));
            case RowBlock row -> same(row.getRow(i), ((RowBlock) second).getRow(j));
            case VariantBlock variant -> same(variant, i, (VariantBlock) second, j);
            default -> throw new IllegalArgumentException("unknown kind of block: " + first.getClass().getSimpleName());
        };
    }

    private static boolean same(Block left, Block right)
    {
        return left.getPositionCount() == right.getPositionCount() && IntStream.range(0, left.getPositionCount()).allMatch(i -> same(left, i, right, i));
    }

    private static boolean same(SqlMap left, SqlMap right)
    {
        return left.getSize() == right.getSize() && IntStream.range(0, left.getSize()).allMatch(i ->
                same(left.getRawKeyBlock(), left.getRawOffset() + i, right.getRawKeyBlock(), right.getRawOffset() + i)
                        && same(left.getRawValueBlock(), left.getRawOffset() + i, right.getRawValueBlock(), right.getRawOffset() + i));
    }

    private static boolean same(SqlRow left, SqlRow right)
    {
        return IntStream.range(0, left.getFieldCount())
                .allMatch(member -> same(left.getRawFieldBlock(member), left.getRawIndex(), right.getRawFieldBlock(member), right.getRawIndex()));
    }

    private static boolean same(VariantBlock left, int i, VariantBlock right, int j)
    {
        return same(left.getRawMetadata(), left.getOffsetBase() + i, right.getRawMetadata(), right.getOffsetBase() + j)
                && same(left.getRawValues(), left.getOffsetBase() + i, right.getRawValues(), right.getOffsetBase() + j);
    }
}
