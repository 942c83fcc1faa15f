package dev.tidemark.format.file;

import dev.tidemark.Internal;
import io.trino.spi.block.Bitmap;
import io.trino.spi.block.Block;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.IntArrayBlock;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.ValueBlock;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Optional;
import java.util.function.IntConsumer;

import static io.airlift.slice.SizeOf.sizeOf;

/**
 * A block as the {@link ColumnCache} holds it. Numbers and dictionary ids are {@link NarrowNumbers} where that is smaller; anything else stays as it is.
 */
@Internal
public final class PackedBlock
{
    // This object, and those of the block or the numbers
    private static final int INSTANCE_BYTES = 128;

    // If there are numbers, this is only the dictionary of which they are the ids, or an empty block of their class
    private final Block block;
    private final @Nullable NarrowNumbers numbers;
    private final long @Nullable [] validity;
    private final boolean ids;

    private PackedBlock(Block block, @Nullable NarrowNumbers numbers, long @Nullable [] validity, boolean ids)
    {
        this.block = block;
        this.numbers = numbers;
        this.validity = validity;
        this.ids = ids;
    }

    /**
     * Takes no time, and saves no memory.
     */
    public static PackedBlock wrap(Block block)
    {
        return new PackedBlock(block, null, null, false);
    }

    public static PackedBlock pack(Block block)
    {
        int count = block.getPositionCount();
        return switch (block) {
            case DictionaryBlock dictionary -> NarrowNumbers.of(widen(dictionary.getRawIds(), dictionary.getRawIdsOffset(), count), count, Integer.BYTES)
                    .map(numbers -> new PackedBlock(dictionary.getDictionary(), numbers, null, true))
                    .orElseGet(() -> wrap(block));
            case LongArrayBlock longs when longs.getRawValuesOffset() == 0 -> pack(longs, longs.getRawValues(), Long.BYTES);
            case IntArrayBlock ints -> pack(ints, widen(ints.getRawValues(), ints.getRawValuesOffset(), count), Integer.BYTES);
            default -> wrap(block.copyRegion(0, count));
        };
    }

    private static PackedBlock pack(ValueBlock block, long[] values, int width)
    {
        int count = block.getPositionCount();
        long[] validity = block.getValidityBitmap().map(valid -> copyBits(valid.getRawWords(), valid.getRawBitOffset(), count)).orElse(null);
        return NarrowNumbers.of(validity == null ? values : withNullsFilled(values, validity, count), count, width)
                .map(numbers -> new PackedBlock(block.copyRegion(0, 0), numbers, validity, false))
                .orElseGet(() -> wrap(block));
    }

    // The zero that a null row holds would widen the spread
    private static long[] withNullsFilled(long[] values, long[] validity, int count)
    {
        long[] filled = Arrays.copyOf(values, count);
        int first = BitSet.valueOf(validity).nextSetBit(0);
        long filler = first < 0 ? 0 : values[first];
        forEachNull(validity, count, row -> filled[row] = filler);
        return filled;
    }

    /**
     * @param positions counted from {@code from}, or null for the next {@code count} rows
     */
    public Block rows(int from, int @Nullable [] positions, int count)
    {
        if (numbers == null) {
            Block rest = block.getRegion(from, positions == null ? count : positions[count - 1] + 1);
            return positions == null ? rest : Selections.select(rest, positions, count);
        }
        if (ids) {
            return DictionaryBlock.create(count, block, numbers.ints(from, positions, count));
        }
        Optional<long[]> valid = Optional.ofNullable(validity)
                .map(words -> positions == null ? copyBits(words, from, count) : Selections.gatherBits(words, from, positions, count));
        if (block instanceof IntArrayBlock) {
            int[] values = numbers.ints(from, positions, count);
            valid.ifPresent(words -> forEachNull(words, count, row -> values[row] = 0));
            return new IntArrayBlock(count, valid, values);
        }
        long[] values = numbers.longs(from, positions, count);
        valid.ifPresent(words -> forEachNull(words, count, row -> values[row] = 0));
        return new LongArrayBlock(count, valid, values);
    }

    /**
     * What other blocks of the same column may share.
     */
    Optional<Block> dictionary()
    {
        return ids ? Optional.of(block) : Optional.ofNullable(block instanceof DictionaryBlock dictionary ? dictionary.getDictionary() : null);
    }

    /**
     * Without the {@link #dictionary}.
     */
    long retainedBytes()
    {
        long whole = block.getRetainedSizeInBytes() + (numbers == null ? 0 : numbers.retainedBytes()) + (validity == null ? 0 : sizeOf(validity));
        return INSTANCE_BYTES + whole - dictionary().map(Block::getRetainedSizeInBytes).orElse(0L);
    }

    private static void forEachNull(long[] validity, int count, IntConsumer action)
    {
        for (int base = 0; base < count; base += Long.SIZE) {
            long nulls = ~validity[base >>> 6] & (-1L >>> Math.max(0, base + Long.SIZE - count));
            for (; nulls != 0; nulls &= nulls - 1) {
                action.accept(base + Long.numberOfTrailingZeros(nulls));
            }
        }
    }

    private static long[] copyBits(long[] words, int from, int count)
    {
        long[] copy = new long[Bitmap.wordsForBits(count)];
        Bitmap.copyBits(words, from, copy, 0, count);
        return copy;
    }

    private static long[] widen(int[] values, int from, int count)
    {
        long[] wide = new long[count];
        for (int i = 0; i < count; i++) {
            wide[i] = values[from + i];
        }
        return wide;
    }
}
