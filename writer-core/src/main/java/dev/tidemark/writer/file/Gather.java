package dev.tidemark.writer.file;

import io.airlift.slice.Slices;
import io.trino.spi.Page;
import io.trino.spi.block.Bitmap;
import io.trino.spi.block.Block;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.block.VariableWidthBlock;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Optional;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

/**
 * Picks rows by their positions.
 */
final class Gather
{
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);
    private static final int SHORT_BYTES = 2 * Long.BYTES;

    private Gather() {}

    /**
     * As {@link Page#getPositions}. The columns that a merge has chosen share their ids, so the new ids are worked out once.
     */
    @SuppressWarnings("ReferenceEquality")
    static Page select(Page page, int[] positions)
    {
        Block[] blocks = new Block[page.getChannelCount()];
        DictionaryBlock last = null;
        int[] ids = {};
        for (int channel = 0; channel < blocks.length; channel++) {
            if (!(page.getBlock(channel) instanceof DictionaryBlock block)) {
                blocks[channel] = page.getBlock(channel).getPositions(positions, 0, positions.length);
                continue;
            }
            if (last == null || last.getRawIds() != block.getRawIds() || last.getRawIdsOffset() != block.getRawIdsOffset()) {
                ids = underlyingPositions(block, positions, 0, positions.length);
                last = block;
            }
            blocks[channel] = DictionaryBlock.create(positions.length, block.getDictionary(), ids);
        }
        return new Page(positions.length, blocks);
    }

    /**
     * The result shares nothing with the block.
     */
    static ValueBlock copy(Block block, int[] positions, int offset, int count)
    {
        if (!(block instanceof ValueBlock values)) {
            return copy(block.getUnderlyingValueBlock(), underlyingPositions(block, positions, offset, count), 0, count);
        }
        return values instanceof VariableWidthBlock text ? copyText(text, positions, offset, count) : values.copyPositions(positions, offset, count);
    }

    private static int[] underlyingPositions(Block block, int[] positions, int offset, int count)
    {
        int[] underlying = new int[count];
        if (block instanceof DictionaryBlock dictionary) {
            int[] ids = dictionary.getRawIds();
            int first = dictionary.getRawIdsOffset();
            for (int i = 0; i < count; i++) {
                underlying[i] = ids[first + positions[offset + i]];
            }
        }
        // A run has its value at position 0
        return underlying;
    }

    // Trino's own method makes a call for each value, which costs several times as much as moving two words
    private static ValueBlock copyText(VariableWidthBlock text, int[] positions, int offset, int count)
    {
        int[] sourceOffsets = text.getRawOffsets();
        int base = text.getRawArrayBase();
        int[] offsets = new int[count + 1];
        int size = 0;
        for (int i = 0; i < count; i++) {
            int position = base + positions[offset + i];
            size = Math.addExact(size, sourceOffsets[position + 1] - sourceOffsets[position]);
            offsets[i + 1] = size;
        }

        byte[] source = text.getRawSlice().byteArray();
        int sourceStart = text.getRawSlice().byteArrayOffset();
        byte[] bytes = new byte[size];
        for (int i = 0; i < count; i++) {
            int from = sourceStart + sourceOffsets[base + positions[offset + i]];
            int to = offsets[i];
            int length = offsets[i + 1] - to;
            // What is copied beyond a value is overwritten by those that follow
            if (length <= SHORT_BYTES && from <= source.length - SHORT_BYTES && to <= size - SHORT_BYTES) {
                LONGS.set(bytes, to, (long) LONGS.get(source, from));
                LONGS.set(bytes, to + Long.BYTES, (long) LONGS.get(source, from + Long.BYTES));
            }
            else {
                System.arraycopy(source, from, bytes, to, length);
            }
        }
        return new VariableWidthBlock(count, Slices.wrappedBuffer(bytes), offsets, validity(text, positions, offset, count));
    }

    private static Optional<long[]> validity(ValueBlock block, int[] positions, int offset, int count)
    {
        return block.getValidityBitmap().map(valid -> {
            long[] words = new long[Bitmap.wordsForBits(count)];
            for (int i = 0; i < count; i++) {
                words[i >>> 6] |= (valid.isSet(positions[offset + i]) ? 1L : 0L) << i;
            }
            return words;
        });
    }
}
