package dev.tidemark.format.memory;

import dev.tidemark.Internal;
import io.trino.spi.Page;
import io.trino.spi.block.ArrayBlock;
import io.trino.spi.block.Block;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.MapBlock;
import io.trino.spi.block.RowBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.block.VariableWidthBlock;
import io.trino.spi.block.VariantBlock;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

import static java.lang.Math.clamp;
import static java.lang.Math.min;
import static java.util.Comparator.comparingLong;

/**
 * The bytes that rows take once each has its own copy of its values. A run or a dictionary holds a value once for thousands
 * of rows, and Trino's own size of a dictionary block supposes that all its entries are equally long.
 */
@Internal
public final class FlatSizes
{
    private FlatSizes() {}

    /**
     * Consecutive rows of a page.
     */
    public record Span(int offset, int length, long bytes)
    {
        public Page of(Page page)
        {
            return length == page.getPositionCount() ? page : page.getRegion(offset, length);
        }
    }

    /**
     * Cuts a page into spans that are no larger than some bytes, except for single rows. A page without rows has one span.
     */
    public static List<Span> split(Page page, long maxBytes)
    {
        List<Span> spans = new ArrayList<>();
        split(page, 0, page.getPositionCount(), maxBytes, spans);
        return spans;
    }

    public static long of(Page page, int offset, int length)
    {
        long bytes = 0;
        for (int channel = 0; channel < page.getChannelCount(); channel++) {
            bytes += of(page.getBlock(channel), offset, length);
        }
        return bytes;
    }

    public static int largestChannel(Page page)
    {
        return IntStream.range(0, page.getChannelCount()).boxed().max(comparingLong(channel -> of(page.getBlock(channel)))).orElseThrow();
    }

    public static long of(Block block)
    {
        return of(block, 0, block.getPositionCount());
    }

    public static long of(Block block, int offset, int length)
    {
        if (length == 0) {
            return 0;
        }
        return switch (block) {
            case RunLengthEncodedBlock run -> length * of(run.getValue(), 0, 1);
            case DictionaryBlock dictionary -> ofEntries(dictionary.getDictionary(), dictionary.getRawIds(), dictionary.getRawIdsOffset() + offset, length);
            case ArrayBlock array -> (long) Integer.BYTES * length
                    + ofItems(array.getRawElementBlock(), array.getRawOffsets(), array.getOffsetBase() + offset, length);
            case MapBlock map -> (long) Integer.BYTES * length
                    + ofItems(map.getRawKeyBlock(), map.getRawOffsets(), map.getOffsetBase() + offset, length)
                    + ofItems(map.getRawValueBlock(), map.getRawOffsets(), map.getOffsetBase() + offset, length);
            case RowBlock row -> {
                long bytes = length;
                for (Block member : row.getRawFieldBlocks()) {
                    bytes += of(member, row.getOffsetBase() + offset, length);
                }
                yield bytes;
            }
            case VariantBlock variant -> of(variant.getRawMetadata(), variant.getOffsetBase() + offset, length)
                    + of(variant.getRawValues(), variant.getOffsetBase() + offset, length);
            default -> block.getRegionSizeInBytes(offset, length);
        };
    }

    private static void split(Page page, int offset, int length, long maxBytes, List<Span> spans)
    {
        long bytes = of(page, offset, length);
        if (bytes <= maxBytes || length <= 1) {
            spans.add(new Span(offset, length, bytes));
            return;
        }
        // A little under the limit, so that rows of nearly equal size are cut only once
        int step = clamp((long) (0.9 * maxBytes / bytes * length), 1, Math.ceilDiv(length, 2));
        for (int start = 0; start < length; start += step) {
            split(page, offset + start, min(step, length - start), maxBytes, spans);
        }
    }

    private static long ofItems(Block items, int[] offsets, int first, int length)
    {
        return of(items, offsets[first], offsets[first + length] - offsets[first]);
    }

    private static long ofEntries(ValueBlock dictionary, int[] ids, int first, int length)
    {
        long bytes = 0;
        switch (dictionary) {
            case VariableWidthBlock text -> {
                int[] offsets = text.getRawOffsets();
                int base = text.getRawArrayBase();
                for (int i = first; i < first + length; i++) {
                    bytes += offsets[base + ids[i] + 1] - offsets[base + ids[i]];
                }
                bytes += (long) (Integer.BYTES + Byte.BYTES) * length;
            }
            case ArrayBlock _, MapBlock _, RowBlock _, VariantBlock _ -> {
                for (int i = first; i < first + length; i++) {
                    bytes += of(dictionary, ids[i], 1);
                }
            }
            default -> bytes = length * dictionary.getRegionSizeInBytes(0, 1);
        }
        return bytes;
    }
}
