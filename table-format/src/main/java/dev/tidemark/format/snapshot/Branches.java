package dev.tidemark.format.snapshot;

import dev.tidemark.Api;
import dev.tidemark.Internal;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.io.StoredNames;
import io.trino.filesystem.FileEntry;

import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Objects.requireNonNull;

/**
 * The branches of a table other than the main one.
 */
@Api
public final class Branches
{
    public static final String MAIN = "main";

    private static final String PREFIX = "branch-";

    private final Storage storage;
    private final String directory;

    public Branches(Storage storage, String directory)
    {
        this.storage = requireNonNull(storage, "storage is null");
        this.directory = requireNonNull(directory, "directory is null");
    }

    public List<String> names()
    {
        return storage.listDirectories(directory).stream()
                .filter(name -> name.startsWith(PREFIX))
                .map(name -> name.substring(PREFIX.length()))
                .collect(toImmutableList());
    }

    /**
     * The files of all branches, in one listing.
     */
    @Internal
    public List<FileEntry> files()
    {
        return storage.listFiles(directory);
    }

    /**
     * Such files by the name of their branch, and then by their path within it.
     */
    @Internal
    public Map<String, Map<String, FileEntry>> byBranch(List<FileEntry> files)
    {
        String start = Storage.location(directory).path() + "/" + PREFIX;
        Map<String, Map<String, FileEntry>> branches = new HashMap<>();
        for (FileEntry file : files) {
            String path = file.location().path();
            int end = path.indexOf('/', start.length());
            if (path.startsWith(start) && end >= 0) {
                branches.computeIfAbsent(path.substring(start.length(), end), _ -> new HashMap<>()).put(path.substring(end + 1), file);
            }
        }
        return branches;
    }

    /**
     * The stored name of a branch, whatever the case it is asked for in. The main branch is always found.
     */
    public Optional<String> resolve(String name)
    {
        if (name.equalsIgnoreCase(MAIN)) {
            return Optional.of(MAIN);
        }
        return StoredNames.resolve("branch", name, names());
    }

    /**
     * When the first schema was copied into the branch.
     */
    public Optional<Instant> createTime(String name)
    {
        return storage.listFiles(directory + "/" + PREFIX + FileNames.checkName("branch", name) + "/schema").stream()
                .map(file -> file.lastModified())
                .min(Comparator.naturalOrder());
    }
}
