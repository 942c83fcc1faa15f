package dev.tidemark.trino.read;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterators;
import dev.tidemark.Internal;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.reader.plan.Plan;
import dev.tidemark.reader.plan.Split;
import dev.tidemark.reader.plan.SplitBundles;
import dev.tidemark.trino.config.PaimonSessionProperties;
import dev.tidemark.trino.handle.ScanHints.Buckets;
import dev.tidemark.trino.handle.ScanHints.Together;
import io.trino.plugin.base.metrics.LongCount;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.metrics.Metrics;

import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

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
     * @param files how many files there are to choose from; those that no split has held so far count as skipped
     */
    public static PaimonSplitSource.Planned of(ConnectorSession session, Iterator<Split> splits, long files, Optional<Buckets> buckets)
    {
        Iterator<List<Split>> bundles = buckets.filter(layout -> layout.together() == Together.IN_ONE_SPLIT).isPresent()
                ? SplitBundles.byBucket(splits)
                : Iterators.transform(splits, List::of);
        if (PaimonSessionProperties.isSplitPackingEnabled(session)) {
            int lanes = buckets.map(layout -> layout.partitioning().bucketCount()).orElse(1);
            bundles = new SplitBundles(bundles, split -> split.bucket() % lanes, PaimonSessionProperties.targetSplitSize(session).toBytes());
        }
        PlannedSplits counts = new PlannedSplits();
        return new PaimonSplitSource.Planned(Iterators.transform(bundles, bundle -> counts.add(session, bundle)), () -> counts.metrics(files));
    }

    private PaimonSplit add(ConnectorSession session, List<Split> splits)
    {
        Plan plan = new Plan(splits, 0);
        filesScanned += plan.filesScanned();
        filesMerged += plan.filesMerged();
        long bytes = 0;
        for (Split split : splits) {
            partitions.add(split.partition());
            buckets.add(new BucketId(split.partition(), split.bucket()));
            bytes += split.bytes();
        }
        return new PaimonSplit(splits, PaimonSplit.weight(session, bytes));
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
