package dev.tidemark.reader.plan;

import dev.tidemark.Internal;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.archive.Archive;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.TupleDomain;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * How the bytes of a primary-key table lie in its buckets.
 *
 * @param largest the bytes of the largest bucket of any partition
 * @param largestOverPartitions the same if buckets of one number count as one
 */
@Internal
public record BucketSizes(long total, long largest, long largestOverPartitions)
{
    /**
     * Empty unless it is certain that each row is in the bucket that the schema's function and number of buckets give for its key.
     *
     * @param partitions a filter on partition columns; must not be none
     */
    public static Optional<BucketSizes> of(TableState state, TupleDomain<Integer> partitions)
    {
        TableSchema schema = state.schema();
        if (!schema.hasPrimaryKey() || schema.bucketMode() != BucketMode.FIXED || state.snapshot().isEmpty() || state.replay().isPresent()
                || state.otherBranch().isPresent() || ArchivePlanner.readsArchive(state, PlanOptions.DEFAULT)) {
            return Optional.empty();
        }
        try {
            return Planner.explained(state, () -> mayMoveToOtherBuckets(state) ? Optional.empty() : measure(state, partitions));
        }
        catch (TrinoException e) {
            // The snapshot has expired. The scan reads the archive instead, or says so.
            if (Storage.isMissingFile(e)) {
                return Optional.empty();
            }
            throw e;
        }
    }

    // If the snapshot expires during the query, its rows come from the archive, which keeps each in the bucket where it first was
    private static boolean mayMoveToOtherBuckets(TableState state)
    {
        return Archive.retention(state.table(), state.schema()).isPresent()
                && state.table().schemas().all().stream().anyMatch(schema -> schema.bucketCount() != state.schema().bucketCount());
    }

    private static Optional<BucketSizes> measure(TableState state, TupleDomain<Integer> partitions)
    {
        FileFilter filter = new FileFilter(state.table(), state.schema(), partitions);
        int count = state.schema().bucketCount();
        Map<BucketId, Long> buckets = new HashMap<>();
        Map<Integer, Long> numbers = new HashMap<>();
        Snapshot snapshot = state.snapshot().orElseThrow();
        for (ManifestEntry entry : state.table().manifests().liveFiles(snapshot, filter::mayMatch, file -> filter.matchesPartition(file.partition()))) {
            if (entry.totalBuckets() != count || entry.bucket() < 0 || entry.bucket() >= count) {
                return Optional.empty();
            }
            buckets.merge(entry.bucketId(), entry.file().fileSize(), Long::sum);
            numbers.merge(entry.bucket(), entry.file().fileSize(), Long::sum);
        }
        long total = numbers.values().stream().mapToLong(Long::longValue).sum();
        return buckets.isEmpty() ? Optional.empty() : Optional.of(new BucketSizes(total, Collections.max(buckets.values()), Collections.max(numbers.values())));
    }
}
