package dev.tidemark.reader.merge;

import io.trino.spi.block.Bitmap;
import io.trino.spi.block.Block;

/**
 * The rule by which the records of a key become one, as {@code merge-engine} names it, set up for given output columns.
 */
interface Engine
{
    Resolution resolve(RecordsByAge history);

    /**
     * What each key of a window comes to. Each answer is worked out when first asked for.
     */
    interface Resolution
    {
        Outcome outcome();

        Block column(int output);

        /**
         * A bit for each row of the window that is among the outcome's rows.
         */
        default long[] winners(Window window)
        {
            long[] bits = new long[Bitmap.wordsForBits(window.rowCount())];
            for (int row : outcome().rows()) {
                if (row != Window.NO_ROW) {
                    bits[row >>> 6] |= 1L << row;
                }
            }
            return bits;
        }
    }

    /**
     * @param rows for each key the record whose sequence number its result carries, or {@link Window#NO_ROW} if it has no result
     * @param retracted for each key whether its result is a retraction
     */
    record Outcome(int[] rows, boolean[] retracted) {}
}
