package dev.tidemark.writer;

import dev.tidemark.reader.sorted.HistoryLimits;

import java.util.Random;

/**
 * Limits under which a table of a few rows closes periods, keeps runs apart, fills the files of its log, and is read a row or two at a time.
 */
public final class SmallLimits
{
    private SmallLimits() {}

    /**
     * Each limit is tiny, small or as usual, by chance.
     */
    public static HistoryLimits draw(Random random)
    {
        HistoryLimits usual = HistoryLimits.DEFAULT;
        return new HistoryLimits(
                (int) any(random, 1, 3, usual.batchSteps()),
                (int) any(random, 1, 3, usual.partSteps()),
                any(random, 1, 30, usual.partRecords()),
                (int) any(random, 1, 4, usual.logFileSteps()),
                any(random, 1, 1, 3_000, usual.periodRows()),
                any(random, 0, 0, usual.smallRunBytes()),
                any(random, 2_000, 20_000, usual.fileBytes()),
                any(random, 1_000, 20_000, usual.heldBytes()),
                (int) any(random, 2, 50, usual.roundRecords()));
    }

    private static long any(Random random, long... choices)
    {
        return choices[random.nextInt(choices.length)];
    }
}
