package dev.tidemark.reader.merge;

import com.google.common.collect.Sets;
import dev.tidemark.format.memory.FlatSizes;
import dev.tidemark.reader.keys.Blocks;
import dev.tidemark.reader.keys.KeySlots;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.LongConsumer;

/**
 * Puts the values that several files have in a column into one dictionary, so that a merge can pick among them by moving ids.
 * <p>
 * A file's own dictionary is taken over whole, and its rows are never spelt out. While the files keep their dictionaries, window after
 * window gets the very same block, so Trino evaluates a filter or finds a group once for each entry.
 */
final class Palette
{
    // A dictionary is copied instead of the rows unless it is much longer than they are
    private static final int MAX_ENTRIES_PER_ROW = 4;
    private static final long MAX_DICTIONARY_BYTES = 128 * 1024;
    private static final long MAX_KEPT_BYTES = 4 * MAX_DICTIONARY_BYTES;

    private final Type type;
    private @Nullable United last;

    /**
     * @param starts where the entries of each source begin
     */
    private record United(ValueBlock entries, IdentityHashMap<ValueBlock, Integer> starts, boolean endsWithNull) {}

    /**
     * @param ids for each source the entry of each row. The arrays are read-only, and may be longer.
     */
    record Numbered(List<Block> sources, ValueBlock entries, int[][] ids)
    {
        /**
         * Valid if a null was asked for.
         */
        int nullId()
        {
            return entries.getPositionCount() - 1;
        }

        /**
         * @param rows numbered through the sources, or {@link Window#NO_ROW} for null
         */
        Block select(int[] rows)
        {
            int[] all = new int[1 + sources.stream().mapToInt(Block::getPositionCount).sum()];
            all[0] = nullId();
            int next = 1;
            for (int source = 0; source < ids.length; source++) {
                System.arraycopy(ids[source], 0, all, next, sources.get(source).getPositionCount());
                next += sources.get(source).getPositionCount();
            }
            int[] selected = new int[rows.length];
            for (int i = 0; i < rows.length; i++) {
                selected[i] = all[rows[i] + 1];
            }
            return DictionaryBlock.create(rows.length, entries, selected);
        }
    }

    Palette(Type type)
    {
        this.type = type;
    }

    /**
     * @param memory is told of bytes before they are allocated
     */
    Numbered number(List<Block> sources, boolean needsNull, LongConsumer memory)
    {
        United united = last;
        if (united == null || (needsNull && !united.endsWithNull()) || !holdsAll(united, sources)) {
            united = unite(sources, needsNull, memory);
            boolean lasts = united.entries().getSizeInBytes() <= MAX_KEPT_BYTES && sources.stream().noneMatch(ValueBlock.class::isInstance);
            last = lasts ? united : null;
        }
        else {
            memory.accept(united.entries().getSizeInBytes());
        }

        int[][] ids = new int[sources.size()][];
        int flatStart = 0;
        for (int source = 0; source < ids.length; source++) {
            Block block = sources.get(source);
            Integer start = united.starts().get(block.getUnderlyingValueBlock());
            ids[source] = start == null ? shifted(KeySlots.ascending(block.getPositionCount()), block, flatStart) : shifted(entryOfRows(block), block, start);
            flatStart += start == null ? block.getPositionCount() : 0;
        }
        return new Numbered(sources, united.entries(), ids);
    }

    private static boolean holdsAll(United united, List<Block> sources)
    {
        return sources.stream().allMatch(source -> united.starts().containsKey(source.getUnderlyingValueBlock()));
    }

    /**
     * First come the rows of the sources that have no dictionary worth copying, then the dictionaries, then perhaps a null.
     */
    private United unite(List<Block> sources, boolean needsNull, LongConsumer memory)
    {
        IdentityHashMap<ValueBlock, Integer> starts = new IdentityHashMap<>();
        if (sources.size() == 1) {
            ValueBlock values = sources.getFirst().getUnderlyingValueBlock();
            memory.accept(values.getSizeInBytes());
            starts.put(values, 0);
            return new United(needsNull ? (ValueBlock) Blocks.withNull(values) : values, starts, needsNull);
        }

        Set<ValueBlock> dictionaries = Sets.newIdentityHashSet();
        List<Block> parts = new ArrayList<>();
        for (Block source : sources) {
            if (hasSmallDictionary(source) && dictionaries.add(source.getUnderlyingValueBlock())) {
                parts.add(source.getUnderlyingValueBlock());
            }
        }
        List<Block> flat = sources.stream().filter(source -> !dictionaries.contains(source.getUnderlyingValueBlock())).toList();
        int count = flat.stream().mapToInt(Block::getPositionCount).sum();
        for (Block dictionary : parts) {
            starts.put((ValueBlock) dictionary, count);
            count += dictionary.getPositionCount();
        }
        parts.addAll(0, flat);

        long bytes = parts.stream().mapToLong(FlatSizes::of).sum();
        memory.accept(bytes);
        BlockBuilder builder = Blocks.newBuilder(type, count + 1, bytes);
        parts.forEach(part -> builder.appendBlockRange(part, 0, part.getPositionCount()));
        if (needsNull) {
            builder.appendNull();
        }
        return new United(builder.buildValueBlock(), starts, needsNull);
    }

    private static boolean hasSmallDictionary(Block block)
    {
        ValueBlock entries = block.getUnderlyingValueBlock();
        return block instanceof RunLengthEncodedBlock || (block instanceof DictionaryBlock
                && entries.getPositionCount() <= MAX_ENTRIES_PER_ROW * block.getPositionCount()
                && entries.getSizeInBytes() <= MAX_DICTIONARY_BYTES);
    }

    private static int[] entryOfRows(Block block)
    {
        return block instanceof ValueBlock ? KeySlots.ascending(block.getPositionCount()) : Blocks.valuePositions(block);
    }

    private static int[] shifted(int[] ids, Block block, int shift)
    {
        if (shift == 0) {
            return ids;
        }
        int[] shifted = new int[block.getPositionCount()];
        for (int row = 0; row < shifted.length; row++) {
            shifted[row] = ids[row] + shift;
        }
        return shifted;
    }
}
