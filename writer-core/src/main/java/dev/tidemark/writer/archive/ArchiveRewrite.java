package dev.tidemark.writer.archive;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.reader.archive.ArchiveFile;
import io.trino.memory.context.AggregatedMemoryContext;
import org.roaringbitmap.RoaringBitmap;

import java.time.Clock;
import java.util.List;

/**
 * Copies a file of versions without some of its rows. The copy has the file's place in its period and its run.
 */
@Internal
public record ArchiveRewrite(Table table, Clock clock, AggregatedMemoryContext memory)
{
    /**
     * Commits nothing. If it fails, it leaves no file behind.
     */
    public ArchiveChanges without(ArchiveFile file, RoaringBitmap rows)
    {
        try (ArchiveEdit edit = new ArchiveEdit(table, clock, memory)) {
            BucketVersions versions = BucketVersions.of(edit, file.bucket(), file.file().schemaId());
            try (VersionWriter writer = versions.newWriter(file.period(), file.run())) {
                versions.read(file).only(RoaringBitmap.flip(rows, 0L, file.file().rowCount())).forEach(writer::write);
                writer.finish();
            }
            edit.remove(List.of(file));
            return edit.handOver();
        }
    }
}
