package dev.tidemark.reader.scan;

import dev.tidemark.format.file.ColumnBatch;
import io.trino.spi.block.Block;
import io.trino.spi.block.IntArrayBlock;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.Optional;
import java.util.Set;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.IntegerType.INTEGER;

/**
 * Applies a range filter on a number, date or time column before the live rows of a batch are listed. Trino takes twice as long to filter
 * a list of selected rows as a plain block, so a narrow filter is cheaper here. Only the filter's least and greatest values count:
 * {@code IN (1, 9)} lets 5 pass, and Trino drops it.
 */
final class RangeSieve
{
    // After a batch of which more than a quarter passed, some go unsifted
    private static final int MAX_KEPT_FRACTION = 4;
    private static final int PAUSE_BATCHES = 16;

    private final int column;
    private final boolean doubles;
    private final boolean keepsNulls;
    private final long low;
    private final long high;
    private int[] found = new int[0];
    private int pause;

    static Optional<RangeSieve> of(int column, Domain domain)
    {
        Type type = domain.getType();
        boolean countsUp = Set.of(BIGINT, INTEGER, DATE, DOUBLE).contains(type)
                || ((type instanceof DecimalType || type instanceof TimestampType || type instanceof TimeType) && type.getJavaType() == long.class);
        if (!countsUp || domain.getValues().isNone()) {
            return Optional.empty();
        }
        Range span = domain.getValues().getRanges().getSpan();
        return span.isAll() ? Optional.empty() : Optional.of(new RangeSieve(column, span, domain.isNullAllowed()));
    }

    private RangeSieve(int column, Range span, boolean keepsNulls)
    {
        this.column = column;
        this.doubles = span.getType().equals(DOUBLE);
        this.keepsNulls = keepsNulls;
        this.low = bits(span.getLowValue().orElse(doubles ? (Object) Double.NEGATIVE_INFINITY : (Object) Long.MIN_VALUE));
        this.high = bits(span.getHighValue().orElse(doubles ? (Object) Double.POSITIVE_INFINITY : (Object) Long.MAX_VALUE));
    }

    /**
     * The positions in a batch whose values lie in the span, or null if it is not worth finding them.
     */
    int @Nullable [] sift(ColumnBatch batch, int count)
    {
        if (pause > 0) {
            pause--;
            return null;
        }
        if (found.length < count) {
            found = new int[count];
        }
        Block block = batch.column(column);
        // Any other block is a dictionary, whose entries Trino tests only once
        int kept = switch (keepsNulls && block.mayHaveNull() ? null : block) {
            case IntArrayBlock ints -> siftInts(ints, count);
            case LongArrayBlock longs -> doubles ? siftDoubles(longs, count) : siftLongs(longs, count);
            case null, default -> count;
        };
        if (kept > count / MAX_KEPT_FRACTION) {
            pause = PAUSE_BATCHES;
        }
        return kept == count ? null : Arrays.copyOf(found, kept);
    }

    private int siftInts(IntArrayBlock block, int count)
    {
        int[] values = block.getRawValues();
        int offset = block.getRawValuesOffset();
        int kept = 0;
        for (int row = 0; row < count; row++) {
            if (Long.compareUnsigned(values[offset + row] - low, high - low) <= 0) {
                found[kept++] = row;
            }
        }
        return kept;
    }

    private int siftLongs(LongArrayBlock block, int count)
    {
        long[] values = block.getRawValues();
        int offset = block.getRawValuesOffset();
        int kept = 0;
        for (int row = 0; row < count; row++) {
            if (Long.compareUnsigned(values[offset + row] - low, high - low) <= 0) {
                found[kept++] = row;
            }
        }
        return kept;
    }

    private int siftDoubles(LongArrayBlock block, int count)
    {
        long[] values = block.getRawValues();
        int offset = block.getRawValuesOffset();
        double least = Double.longBitsToDouble(low);
        double most = Double.longBitsToDouble(high);
        int kept = 0;
        for (int row = 0; row < count; row++) {
            double value = Double.longBitsToDouble(values[offset + row]);
            // NaN stays, and is left to Trino
            if (!(value < least || value > most)) {
                found[kept++] = row;
            }
        }
        return kept;
    }

    private static long bits(Object value)
    {
        return value instanceof Double number ? Double.doubleToLongBits(number) : (long) value;
    }
}
