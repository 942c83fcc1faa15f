package dev.tidemark.writer.commit;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Api;
import dev.tidemark.format.TablePaths;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.IndexEntry;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * Files that enter and leave one bucket together. A file that moves to another level is removed at the old one and added at the new.
 *
 * @param removedIndexes the index files that {@code addedIndexes} replace. Nothing is replaced implicitly, so that a writer
 *         that has not seen the current index conflicts with it.
 */
@Api
public record FileChanges(
        List<DataFile> added,
        List<DataFile> removed,
        List<DataFile> changelog,
        List<IndexEntry> addedIndexes,
        List<IndexEntry> removedIndexes)
{
    public static final FileChanges NONE = adding(List.of());

    public FileChanges
    {
        added = ImmutableList.copyOf(added);
        removed = ImmutableList.copyOf(removed);
        changelog = ImmutableList.copyOf(changelog);
        addedIndexes = ImmutableList.copyOf(addedIndexes);
        removedIndexes = ImmutableList.copyOf(removedIndexes);
    }

    public static FileChanges adding(List<DataFile> files)
    {
        return new FileChanges(files, List.of(), List.of(), List.of(), List.of());
    }

    public boolean changesAnything()
    {
        return !equals(NONE);
    }

    /**
     * The paths of the files that were written for these changes, which leaves out those that only move.
     */
    public Stream<String> writtenPaths(TablePaths paths, BucketId bucket)
    {
        Set<String> moved = removed.stream().map(DataFile::fileName).collect(toImmutableSet());
        return Stream.concat(
                Stream.concat(added.stream().filter(file -> !moved.contains(file.fileName())), changelog.stream())
                        .flatMap(file -> paths.allFiles(bucket.partition(), bucket.bucket(), file).stream()),
                addedIndexes.stream().filter(index -> !removedIndexes.contains(index)).map(paths::indexFile));
    }
}
