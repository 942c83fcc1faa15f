package dev.tidemark.writer.archive;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.reader.archive.ArchiveFile;
import dev.tidemark.reader.plan.Stretch;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.TrinoException;

import java.time.Clock;
import java.util.List;

/**
 * Archives some steps of one bucket. The tasks of a batch can run at once, in any process: Jackson can carry one.
 *
 * @param openPeriod the files of the bucket's newest period
 * @param parts oldest first
 */
@Internal
public record ArchiveTask(BucketId bucket, List<ArchiveFile> openPeriod, List<Part> parts)
{
    public ArchiveTask
    {
        openPeriod = ImmutableList.copyOf(openPeriod);
        parts = ImmutableList.copyOf(parts);
    }

    /**
     * Consecutive steps of one era that have one layout.
     *
     * @param era its first step
     * @param whole whether the stretch starts with that step, whose rows are then archived too
     */
    public record Part(long layoutId, long era, boolean whole, Stretch stretch) {}

    /**
     * Writes files, and commits nothing. If it fails, it leaves none behind.
     */
    public ArchiveChanges run(Table table, Clock clock, AggregatedMemoryContext memory)
    {
        try (ArchiveEdit edit = new ArchiveEdit(table, clock, memory)) {
            List<ArchiveFile> open = openPeriod;
            for (Part part : parts) {
                List<ArchiveFile> ofEra = open.stream().filter(file -> file.period() >= part.era()).toList();
                open = BucketVersions.of(edit, bucket, part.layoutId()).editor().append(ofEra, part);
            }
            return edit.handOver();
        }
        catch (TrinoException e) {
            return ArchiveChanges.ofUnreadable(e);
        }
    }
}
