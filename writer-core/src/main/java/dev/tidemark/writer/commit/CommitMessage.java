package dev.tidemark.writer.commit;

import dev.tidemark.format.TablePaths;
import dev.tidemark.format.manifest.BucketId;
import io.airlift.json.JsonCodec;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

import static io.airlift.json.JsonCodec.listJsonCodec;

/**
 * What a writer prepared for one bucket. Its files are complete and durable, and nobody sees them until they are committed.
 *
 * @param totalBuckets the {@code bucket} option that the rows were distributed by
 * @param baseSnapshotId the latest snapshot that the writer had taken into account; 0 if there was none
 * @param data commits or fails as a whole, with the data of all other messages
 * @param compaction commits after the data, and is dropped if another writer has changed what it was based on
 * @param compactionBase {@link TableFiles#fingerprint} of the bucket as the compaction found it
 * @param rowChanges what the data was worked out from, if it is that of a DELETE, UPDATE or MERGE
 */
public record CommitMessage(BucketId bucket, int totalBuckets, long baseSnapshotId, FileChanges data, FileChanges compaction, long compactionBase, Optional<RowChanges> rowChanges)
{
    private static final JsonCodec<List<CommitMessage>> CODEC = listJsonCodec(CommitMessage.class);

    public static CommitMessage ofData(BucketId bucket, int totalBuckets, long baseSnapshotId, FileChanges data)
    {
        return new CommitMessage(bucket, totalBuckets, baseSnapshotId, data, FileChanges.NONE, 0, Optional.empty());
    }

    public static byte[] toBytes(List<CommitMessage> messages)
    {
        return CODEC.toJsonBytes(messages);
    }

    public static List<CommitMessage> fromBytes(byte[] bytes)
    {
        return CODEC.fromJson(bytes);
    }

    public CommitMessage withData(FileChanges newData)
    {
        return new CommitMessage(bucket, totalBuckets, baseSnapshotId, newData, compaction, compactionBase, rowChanges);
    }

    public CommitMessage withCompaction(FileChanges newCompaction, long fingerprint)
    {
        return new CommitMessage(bucket, totalBuckets, baseSnapshotId, data, newCompaction, fingerprint, rowChanges);
    }

    public CommitMessage basedOn(long snapshotId)
    {
        return new CommitMessage(bucket, totalBuckets, snapshotId, data, compaction, compactionBase, rowChanges);
    }

    /**
     * All files that were written for this message, scratch files included.
     */
    public Stream<String> writtenPaths(TablePaths paths)
    {
        return Stream.concat(committedPaths(paths), rowChanges.stream().flatMap(changes -> changes.paths(paths, bucket)));
    }

    /**
     * The files that a commit of this message adds to the table.
     */
    public Stream<String> committedPaths(TablePaths paths)
    {
        return Stream.concat(data.writtenPaths(paths, bucket), compaction.writtenPaths(paths, bucket));
    }
}
