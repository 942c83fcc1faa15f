package dev.tidemark.writer.commit;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import dev.tidemark.Api;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.snapshot.Snapshot;

import java.util.List;
import java.util.OptionalLong;
import java.util.Set;

/**
 * What a commit did.
 *
 * @param snapshots those that this call made, oldest first: the data, then any compactions
 * @param repeated whether the request had been committed before, and was not applied again
 * @param removedRows the rows that an overwrite removed. It is known only in a table without a key, where each record is one row.
 * @param droppedCompactions the buckets whose prepared compaction lost a race
 */
@Api
public record CommitResult(List<Snapshot> snapshots, boolean repeated, OptionalLong removedRows, Set<BucketId> droppedCompactions)
{
    public CommitResult
    {
        snapshots = ImmutableList.copyOf(snapshots);
        droppedCompactions = ImmutableSet.copyOf(droppedCompactions);
    }
}
