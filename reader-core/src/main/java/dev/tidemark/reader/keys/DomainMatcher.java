package dev.tidemark.reader.keys;

import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeUtils;

import java.util.List;

import static io.trino.spi.type.TypeUtils.readNativeValue;
import static io.trino.spi.type.TypeUtils.writeNativeValue;

/**
 * Tests a column that has no nulls against a domain, exactly.
 */
final class DomainMatcher
{
    private static final int UNBOUNDED = -1;

    private final Domain domain;
    private final Type type;
    // Range i has its bounds in row i; an open end holds a null, which is never compared
    private final Keys lows;
    private final Keys highs;
    // For each range, the least result of a comparison with its high bound that means above, and with its low bound that does not mean below
    private final int[] aboveFrom;
    private final int[] belowUntil;

    DomainMatcher(Domain domain)
    {
        this.domain = domain;
        this.type = domain.getType();
        List<Range> ranges = domain.getValues().getRanges().getOrderedRanges();
        BlockBuilder lowValues = type.createBlockBuilder(null, ranges.size());
        BlockBuilder highValues = type.createBlockBuilder(null, ranges.size());
        for (Range range : ranges) {
            writeNativeValue(type, lowValues, range.getLowValue().orElse(null));
            writeNativeValue(type, highValues, range.getHighValue().orElse(null));
        }
        this.lows = Keys.of(type, lowValues.buildValueBlock());
        this.highs = Keys.of(type, highValues.buildValueBlock());
        this.aboveFrom = ranges.stream().mapToInt(range -> range.isHighUnbounded() ? UNBOUNDED : range.isHighInclusive() ? 1 : 0).toArray();
        this.belowUntil = ranges.stream().mapToInt(range -> range.isLowUnbounded() ? UNBOUNDED : range.isLowInclusive() ? 0 : 1).toArray();
    }

    /**
     * Keeps, of the first {@code count} positions, those that match, and returns how many they are.
     */
    int filter(Block block, int[] positions, int count)
    {
        // SQL's order of zeros and NaN is not the order of keys
        if (TypeUtils.typeHasNaN(type)) {
            return filterFloats(block, positions, count);
        }
        Keys values = Keys.of(type, block);
        int kept = 0;
        int range = 0;
        for (int i = 0; i < count; i++) {
            int position = positions[i];
            // keys come sorted, so the last row's range, or the next, is nearly always this row's
            if (range < aboveFrom.length && isAbove(values, position, range)) {
                range++;
                range = range < aboveFrom.length && isAbove(values, position, range) ? firstRangeNotBelow(values, position) : range;
            }
            else if (range > 0 && !isAbove(values, position, range - 1)) {
                range = firstRangeNotBelow(values, position);
            }
            if (range < aboveFrom.length && !isBelow(values, position, range)) {
                positions[kept++] = position;
            }
        }
        return kept;
    }

    private int filterFloats(Block block, int[] positions, int count)
    {
        int kept = 0;
        for (int i = 0; i < count; i++) {
            if (domain.includesNullableValue(readNativeValue(type, block, positions[i]))) {
                positions[kept++] = positions[i];
            }
        }
        return kept;
    }

    private int firstRangeNotBelow(Keys values, int position)
    {
        int low = 0;
        int high = aboveFrom.length;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (isAbove(values, position, middle)) {
                low = middle + 1;
            }
            else {
                high = middle;
            }
        }
        return low;
    }

    private boolean isAbove(Keys values, int position, int index)
    {
        return aboveFrom[index] != UNBOUNDED && values.compare(position, highs, index) >= aboveFrom[index];
    }

    private boolean isBelow(Keys values, int position, int index)
    {
        return belowUntil[index] != UNBOUNDED && values.compare(position, lows, index) < belowUntil[index];
    }
}
