package dev.tidemark.reader.sorted;

import dev.tidemark.Internal;
import dev.tidemark.format.memory.Heap;

/**
 * The sizes at which the work on a table's history is cut. No result depends on them, and an archive that was written under some limits can be
 * read and continued under any others. Tests make them tiny, so that small tables take the paths of large ones.
 *
 * @param batchSteps about the most steps that one commit of the archive takes
 * @param partSteps the most steps whose files are read in one pass
 * @param partRecords a period can be closed only between such passes, so one has no more records than the table, or than this
 * @param logFileSteps the steps in a full file of the archive's log
 * @param periodRows a period is large enough to be closed at this many rows, or at four times as many bytes
 * @param smallRunBytes rewriting a run of fewer bytes and rows costs less than opening one more file for each query
 * @param fileBytes the decoded bytes in a file of versions, which is the unit that a deletion from an append table rewrites
 * @param heldBytes the decoded rows that one merge of sorted files holds
 * @param roundRecords the most records that the merge engine is given at once
 */
@Internal
public record HistoryLimits(
        int batchSteps,
        int partSteps,
        long partRecords,
        int logFileSteps,
        long periodRows,
        long smallRunBytes,
        long fileBytes,
        long heldBytes,
        int roundRecords)
{
    public static final HistoryLimits DEFAULT = new HistoryLimits(2000, 500, 200_000, 4096, 1 << 20, 256 << 10, 256 << 20, 8 * Heap.BATCH_BYTES, 1 << 15);

    private static final ScopedValue<HistoryLimits> CURRENT = ScopedValue.newInstance();

    public static HistoryLimits current()
    {
        return CURRENT.orElse(DEFAULT);
    }

    /**
     * Does some work under these limits. Other threads keep theirs.
     */
    public void apply(Runnable work)
    {
        ScopedValue.where(CURRENT, this).run(work);
    }
}
