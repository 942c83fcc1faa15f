package dev.tidemark.reader.merge;

import com.google.common.base.Suppliers;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.Bits;
import dev.tidemark.reader.merge.Engine.Outcome;
import dev.tidemark.reader.merge.Engine.Resolution;
import io.trino.spi.TrinoException;
import io.trino.spi.block.Bitmap;
import io.trino.spi.block.Block;

import java.util.List;
import java.util.function.Supplier;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_MERGE_FAILED;

/**
 * The {@code deduplicate} and {@code first-row} engines, whose result for a key is one of its stored records: the newest, or the oldest.
 */
final class ChoosingEngine
        implements Engine
{
    private final boolean firstWins;
    private final boolean ignoreDelete;
    private final int[] outputs;

    ChoosingEngine(MergeOptions options, MergeColumns columns, List<Field> outputs)
    {
        this.firstWins = options.engine() == MergeEngine.FIRST_ROW;
        this.ignoreDelete = options.ignoreDelete();
        this.outputs = columns.addAll(outputs);
    }

    @Override
    public Resolution resolve(RecordsByAge history)
    {
        Supplier<Outcome> outcome = Suppliers.memoize(() -> choose(history));
        return new Resolution()
        {
            @Override
            public Outcome outcome()
            {
                return outcome.get();
            }

            @Override
            public Block column(int output)
            {
                return history.window().gather(outputs[output], outcome().rows());
            }

            @Override
            public long[] winners(Window window)
            {
                boolean allCount = history.isInOrder() && (!(ignoreDelete || firstWins) || window.kinds().isEmpty());
                return allCount ? unhiddenRows(window) : Resolution.super.winners(window);
            }
        };
    }

    /**
     * The rows whose key no stronger segment has, found 64 keys at a time.
     */
    private long[] unhiddenRows(Window window)
    {
        int count = window.segments().size();
        long[] rows = new long[Bitmap.wordsForBits(window.rowCount())];
        long[] taken = new long[Bitmap.wordsForBits(window.keyCount())];
        for (int rank = 0; rank < count; rank++) {
            int segment = firstWins ? rank : count - 1 - rank;
            long[] keys = window.lineup().keyBits(segment);
            Bits.compress(Bits.andNot(keys, taken), keys, keys.length, rows, window.firstRow(segment));
            Bits.or(taken, keys);
        }
        return rows;
    }

    private Outcome choose(RecordsByAge history)
    {
        Window window = history.window();
        byte[] kinds = window.kinds().orElse(null);
        RowList rows = kinds != null && (ignoreDelete || firstWins) ? withoutRetractions(history, kinds) : history.rows();
        int[] slots = window.slots();
        int[] winners = window.noRows();
        if (firstWins) {
            for (int i = rows.size() - 1; i >= 0; i--) {
                winners[slots[rows.get(i)]] = rows.get(i);
            }
        }
        else {
            for (int i = 0; i < rows.size(); i++) {
                winners[slots[rows.get(i)]] = rows.get(i);
            }
        }

        boolean[] retracted = new boolean[winners.length];
        window.forEachRetraction(row -> retracted[slots[row]] |= winners[slots[row]] == row);
        return new Outcome(winners, retracted);
    }

    private RowList withoutRetractions(RecordsByAge history, byte[] kinds)
    {
        int[] slots = history.window().slots();
        int[] counts = history.counts();
        RowList rows = history.rows();
        int[] kept = new int[rows.size()];
        int count = 0;
        for (int i = 0; i < rows.size(); i++) {
            int row = rows.get(i);
            if (!RowKind.isRetraction(kinds[row]) || counts[slots[row]] == 1) {
                kept[count++] = row;
            }
            else if (!ignoreDelete) {
                throw new TrinoException(
                        PAIMON_MERGE_FAILED, "The first-row engine cannot take a delete or update-before record. Set 'ignore-delete' to 'true' to skip them");
            }
        }
        return new RowList(kept, count);
    }
}
