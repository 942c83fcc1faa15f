package dev.tidemark.reader.keys;

import dev.tidemark.Internal;
import io.trino.spi.block.Bitmap;
import io.trino.spi.block.Block;
import io.trino.spi.block.IntArrayBlock;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.SortedRangeSet;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.Type;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.Optional;
import java.util.Set;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.SmallintType.SMALLINT;
import static io.trino.spi.type.TinyintType.TINYINT;

/**
 * The values that a domain allows, for the types whose values count up like integers. It is exact, and knows nothing of nulls.
 */
@Internal
public final class IntegerSet
{
    // A join's filter may have many thousands of values. One bit for each value of their span tests any of them in one step.
    private static final long MIN_BITS = 1 << 16;
    private static final long BITS_PER_RANGE = 1 << 12;
    private static final long MAX_BITS = 1 << 25;

    // Both inclusive
    private final long[] lows;
    private final long[] highs;
    private final long least;
    private final long spread;
    private final long @Nullable [] bits;

    public static Optional<IntegerSet> of(Domain domain)
    {
        Type type = domain.getType();
        boolean countsUp = Set.of(BIGINT, INTEGER, SMALLINT, TINYINT, DATE).contains(type)
                || ((type instanceof DecimalType || type instanceof TimestampType || type instanceof TimeType) && type.getJavaType() == long.class);
        if (!countsUp || !(domain.getValues() instanceof SortedRangeSet ranges)) {
            return Optional.empty();
        }
        // The bounds alternate, and an open end is a null
        Block bounds = ranges.getSortedRanges();
        boolean[] inclusive = ranges.getInclusive();
        LongArrayList lows = new LongArrayList();
        LongArrayList highs = new LongArrayList();
        for (int bound = 0; bound < inclusive.length; bound += 2) {
            long low = bounds.isNull(bound) ? Long.MIN_VALUE : type.getLong(bounds, bound);
            long high = bounds.isNull(bound + 1) ? Long.MAX_VALUE : type.getLong(bounds, bound + 1);
            long first = inclusive[bound] || bounds.isNull(bound) ? low : low + 1;
            long last = inclusive[bound + 1] || bounds.isNull(bound + 1) ? high : high - 1;
            // A step past the end of the type wraps around
            if (low <= first && first <= last && last <= high) {
                lows.add(first);
                highs.add(last);
            }
        }
        return lows.isEmpty() ? Optional.empty() : Optional.of(new IntegerSet(lows.toLongArray(), highs.toLongArray()));
    }

    private IntegerSet(long[] lows, long[] highs)
    {
        this.lows = lows;
        this.highs = highs;
        this.least = lows[0];
        this.spread = highs[highs.length - 1] - least;
        boolean mapped = lows.length > 1 && Long.compareUnsigned(spread, Math.clamp(lows.length * BITS_PER_RANGE, MIN_BITS, MAX_BITS)) < 0;
        this.bits = mapped ? mapBits(lows, highs, (int) spread) : null;
    }

    // With one more bit, which is clear and stands for every value outside the span
    private static long[] mapBits(long[] lows, long[] highs, int spread)
    {
        long[] bits = new long[Bitmap.wordsForBits(spread + 2)];
        for (int range = 0; range < lows.length; range++) {
            Bitmap.setBits(bits, 0, (int) (lows[range] - lows[0]), (int) (highs[range] - lows[range]) + 1);
        }
        return bits;
    }

    /**
     * Writes the rows of a block whose values are in the set, and returns how many they are. Null rows may be among them.
     */
    public int find(ValueBlock block, int[] found)
    {
        int count = block.getPositionCount();
        int kept = 0;
        if (block instanceof IntArrayBlock ints) {
            int[] values = ints.getRawValues();
            int offset = ints.getRawValuesOffset();
            for (int row = 0; row < count; row++) {
                found[kept] = row;
                kept += count(values[offset + row]);
            }
            return kept;
        }
        long[] values = Blocks.longs(block);
        for (int row = 0; row < count; row++) {
            found[kept] = row;
            kept += count(values[row]);
        }
        return kept;
    }

    /**
     * Keeps, of the first {@code count} positions, those whose values are in the set, and returns how many they are.
     */
    int filter(ValueBlock block, int[] positions, int count)
    {
        long[] values = Blocks.longs(block);
        int kept = 0;
        for (int i = 0; i < count; i++) {
            int row = positions[i];
            positions[kept] = row;
            kept += count(values[row]);
        }
        return kept;
    }

    // 1 or 0, worked out without a branch on the value, which the processor could not predict
    private int count(long value)
    {
        long distance = value - least;
        // The borrow of the unsigned subtraction spread - distance
        long outside = ((~spread & distance) | (~(spread ^ distance) & (spread - distance))) >> 63;
        if (lows.length == 1) {
            return (int) outside + 1;
        }
        if (bits != null) {
            long bit = (distance & ~outside) | ((spread + 1) & outside);
            return (int) (bits[(int) (bit >>> 6)] >>> bit) & 1;
        }
        int place = outside == 0 ? Arrays.binarySearch(lows, value) : -1;
        return place >= 0 || (place < -1 && value <= highs[-place - 2]) ? 1 : 0;
    }
}
