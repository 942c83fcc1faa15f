package dev.tidemark.ingest.watch;

import java.util.Arrays;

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

    void writeOpenMetrics(StringBuilder out, String name, String labels)
    {
        long seen = 0;
        for (int bucket = 0; bucket < counts.length; bucket++) {
            seen += counts[bucket];
            out.append("%s_bucket{%s,le=\"%s\"} %s\n".formatted(name, labels, bucket < BOUNDS_MILLIS.length ? BOUNDS_MILLIS[bucket] / 1e3 : "+Inf", seen));
        }
        out.append("%s_count{%s} %s\n%s_sum{%s} %s\n".formatted(name, labels, total, name, labels, sumMillis / 1e3));
    }
}
