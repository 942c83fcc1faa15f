package dev.tidemark.reader.history;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSortedMap;
import dev.tidemark.Api;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.reader.MergeCache;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import io.trino.spi.TrinoException;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.SortedMap;

/**
 * How well a table is kept.
 *
 * @param watermarkLag how far the latest watermark is behind the present
 * @param liveRows counted by a merge; in a large table, of some of its buckets, and then scaled up
 * @param bucketSkew the size of the largest bucket over the mean in its partition, in the worst partition
 * @param compactedBytesPerByteWritten over the latest snapshots
 * @param earliestInstant no earlier instant can be read
 * @param advice what to do about the figures, in sentences; empty if all is well
 */
@Api
public record TableHealth(
        Optional<Duration> lastCommitAge,
        Optional<Duration> watermarkLag,
        int maxSortedRuns,
        long storedRows,
        long liveRows,
        OptionalDouble bucketSkew,
        OptionalDouble compactedBytesPerByteWritten,
        Optional<Instant> earliestInstant,
        List<Bucket> buckets,
        List<String> advice)
{
    public TableHealth
    {
        buckets = ImmutableList.copyOf(buckets);
        advice = ImmutableList.copyOf(advice);
    }

    public static TableHealth of(TableState state, Instant now)
    {
        return of(state, now, new SplitReader(new MergeCache(0)));
    }

    /**
     * @param reader counts the live rows, which its cache makes cheap
     */
    public static TableHealth of(TableState state, Instant now, SplitReader reader)
    {
        try {
            return new HealthCheck(state, now, reader).run();
        }
        catch (TrinoException e) {
            throw state.explain(e);
        }
    }

    TableHealth withAdvice(List<String> advice)
    {
        return new TableHealth(
                lastCommitAge, watermarkLag, maxSortedRuns, storedRows, liveRows, bucketSkew, compactedBytesPerByteWritten, earliestInstant, buckets, advice);
    }

    public OptionalDouble storedRowsPerLiveRow()
    {
        return liveRows == 0 ? OptionalDouble.empty() : OptionalDouble.of((double) storedRows / liveRows);
    }

    /**
     * @param partition as its folder is named; empty in a table without partitions
     * @param sortedRuns what a read has to merge: each file of level 0, and each other level. It is 1 in an append table.
     * @param levels the files by level
     */
    public record Bucket(String partition, int bucket, int sortedRuns, SortedMap<Integer, List<DataFile>> levels)
    {
        public Bucket
        {
            levels = ImmutableSortedMap.copyOf(levels);
        }

        public long bytes()
        {
            return levels.values().stream().flatMap(List::stream).mapToLong(DataFile::fileSize).sum();
        }
    }
}
