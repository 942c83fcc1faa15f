package dev.tidemark.format.file.parquet.write;

import io.trino.spi.block.Bitmap;
import io.trino.spi.block.Block;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.ValueBlock;

import java.util.Arrays;
import java.util.Optional;

import static com.google.common.base.Preconditions.checkArgument;

/**
 * Rows on their way down to a leaf column. There is one slot for each value that the leaf will record: its two levels so
 * far, and its position in the block at this depth, or {@link #ABSENT} once a null or an empty collection has ended it.
 */
final class Slots
{
    private static final int ABSENT = -1;

    int[] positions = new int[0];
    int[] repetitions = new int[0];
    int[] definitions = new int[0];
    int count;
    private boolean anyAbsent;

    void startRows(int rows)
    {
        resize(rows);
        for (int slot = 0; slot < rows; slot++) {
            positions[slot] = slot;
        }
        Arrays.fill(repetitions, 0, rows, 0);
        Arrays.fill(definitions, 0, rows, 0);
        anyAbsent = false;
    }

    Slots copy()
    {
        Slots copy = new Slots();
        copy.positions = Arrays.copyOf(positions, count);
        copy.repetitions = Arrays.copyOf(repetitions, count);
        copy.definitions = Arrays.copyOf(definitions, count);
        copy.count = count;
        copy.anyAbsent = anyAbsent;
        return copy;
    }

    /**
     * Steps into a block: positions become those of its underlying values, and nulls end their slots.
     */
    ValueBlock enter(Block block, boolean optional)
    {
        ValueBlock values = block.getUnderlyingValueBlock();
        if (block instanceof DictionaryBlock dictionary && !anyAbsent) {
            int[] ids = dictionary.getRawIds();
            int offset = dictionary.getRawIdsOffset();
            for (int slot = 0; slot < count; slot++) {
                positions[slot] = ids[offset + positions[slot]];
            }
        }
        else if (!(block instanceof ValueBlock)) {
            for (int slot = 0; slot < count; slot++) {
                positions[slot] = positions[slot] == ABSENT ? ABSENT : block.getUnderlyingValuePosition(positions[slot]);
            }
        }
        Optional<Bitmap> validity = values.getValidityBitmap();
        if (validity.isPresent()) {
            endNulls(validity.orElseThrow(), optional);
        }
        if (optional && !anyAbsent) {
            for (int slot = 0; slot < count; slot++) {
                definitions[slot]++;
            }
        }
        else if (optional) {
            for (int slot = 0; slot < count; slot++) {
                // One more, unless the position is negative
                definitions[slot] += ~positions[slot] >>> 31;
            }
        }
        return values;
    }

    /**
     * Steps from collections to their items.
     */
    Slots expand(int[] offsets, int offsetBase, int repetition)
    {
        int total = 0;
        for (int slot = 0; slot < count; slot++) {
            total += Math.max(1, length(offsets, offsetBase, slot));
        }
        Slots items = new Slots();
        items.resize(total);
        int next = 0;
        for (int slot = 0; slot < count; slot++) {
            int length = length(offsets, offsetBase, slot);
            items.anyAbsent |= length == 0;
            for (int item = 0; item < Math.max(1, length); item++) {
                items.positions[next] = length == 0 ? ABSENT : offsets[offsetBase + positions[slot]] - offsets[offsetBase] + item;
                items.repetitions[next] = item == 0 ? repetitions[slot] : repetition;
                items.definitions[next] = length == 0 ? definitions[slot] : definitions[slot] + 1;
                next++;
            }
        }
        return items;
    }

    /**
     * Moves the positions of the values that are present to the front.
     *
     * @return how many there are
     */
    int packPositions()
    {
        if (!anyAbsent) {
            return count;
        }
        int present = 0;
        for (int slot = 0; slot < count; slot++) {
            int position = positions[slot];
            positions[present] = position;
            present += ~position >>> 31;
        }
        return present;
    }

    private void endNulls(Bitmap validity, boolean optional)
    {
        long[] words = validity.getRawWords();
        int offset = validity.getRawBitOffset();
        for (int slot = 0; slot < count; slot++) {
            if (positions[slot] != ABSENT && !Bitmap.isSet(words, offset, positions[slot])) {
                checkArgument(optional, "a NOT NULL value is null");
                positions[slot] = ABSENT;
                anyAbsent = true;
            }
        }
    }

    private int length(int[] offsets, int offsetBase, int slot)
    {
        return positions[slot] == ABSENT ? 0 : offsets[offsetBase + positions[slot] + 1] - offsets[offsetBase + positions[slot]];
    }

    private void resize(int size)
    {
        if (positions.length < size) {
            positions = new int[size];
            repetitions = new int[size];
            definitions = new int[size];
        }
        count = size;
    }
}
