package dev.tidemark.ingest.watch;

import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;

import java.util.Arrays;
import java.util.stream.DoubleStream;

import static java.lang.Double.POSITIVE_INFINITY;

/**
 * Counts durations in fixed buckets. Not thread safe.
 */
final class Histogram
{
    private static final long[] BOUNDS_MILLIS = {
            50, 100, 250, 500, 750, 1_000, 1_250, 1_500, 1_750, 2_000, 2_500, 3_000, 5_000, 10_000, 30_000, 60_000, 300_000, 3_600_000,
    };

    private final long[] counts = new long[BOUNDS_MILLIS.length + 1];
    private long total;
    private double sumMillis;
    private long maxMillis;

    void add(long millis, long count)
    {
        int found = Arrays.binarySearch(BOUNDS_MILLIS, millis);
        counts[found >= 0 ? found : -found - 1] += count;
        total += count;
        sumMillis += (double) millis * count;
        maxMillis = Math.max(maxMillis, millis);
    }

    void addAll(Histogram other)
    {
        Arrays.setAll(counts, bucket -> counts[bucket] + other.counts[bucket]);
        total += other.total;
        sumMillis += other.sumMillis;
        maxMillis = Math.max(maxMillis, other.maxMillis);
    }

    boolean isEmpty()
    {
        return total == 0;
    }

    /**
     * A duration that at least the given share of those counted do not exceed.
     */
    long quantileBoundMillis(double share)
    {
        long seen = 0;
        for (int bucket = 0; bucket < BOUNDS_MILLIS.length; bucket++) {
            seen += counts[bucket];
            if (seen >= share * total) {
                return Math.min(BOUNDS_MILLIS[bucket], maxMillis);
            }
        }
        return maxMillis;
    }

    HistogramDataPointSnapshot toDataPoint(Labels labels)
    {
        double[] bounds = DoubleStream.concat(Arrays.stream(BOUNDS_MILLIS).mapToDouble(millis -> millis / 1e3), DoubleStream.of(POSITIVE_INFINITY)).toArray();
        return HistogramDataPointSnapshot.builder()
                .labels(labels)
                .classicHistogramBuckets(ClassicHistogramBuckets.of(bounds, counts))
                .sum(sumMillis / 1e3)
                .build();
    }
}
