package dev.tidemark.writer.archive;

import dev.tidemark.reader.archive.ArchiveFile;
import dev.tidemark.reader.sorted.HistoryLimits;

import java.util.List;

/**
 * Decides which runs of a period to merge. Each that stays has over twice the rows of all after it, so there are few, and a row is
 * rewritten only a logarithmic number of times.
 */
final class RunSizes
{
    private static final int MAX_RUNS = 5;

    private RunSizes() {}

    /**
     * @param runs oldest first
     * @return the index of the run that is to be merged with all after it
     */
    static int firstToMerge(List<List<ArchiveFile>> runs)
    {
        int first = runs.size() - 1;
        long rows = rows(runs.get(first));
        while (first > 0 && (first >= MAX_RUNS || isSmall(runs.get(first - 1)) || rows(runs.get(first - 1)) <= 2 * rows)) {
            rows += rows(runs.get(--first));
        }
        return first;
    }

    static boolean isSmall(List<ArchiveFile> files)
    {
        return Math.max(bytes(files), rows(files)) < HistoryLimits.current().smallRunBytes();
    }

    static long rows(List<ArchiveFile> files)
    {
        return files.stream().mapToLong(file -> file.file().rowCount()).sum();
    }

    static long openRows(List<ArchiveFile> files)
    {
        return files.stream().mapToLong(ArchiveFile::openRows).sum();
    }

    static long bytes(List<ArchiveFile> files)
    {
        return files.stream().mapToLong(file -> file.file().fileSize()).sum();
    }

    static List<ArchiveFile> files(List<List<ArchiveFile>> runs)
    {
        return runs.stream().flatMap(List::stream).toList();
    }
}
