package dev.tidemark.writer.archive;

import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.FileSource;
import dev.tidemark.format.memory.MemoryBudget;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.archive.ArchiveFile;
import dev.tidemark.writer.file.DataFileWriter;
import dev.tidemark.writer.file.FileStore;
import io.trino.memory.context.AggregatedMemoryContext;

import java.time.Clock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps account of the files that one piece of work adds to an archive and takes from it. Those that are not handed over are deleted.
 * For use by one thread.
 */
final class ArchiveEdit
        implements AutoCloseable
{
    private final Table table;
    private final Table folder;
    private final Clock clock;
    private final AggregatedMemoryContext memory;
    private final Map<Long, FileStore> stores = new HashMap<>();
    private final Set<ArchiveFile> added = new LinkedHashSet<>();
    private final List<ArchiveFile> removed = new ArrayList<>();

    ArchiveEdit(Table table, Clock clock, AggregatedMemoryContext memory)
    {
        this.table = table;
        this.folder = Archive.folderOf(table);
        this.clock = clock;
        this.memory = MemoryBudget.NODE.open(table.name(), memory);
    }

    Table table()
    {
        return table;
    }

    Table folder()
    {
        return folder;
    }

    AggregatedMemoryContext memory()
    {
        return memory;
    }

    DataFileWriter newWriter(long schemaId, int bucket)
    {
        return store(schemaId).newAppendWriter(new BucketId(BinaryRow.EMPTY, bucket), FileSource.APPEND, 0);
    }

    void add(List<ArchiveFile> files)
    {
        added.addAll(files);
    }

    void remove(List<ArchiveFile> files)
    {
        for (ArchiveFile file : files) {
            if (added.remove(file)) {
                store(file.file().schemaId()).delete(file.toEntry().bucketId(), List.of(file.file()));
            }
            else {
                removed.add(file);
            }
        }
    }

    ArchiveChanges handOver()
    {
        added.forEach(file -> store(file.file().schemaId()).release(file.toEntry().bucketId(), List.of(file.file())));
        return new ArchiveChanges(removed, List.copyOf(added), Optional.empty());
    }

    @Override
    public void close()
    {
        stores.values().forEach(FileStore::close);
        memory.close();
    }

    private FileStore store(long schemaId)
    {
        return stores.computeIfAbsent(schemaId, id -> new FileStore(folder, folder.schemas().get(id), clock, memory.newAggregatedMemoryContext()));
    }
}
