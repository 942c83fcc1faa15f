package dev.tidemark.reader.plan;

import io.airlift.slice.Slice;
import io.airlift.slice.XxHash64;
import io.trino.spi.block.Block;
import io.trino.spi.type.Type;

import java.util.Arrays;
import java.util.List;
import java.util.OptionalDouble;

import static io.trino.spi.type.TypeUtils.readNativeValue;

/**
 * What a few excerpts of consecutive rows show of one column. Equal neighbours are one <i>streak</i> and count as one sighting of their
 * value, since a sorted file holds them side by side however rare the value is.
 * <pre>
 * excerpts    7 7 3 5 | 5 9 9 9     8 values, 5 streaks, 4 distinct; 7, 3 and 9 are seen once, and 5 twice
 * </pre>
 *
 * @param excerpts those with any value
 * @param values those that are not null
 * @param bytes the length of all text and binary values
 */
record ColumnSample(int excerpts, int values, int streaks, int distinct, int seenOnce, int seenTwice, long bytes)
{
    static final int RETAINED_BYTES = 64;

    static ColumnSample of(List<Excerpt> excerpts)
    {
        long[] streaks = excerpts.stream().flatMapToLong(excerpt -> Arrays.stream(excerpt.streaks)).sorted().toArray();
        int distinct = 0;
        int once = 0;
        int twice = 0;
        int start = 0;
        for (int end = 1; end <= streaks.length; end++) {
            if (end == streaks.length || streaks[end] != streaks[start]) {
                distinct++;
                once += end - start == 1 ? 1 : 0;
                twice += end - start == 2 ? 1 : 0;
                start = end;
            }
        }
        return new ColumnSample(
                (int) excerpts.stream().filter(excerpt -> excerpt.values > 0).count(),
                excerpts.stream().mapToInt(excerpt -> excerpt.values).sum(),
                streaks.length,
                distinct,
                once,
                twice,
                excerpts.stream().mapToLong(excerpt -> excerpt.bytes).sum());
    }

    /**
     * The distinct values among so many, by the estimator of Chao and Lin (2012) for sampling without replacement: the more values were seen
     * only once, the more were not seen at all.
     */
    double distinctAmong(double allValues)
    {
        if (seenOnce == 0 || allValues <= values) {
            return distinct;
        }
        double unseenPerSeen = (allValues - values) / values;
        double unseen = (double) seenOnce * seenOnce / (2.0 * seenTwice + seenOnce / unseenPerSeen);
        // A value that was not seen starts a streak somewhere
        return distinct + Math.min(unseen, (streaks - excerpts) * unseenPerSeen);
    }

    /**
     * Whether the value changes so seldom that the excerpts say little about the rows between them.
     */
    boolean changesSeldom()
    {
        return streaks < 2 * excerpts;
    }

    /**
     * In how many buckets a value of the first key column has a streak, if its rows are spread over them at random. A value with n rows is in
     * {@code buckets * (1 - (1 - 1 / buckets)^n)}, and n is the number that gives the streaks their length.
     */
    double bucketsPerValue(int buckets)
    {
        double length = (double) values / streaks;
        double touched = 1;
        for (int round = 0; round < 100; round++) {
            touched = buckets * (1 - Math.pow(1 - 1.0 / buckets, length * touched));
        }
        return touched;
    }

    OptionalDouble averageLength()
    {
        return bytes == 0 ? OptionalDouble.empty() : OptionalDouble.of((double) bytes / values);
    }

    /**
     * Consecutive rows, reduced to a hash of each streak's value.
     */
    static final class Excerpt
    {
        private final long[] streaks;
        private int values;
        private long bytes;

        Excerpt(Type type, Block block)
        {
            long[] hashes = new long[block.getPositionCount()];
            int count = 0;
            for (int position = 0; position < hashes.length; position++) {
                Object value = readNativeValue(type, block, position);
                if (value == null) {
                    continue;
                }
                values++;
                bytes += value instanceof Slice text ? text.length() : 0;
                long hash = hash(value);
                if (count == 0 || hashes[count - 1] != hash) {
                    hashes[count++] = hash;
                }
            }
            streaks = Arrays.copyOf(hashes, count);
        }

        private static long hash(Object value)
        {
            return switch (value) {
                case Long number -> number;
                case Double number -> Double.doubleToLongBits(number);
                case Slice text -> XxHash64.hash(text);
                default -> value.hashCode();
            };
        }
    }
}
