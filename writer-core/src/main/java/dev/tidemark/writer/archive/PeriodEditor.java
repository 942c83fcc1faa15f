package dev.tidemark.writer.archive;

import dev.tidemark.reader.archive.ArchiveFile;
import dev.tidemark.reader.archive.Period;

import java.util.List;

/**
 * Changes the periods of one bucket. What it writes and replaces is noted in the {@link ArchiveEdit}.
 */
interface PeriodEditor
{
    /**
     * @param open the files of the newest period of the part's era
     * @return the same afterwards
     */
    List<ArchiveFile> append(List<ArchiveFile> open, ArchiveTask.Part part);

    /**
     * Removes the versions that had ended by a step.
     */
    void trim(Period period, long horizon);
}
