package dev.tidemark.writer.backup;

import com.google.common.collect.Lists;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.io.Storage;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.writer.upkeep.ListedFiles;
import io.trino.filesystem.FileEntry;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

import static com.google.common.io.Files.simplifyPath;

/**
 * The data files, indexes, statistics and manifests that a copy has. Each appears whole or not at all, so one that is there need not be sent again.
 * Safe for use by several threads.
 */
final class CopiedFiles
{
    private static final int DELETE_BATCH = 200;

    private final Table copy;
    private final Run run;
    private final Map<String, Long> sizes = new ConcurrentHashMap<>();
    private final Set<String> kept = ConcurrentHashMap.newKeySet();

    CopiedFiles(Table copy, Run run)
    {
        this.copy = copy;
        this.run = run;
        list().forEach(file -> sizes.put(key(file.location().toString()), file.length()));
    }

    OptionalLong size(String path)
    {
        Long size = sizes.get(key(path));
        return size == null ? OptionalLong.empty() : OptionalLong.of(size);
    }

    /**
     * Notes that a version needs the file.
     */
    void keep(String path)
    {
        kept.add(foldedKey(path));
    }

    void keepNone()
    {
        kept.clear();
    }

    void write(String path, long size, Storage.Content content)
    {
        copy.storage().writeWhole(path, content);
        sizes.put(key(path), size);
        run.count(1, size);
    }

    /**
     * @return the number of files deleted
     */
    long deleteUnneeded(CopyRecord record)
    {
        List<String> unneeded = list().map(file -> file.location().toString()).filter(path -> !kept.contains(foldedKey(path))).toList();
        // What a successor has sent may be in this listing
        record.checkHeldNow();
        for (List<String> batch : Lists.partition(unneeded, DELETE_BATCH)) {
            record.checkHeld();
            if (copy.storage().deleteUnused(batch) < batch.size()) {
                // This names the file and the cause
                batch.forEach(copy.storage()::delete);
            }
        }
        if (Storage.renamesDirectories(copy.location())) {
            deleteEmptyPartitions(unneeded, record);
        }
        return unneeded.size();
    }

    // The name of such a folder may be part of a key that was erased
    private void deleteEmptyPartitions(List<String> deleted, CopyRecord record)
    {
        Set<String> folders = new TreeSet<>();
        for (String path : deleted) {
            for (int end = path.indexOf('/', copy.location().length() + 1); end >= 0; end = path.indexOf('/', end + 1)) {
                folders.add(path.substring(0, end));
            }
        }
        for (String folder : folders) {
            if (FileNames.nameOf(folder).contains("=") && copy.storage().listFiles(folder).isEmpty()) {
                record.checkHeld();
                copy.storage().deleteDirectory(folder);
            }
        }
    }

    private Stream<FileEntry> list()
    {
        return Stream.of(copy, Archive.folderOf(copy)).flatMap(folder -> new ListedFiles(folder).all().stream());
    }

    private static String key(String path)
    {
        return simplifyPath(Storage.location(path).path());
    }

    // On a disk that ignores case, two partitions can share a folder
    private static String foldedKey(String path)
    {
        return key(path).toLowerCase(Locale.ROOT);
    }
}
