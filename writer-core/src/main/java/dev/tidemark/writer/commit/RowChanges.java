package dev.tidemark.writer.commit;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import dev.tidemark.Api;
import dev.tidemark.format.TablePaths;
import dev.tidemark.format.io.Bytes;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.DataFile;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The rows that a DELETE, UPDATE or MERGE changes in one bucket. {@link CommitMessage#data} is computed from them and from the bucket's files,
 * and is computed again if another writer changes those files first. The files here that the data does not use are deleted after the commit.
 *
 * @param deletes level-0 files of delete records
 * @param replacements level-0 files of rows that take the place of whatever their keys hold
 * @param inserts files of ordinary records, which come last
 * @param changelog all of those records as they came, if the table logs its input
 * @param deletedPositions in a table without a key, a serialised bitmap by the name of each file
 * @param fingerprint {@link TableFiles#fingerprint} of the bucket that the data was worked out for
 */
@Api
public record RowChanges(
        List<DataFile> deletes,
        List<DataFile> replacements,
        List<DataFile> inserts,
        List<DataFile> changelog,
        Map<String, Bytes> deletedPositions,
        long fingerprint)
{
    public RowChanges
    {
        deletes = ImmutableList.copyOf(deletes);
        replacements = ImmutableList.copyOf(replacements);
        inserts = ImmutableList.copyOf(inserts);
        changelog = ImmutableList.copyOf(changelog);
        deletedPositions = ImmutableMap.copyOf(deletedPositions);
    }

    /**
     * The files that hold the keys that are deleted or replaced.
     */
    public List<DataFile> edits()
    {
        return ImmutableList.copyOf(Iterables.concat(deletes, replacements));
    }

    public List<DataFile> records()
    {
        return ImmutableList.copyOf(Iterables.concat(deletes, replacements, inserts));
    }

    Stream<String> paths(TablePaths paths, BucketId bucket)
    {
        return Stream.concat(records().stream(), changelog.stream()).flatMap(file -> paths.allFiles(bucket.partition(), bucket.bucket(), file).stream());
    }
}
