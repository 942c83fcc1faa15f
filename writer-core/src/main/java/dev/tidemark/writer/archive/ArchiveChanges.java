package dev.tidemark.writer.archive;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.archive.ArchiveFile;
import dev.tidemark.reader.evolution.CastFailure;
import io.trino.spi.TrinoException;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_MERGE_FAILED;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

/**
 * The files that a piece of archiving has replaced, and those that it has written. Jackson can carry it.
 *
 * @param unreadable why nothing was written, if some state has no rows that any reader could be given
 */
@Internal
public record ArchiveChanges(List<ArchiveFile> removed, List<ArchiveFile> added, Optional<String> unreadable)
{
    public ArchiveChanges
    {
        removed = ImmutableList.copyOf(removed);
        added = ImmutableList.copyOf(added);
    }

    /**
     * Throws any failure that a repair or another try could mend.
     */
    static ArchiveChanges ofUnreadable(TrinoException failure)
    {
        if (!isUnreadable(failure)) {
            throw failure;
        }
        return new ArchiveChanges(List.of(), List.of(), Optional.of(failure.getRawMessage()));
    }

    public static boolean isUnreadable(TrinoException failure)
    {
        return failure instanceof CastFailure || Set.of(PAIMON_MERGE_FAILED.toErrorCode(), NOT_SUPPORTED.toErrorCode()).contains(failure.getErrorCode());
    }

    public static ArchiveChanges join(Collection<ArchiveChanges> parts)
    {
        return new ArchiveChanges(
                parts.stream().flatMap(part -> part.removed.stream()).toList(),
                parts.stream().flatMap(part -> part.added.stream()).toList(),
                parts.stream().flatMap(part -> part.unreadable.stream()).findFirst());
    }

    /**
     * Deletes the files that were written. They must not be committed.
     */
    public void discard(Table table)
    {
        Table folder = Archive.folderOf(table);
        table.storage().deleteUnused(added.stream().map(file -> file.path(folder)).toList());
    }
}
