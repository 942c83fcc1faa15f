package dev.tidemark.writer.commit;

import dev.tidemark.format.TablePaths;
import dev.tidemark.format.manifest.BucketId;
import io.airlift.json.JsonCodec;

import java.util.List;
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
 */
public record CommitMessage(BucketId bucket, int totalBuckets, long baseSnapshotId, FileChanges data, FileChanges compaction, long compactionBase)
{
    private static final JsonCodec<List<CommitMessage>> CODEC = listJsonCodec(CommitMessage.class);

    public static CommitMessage ofData(BucketId bucket, int totalBuckets, long baseSnapshotId, FileChanges data)
    {
        return new CommitMessage(bucket, totalBuckets, baseSnapshotId, data, FileChanges.NONE, 0);
    }

    public static byte[] toBytes(List<CommitMessage> messages)
    {
        return CODEC.toJsonBytes(messages);
    }

    public static List<CommitMessage> fromBytes(byte[] bytes)
    {
        return CODEC.fromJson(bytes);
    }

    public Stream<String> writtenPaths(TablePaths paths)
    {
        return Stream.concat(data.writtenPaths(paths, bucket), compaction.writtenPaths(paths, bucket));
    }
}
