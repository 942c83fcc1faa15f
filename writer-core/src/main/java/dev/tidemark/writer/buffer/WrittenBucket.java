package dev.tidemark.writer.buffer;

import dev.tidemark.Internal;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.FileChanges;

import java.util.List;
import java.util.Map;

/**
 * The level-0 files that a batch wrote to one bucket.
 *
 * @param changelog the input as it came, if the table logs that
 * @param hashIndex the replacement of the bucket's hash index, if any
 */
@Internal
public record WrittenBucket(BucketId bucket, int totalBuckets, Map<Lane, List<DataFile>> lanes, List<DataFile> changelog, FileChanges hashIndex)
{
    public List<DataFile> files(Lane lane)
    {
        return lanes.getOrDefault(lane, List.of());
    }

    /**
     * The message of a plain write.
     */
    public CommitMessage toMessage(long baseSnapshotId)
    {
        FileChanges data = new FileChanges(files(Lane.UPSERT), List.of(), changelog, hashIndex.addedIndexes(), hashIndex.removedIndexes());
        return CommitMessage.ofData(bucket, totalBuckets, baseSnapshotId, data);
    }
}
