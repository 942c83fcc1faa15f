package dev.tidemark.trino.read;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterators;
import dev.tidemark.Internal;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.reader.plan.Plan;
import dev.tidemark.reader.plan.Split;
import io.trino.plugin.base.metrics.LongCount;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.metrics.Metrics;

import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Hands the planner's splits to Trino, and counts the files, buckets and partitions among them for {@code EXPLAIN ANALYZE}.
 */
@Internal
public final class PlannedSplits
{
    private final Set<BucketId> buckets = new HashSet<>();
    private final Set<BinaryRow> partitions = new HashSet<>();
    private long filesScanned;
    private long filesMerged;

    private PlannedSplits() {}

    /**
     * @param files how many files there are to choose from; those that no wanted split has held so far count as skipped
     */
    public static PaimonSplitSource.Planned of(ConnectorSession session, Iterator<Split> splits, long files, Predicate<Split> wanted)
    {
        PlannedSplits counts = new PlannedSplits();
        return new PaimonSplitSource.Planned(
                Iterators.transform(Iterators.filter(splits, wanted::test), split -> counts.add(session, split)),
                () -> counts.metrics(files));
    }

    private PaimonSplit add(ConnectorSession session, Split split)
    {
        Plan plan = new Plan(List.of(split), 0);
        filesScanned += plan.filesScanned();
        filesMerged += plan.filesMerged();
        partitions.add(split.partition());
        buckets.add(new BucketId(split.partition(), split.bucket()));
        return new PaimonSplit(split, PaimonSplit.weight(session, split.bytes()));
    }

    private Metrics metrics(long files)
    {
        return new Metrics(ImmutableMap.of(
                "filesSkipped", new LongCount(Math.max(0, files - filesScanned - filesMerged)),
                "filesScanned", new LongCount(filesScanned),
                "filesMerged", new LongCount(filesMerged),
                "partitionsRead", new LongCount(partitions.size()),
                "bucketsRead", new LongCount(buckets.size())));
    }
}
