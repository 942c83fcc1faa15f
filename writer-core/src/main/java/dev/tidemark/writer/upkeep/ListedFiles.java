package dev.tidemark.writer.upkeep;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Storage;
import dev.tidemark.reader.archive.Archive;
import io.trino.filesystem.FileEntry;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds the files in a table's folder that a version could refer to, whatever their names, and tells which of them none does.
 */
@Internal
public record ListedFiles(Table table)
{
    private static final Pattern LAYOUT = Pattern.compile("(manifest|index|statistics|([^/]+/)*bucket-(\\d+|postpone))/[^/]+");

    /**
     * Those of the history archive are left out.
     */
    public List<FileEntry> all()
    {
        String archive = Storage.location(Archive.folderOf(table).location()).path() + "/";
        return OrphanFiles.matching(table.storage().listFiles(table.location()), table.location(), LAYOUT)
                .filter(file -> !file.location().path().startsWith(archive))
                .toList();
    }

    public List<FileEntry> unused(Collection<FileEntry> files)
    {
        Garbage garbage = new Garbage(table);
        files.forEach(file -> garbage.add(file.location().toString()));
        Set<String> names = garbage.orphanNames();
        return files.stream().filter(file -> names.contains(file.location().fileName())).toList();
    }
}
