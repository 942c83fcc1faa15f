package dev.tidemark.reader.scan;

import dev.tidemark.reader.keys.Blocks;
import dev.tidemark.reader.keys.IntegerSet;
import io.airlift.slice.Slice;
import io.trino.spi.block.Block;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.block.VariableWidthBlock;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.VarcharType;
import org.jspecify.annotations.Nullable;

import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.TypeUtils.isFloatingPointNaN;
import static io.trino.spi.type.TypeUtils.readNativeValue;

/**
 * Finds the rows of a column that may pass a filter. It may keep too many, never too few, since whoever reads the scan applies the filter again.
 */
final class Sieve
{
    // Each entry is tested through Trino's general code
    private static final int MAX_DICTIONARY_ENTRIES = 4096;
    private static final int MAX_TEXTS = 8;

    private final Domain domain;
    private final @Nullable IntegerSet integers;
    private final Slice @Nullable [] texts;

    private @Nullable Block dictionary;
    private byte[] passingEntries = new byte[0];

    Sieve(Domain domain)
    {
        this.domain = domain;
        this.integers = IntegerSet.of(domain).orElse(null);
        ValueSet values = domain.getValues();
        boolean fewTexts = domain.getType() instanceof VarcharType && values.isDiscreteSet() && values.getRanges().getRangeCount() <= MAX_TEXTS;
        this.texts = fewTexts ? values.getDiscreteSet().stream().map(Slice.class::cast).toArray(Slice[]::new) : null;
    }

    /**
     * Writes the rows that it keeps, and returns how many they are. If that is all of them, it need not have written any.
     */
    int sift(Block block, int[] found)
    {
        if (block instanceof DictionaryBlock ids && ids.getDictionary().getPositionCount() <= MAX_DICTIONARY_ENTRIES) {
            return siftIds(ids, found);
        }
        if (!(block instanceof ValueBlock values) || (domain.isNullAllowed() && block.mayHaveNull())) {
            return block.getPositionCount();
        }
        if (integers != null) {
            return integers.find(values, found);
        }
        if (texts != null) {
            return siftTexts((VariableWidthBlock) values, texts, found);
        }
        return domain.getType().equals(DOUBLE) && !domain.getValues().isNone() ? siftDoubles(values, found) : block.getPositionCount();
    }

    private int siftIds(DictionaryBlock block, int[] found)
    {
        Block entries = block.getDictionary();
        if (entries != dictionary) {
            passingEntries = new byte[entries.getPositionCount()];
            for (int entry = 0; entry < passingEntries.length; entry++) {
                Object value = readNativeValue(domain.getType(), entries, entry);
                boolean passes = (value != null && isFloatingPointNaN(domain.getType(), value)) || domain.includesNullableValue(value);
                passingEntries[entry] = (byte) (passes ? 1 : 0);
            }
            dictionary = entries;
        }
        byte[] passing = passingEntries;
        int[] ids = block.getRawIds();
        int offset = block.getRawIdsOffset();
        int count = block.getPositionCount();
        int kept = 0;
        for (int row = 0; row < count; row++) {
            found[kept] = row;
            kept += passing[ids[offset + row]];
        }
        return kept;
    }

    private static int siftTexts(VariableWidthBlock block, Slice[] texts, int[] found)
    {
        Slice bytes = block.getRawSlice();
        int kept = 0;
        for (int row = 0; row < block.getPositionCount(); row++) {
            int length = block.getSliceLength(row);
            for (Slice text : texts) {
                if (text.length() == length && text.equals(0, length, bytes, block.getRawSliceOffset(row), length)) {
                    found[kept++] = row;
                }
            }
        }
        return kept;
    }

    // Only the least and the greatest value count, and NaN stays
    private int siftDoubles(ValueBlock block, int[] found)
    {
        Range span = domain.getValues().getRanges().getSpan();
        double least = (double) span.getLowValue().orElse(Double.NEGATIVE_INFINITY);
        double most = (double) span.getHighValue().orElse(Double.POSITIVE_INFINITY);
        long[] values = Blocks.longs(block);
        int count = block.getPositionCount();
        int kept = 0;
        for (int row = 0; row < count; row++) {
            double value = Double.longBitsToDouble(values[row]);
            found[kept] = row;
            // The value is its own nearest in the span exactly if it lies in it
            double nearest = Math.min(most, Math.max(least, value));
            kept += Math.abs(nearest - value) > 0 ? 0 : 1;
        }
        return kept;
    }
}
