package dev.tidemark.format.manifest;

import dev.tidemark.Api;
import dev.tidemark.format.io.Bytes;
import dev.tidemark.format.row.BinaryRow;

import java.util.List;
import java.util.Optional;

/**
 * The addition or deletion of a data file.
 *
 * @param totalBuckets the {@code bucket} option when the file was written
 */
@Api
public record ManifestEntry(Kind kind, BinaryRow partition, int bucket, int totalBuckets, DataFile file)
{
    public static ManifestEntry add(BucketId bucket, int totalBuckets, DataFile file)
    {
        return new ManifestEntry(Kind.ADD, bucket.partition(), bucket.bucket(), totalBuckets, file);
    }

    public boolean adds()
    {
        return kind == Kind.ADD;
    }

    public ManifestEntry toDelete()
    {
        return new ManifestEntry(Kind.DELETE, partition, bucket, totalBuckets, file);
    }

    public BucketId bucketId()
    {
        return new BucketId(partition, bucket);
    }

    public Identity identity()
    {
        return new Identity(partition, bucket, file.level(), file.fileName(), file.extraFiles(), file.embeddedIndex(), file.externalPath());
    }

    public enum Kind
    {
        ADD,
        DELETE,
    }

    /**
     * What a deletion must share with an addition to cancel it. It includes the level, since a file moves up under the same name.
     */
    public record Identity(
            BinaryRow partition,
            int bucket,
            int level,
            String fileName,
            List<String> extraFiles,
            Optional<Bytes> embeddedIndex,
            Optional<String> externalPath) {}
}
