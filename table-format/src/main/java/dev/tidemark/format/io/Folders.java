package dev.tidemark.format.io;

import com.google.common.base.CharMatcher;
import com.google.common.collect.ImmutableList;
import io.trino.filesystem.FileIterator;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoFileSystem;

import java.io.IOException;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * Lists and deletes folders, making up for two faults of Trino's client of Google Cloud Storage.
 */
final class Folders
{
    private static final CharMatcher SLASH = CharMatcher.is('/');
    private static final CharMatcher GLOB_CHARACTERS = CharMatcher.anyOf("*?[]{}\\");

    private Folders() {}

    static List<String> namesIn(TrinoFileSystem system, Location folder)
            throws IOException
    {
        SortedSet<String> names = new TreeSet<>();
        // Trino lists the folders of GCS with a glob in which it does not escape the path, and would find none in "plant[1].db"
        if (WholeFiles.isOnGcs(folder) && GLOB_CHARACTERS.matchesAnyOf(folder.path())) {
            int start = SLASH.trimTrailingFrom(folder.path()).length() + 1;
            for (FileIterator files = system.listFiles(folder); files.hasNext(); ) {
                String path = files.next().location().path();
                int end = path.indexOf('/', start);
                if (end >= 0) {
                    names.add(path.substring(start, end));
                }
            }
        }
        else {
            system.listDirectories(folder).forEach(child -> names.add(FileNames.nameOf(SLASH.trimTrailingFrom(child.path()))));
        }
        return ImmutableList.copyOf(names);
    }

    static void delete(TrinoFileSystem system, Location folder)
            throws IOException
    {
        system.deleteDirectory(folder);
        // Trino deletes in batches there, and does not look at which requests of a batch have failed
        if (WholeFiles.isOnGcs(folder)) {
            for (FileIterator left = system.listFiles(folder); left.hasNext(); ) {
                system.deleteFile(left.next().location());
            }
        }
    }
}
