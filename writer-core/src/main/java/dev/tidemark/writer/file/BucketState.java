package dev.tidemark.writer.file;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.tidemark.Internal;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.IndexEntry;
import dev.tidemark.writer.commit.FileChanges;
import dev.tidemark.writer.commit.TableFiles;

import java.util.List;
import java.util.Set;
import java.util.function.Function;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * The files of one bucket, committed or about to be.
 */
@Internal
public record BucketState(BucketId id, List<DataFile> files, List<IndexEntry> indexes)
{
    public BucketState
    {
        files = ImmutableList.copyOf(files);
        indexes = ImmutableList.copyOf(indexes);
    }

    public static BucketState empty(BucketId id)
    {
        return new BucketState(id, List.of(), List.of());
    }

    public static BucketState of(TableFiles table, BucketId id)
    {
        return new BucketState(id, table.files(id), table.indexes(id));
    }

    public List<IndexEntry> indexes(String type)
    {
        return indexes.stream().filter(index -> index.indexType().equals(type)).toList();
    }

    public long nextSequenceNumber()
    {
        return files.stream().mapToLong(DataFile::maxSequenceNumber).max().orElse(-1) + 1;
    }

    public long fingerprint()
    {
        return TableFiles.fingerprint(files, indexes);
    }

    public boolean holdsAll(List<DataFile> others)
    {
        return without(others, files, BucketState::identity).isEmpty();
    }

    public BucketState after(FileChanges changes)
    {
        return new BucketState(
                id,
                ImmutableList.copyOf(Iterables.concat(without(files, changes.removed(), BucketState::identity), changes.added())),
                ImmutableList.copyOf(Iterables.concat(without(indexes, changes.removedIndexes(), IndexEntry::fileName), changes.addedIndexes())));
    }

    /**
     * What leads from here to a later state in one step.
     */
    public FileChanges changesTo(BucketState later, List<DataFile> changelog)
    {
        return new FileChanges(
                without(later.files, files, BucketState::identity),
                without(files, later.files, BucketState::identity),
                changelog,
                without(later.indexes, indexes, IndexEntry::fileName),
                without(indexes, later.indexes, IndexEntry::fileName));
    }

    private static String identity(DataFile file)
    {
        return file.level() + "/" + file.fileName();
    }

    private static <T> List<T> without(List<T> all, List<T> unwanted, Function<T, String> identity)
    {
        Set<String> identities = unwanted.stream().map(identity).collect(toImmutableSet());
        return all.stream().filter(item -> !identities.contains(identity.apply(item))).collect(toImmutableList());
    }
}
