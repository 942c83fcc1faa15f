package dev.tidemark.reader.merge;

import dev.tidemark.Internal;
import dev.tidemark.reader.merge.Engine.Outcome;
import dev.tidemark.reader.merge.Engine.Resolution;
import io.trino.spi.block.Block;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.function.Predicate;

/**
 * The merged result for some consecutive keys, and the stored records that it comes from. Keys are numbered in key order.
 * Columns are worked out when asked for, which must be before the merge moves on.
 */
@Internal
public final class MergedBatch
{
    public static final int NO_RECORD = Window.NO_ROW;

    private final Window window;
    private final RecordsByAge history;
    private final Resolution resolution;
    private final int[] outputs;

    MergedBatch(MergeRules rules, Window window)
    {
        this.window = window;
        this.history = new RecordsByAge(window, rules.order());
        this.resolution = rules.engine().resolve(history);
        this.outputs = rules.outputs();
    }

    public int keyCount()
    {
        return window.keyCount();
    }

    /**
     * An output column for every key. Keys that have no result hold anything.
     */
    public Block column(int output)
    {
        return resolution.column(output);
    }

    /**
     * The keys whose result is a row, or a retraction if those are kept; null if that is all of them.
     */
    public int @Nullable [] liveKeys(boolean keepRetractions)
    {
        if (history.keepsEveryKey()) {
            return null;
        }
        int[] rows = outcome().rows();
        boolean[] retracted = outcome().retracted();
        int[] keys = new int[rows.length];
        int count = 0;
        for (int key = 0; key < rows.length; key++) {
            keys[count] = key;
            count += rows[key] != NO_RECORD && (keepRetractions || !retracted[key]) ? 1 : 0;
        }
        return count == keys.length ? null : Arrays.copyOf(keys, count);
    }

    public boolean hasResult(int key)
    {
        return outcome().rows()[key] != NO_RECORD;
    }

    public boolean isRetraction(int key)
    {
        return outcome().retracted()[key];
    }

    public int recordCount()
    {
        return window.rowCount();
    }

    /**
     * For each key its unmasked record in the lowest level among some files, or {@link #NO_RECORD}.
     */
    public int[] lowestLevelRecords(Predicate<RunFile> files)
    {
        return history.lowestLevelRows(files);
    }

    /**
     * The records that the engine is fed, by key and then oldest first.
     */
    public int[] sortedRecords()
    {
        return history.byKey(history.rows());
    }

    /**
     * An output column as some records store it, with null for {@link #NO_RECORD}.
     */
    public Block storedColumn(int output, int[] records)
    {
        return window.gather(outputs[output], records);
    }

    public RunFile fileOf(int record)
    {
        return window.segments().get(window.segmentOf(record)).file();
    }

    public int positionOf(int record)
    {
        int segment = window.segmentOf(record);
        return window.segments().get(segment).position() + record - window.firstRow(segment);
    }

    Window window()
    {
        return window;
    }

    long[] winners()
    {
        return resolution.winners(window);
    }

    Outcome outcome()
    {
        return resolution.outcome();
    }
}
