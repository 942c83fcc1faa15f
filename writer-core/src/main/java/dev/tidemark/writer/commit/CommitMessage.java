package dev.tidemark.writer.commit;

import com.google.common.hash.Hashing;
import dev.tidemark.Api;
import dev.tidemark.format.TablePaths;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.snapshot.Snapshot;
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
 * @param compactionBase two checksums. The low 32 bits are of the bucket's deletion vectors and files above level 0, as the compaction found them.
 *         The high 32 bits are of the base snapshot, or 0 if unknown; they show whether a rollback has since given its id to another commit.
 * @param rowChanges for a DELETE, UPDATE or MERGE, the changes of rows from which {@code data} was computed
 */
@Api
public record CommitMessage(
        BucketId bucket,
        int totalBuckets,
        long baseSnapshotId,
        FileChanges data,
        FileChanges compaction,
        long compactionBase,
        Optional<RowChanges> rowChanges)
{
    private static final JsonCodec<List<CommitMessage>> CODEC = listJsonCodec(CommitMessage.class);
    private static final long BUCKET_BITS = 0xFFFF_FFFFL;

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
        return new CommitMessage(
                bucket, totalBuckets, baseSnapshotId, data, newCompaction, (compactionBase & ~BUCKET_BITS) | (fingerprint & BUCKET_BITS), rowChanges);
    }

    public CommitMessage basedOn(long snapshotId)
    {
        return new CommitMessage(bucket, totalBuckets, snapshotId, data, compaction, compactionBase & BUCKET_BITS, rowChanges);
    }

    public CommitMessage basedOn(TableFiles base)
    {
        long commitBits = base.snapshot().map(CommitMessage::commitBits).orElse(0L);
        return new CommitMessage(bucket, totalBuckets, base.snapshotId(), data, compaction, commitBits | (compactionBase & BUCKET_BITS), rowChanges);
    }

    /**
     * Whether the writer saw this commit under {@link #baseSnapshotId}, and not one that a rollback has since deleted.
     */
    public boolean wasPreparedOn(Snapshot holder)
    {
        long seen = compactionBase & ~BUCKET_BITS;
        return seen == 0 || seen == commitBits(holder);
    }

    boolean compactionFound(long fingerprint)
    {
        return (compactionBase & BUCKET_BITS) == (fingerprint & BUCKET_BITS);
    }

    private static long commitBits(Snapshot snapshot)
    {
        return Hashing.farmHashFingerprint64().hashUnencodedChars(snapshot.deltaManifestList().fileName()).asLong() & ~BUCKET_BITS;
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
