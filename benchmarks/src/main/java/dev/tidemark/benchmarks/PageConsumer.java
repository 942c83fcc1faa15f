package dev.tidemark.benchmarks;

import dev.tidemark.benchmarks.Scan.Between;
import dev.tidemark.benchmarks.Scan.Condition;
import dev.tidemark.benchmarks.Scan.Equals;
import io.airlift.slice.Slice;
import io.trino.spi.block.Block;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.IntArrayBlock;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.block.VariableWidthBlock;
import io.trino.spi.connector.SourcePage;

import java.util.Arrays;
import java.util.stream.IntStream;

import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * Does to pages what an engine would: filters first, then loads the other columns, and touches every value that is left.
 */
final class PageConsumer
{
    private final Scan scan;
    private long[] hashes = new long[0];
    private int[] selected = new int[0];
    private int[] identity = new int[0];
    private int[] zeros = new int[0];
    private long rows;
    private long sum;

    PageConsumer(Scan scan)
    {
        this.scan = scan;
    }

    Checksum checksum()
    {
        return new Checksum(rows, sum);
    }

    void accept(SourcePage page)
    {
        if (scan.columns().isEmpty()) {
            rows += page.getPositionCount();
            return;
        }
        ensureCapacity(page.getPositionCount());
        for (Condition condition : scan.conditions()) {
            int matches = page.getPositionCount() == 0 ? 0 : select(page.getBlock(scan.columns().indexOf(condition.column())), condition);
            if (matches == 0) {
                return;
            }
            page.selectPositions(Arrays.copyOf(selected, matches), 0, matches);
        }

        int count = page.getPositionCount();
        Arrays.fill(hashes, 0, count, 0);
        for (int column = 0; column < scan.columns().size(); column++) {
            hash(page.getBlock(column));
        }
        long pageSum = 0;
        for (int row = 0; row < count; row++) {
            pageSum += Checksum.finish(hashes[row]);
        }
        rows += count;
        sum += pageSum;
    }

    private int select(Block block, Condition condition)
    {
        int count = block.getPositionCount();
        int matches = 0;
        switch (condition) {
            case Between(Column _, long low, long high) -> {
                // The hash of a row of one number is that number
                Arrays.fill(hashes, 0, count, 0);
                hash(block);
                for (int row = 0; row < count; row++) {
                    if (hashes[row] >= low && hashes[row] <= high && !block.isNull(row)) {
                        selected[matches++] = row;
                    }
                }
            }
            case Equals equals -> {
                Slice text = utf8Slice(equals.text());
                for (int row = 0; row < count; row++) {
                    if (!block.isNull(row) && VARCHAR.getSlice(block, row).equals(text)) {
                        selected[matches++] = row;
                    }
                }
            }
        }
        return matches;
    }

    private void hash(Block block)
    {
        int count = block.getPositionCount();
        switch (block) {
            case DictionaryBlock dictionary -> hash(dictionary.getDictionary(), dictionary.getRawIds(), dictionary.getRawIdsOffset(), count);
            case RunLengthEncodedBlock constant -> hash(constant.getValue(), zeros, 0, count);
            case ValueBlock values -> hash(values, identity, 0, count);
        }
    }

    private void hash(ValueBlock block, int[] positions, int offset, int count)
    {
        switch (block) {
            case LongArrayBlock longs -> hashLongs(longs, positions, offset, count);
            case IntArrayBlock ints -> hashInts(ints, positions, offset, count);
            case VariableWidthBlock texts -> hashTexts(texts, positions, offset, count);
            default -> throw new IllegalArgumentException("No checksum for " + block);
        }
    }

    private void hashLongs(LongArrayBlock block, int[] positions, int offset, int count)
    {
        for (int row = 0; row < count; row++) {
            int position = positions[offset + row];
            hashes[row] = Checksum.combine(hashes[row], block.isNull(position) ? Checksum.NULL : block.getLong(position));
        }
    }

    private void hashInts(IntArrayBlock block, int[] positions, int offset, int count)
    {
        for (int row = 0; row < count; row++) {
            int position = positions[offset + row];
            hashes[row] = Checksum.combine(hashes[row], block.isNull(position) ? Checksum.NULL : block.getInt(position));
        }
    }

    private void hashTexts(VariableWidthBlock block, int[] positions, int offset, int count)
    {
        byte[] bytes = block.getRawSlice().byteArray();
        int bytesOffset = block.getRawSlice().byteArrayOffset();
        int[] offsets = block.getRawOffsets();
        int base = block.getRawArrayBase();
        int textBytes = scan.textBytes();
        for (int row = 0; row < count; row++) {
            int position = positions[offset + row];
            int start = offsets[base + position];
            int end = offsets[base + position + 1];
            long hash = end - start;
            for (int index = Math.max(start, end - textBytes); index < end; index++) {
                hash = Checksum.combine(hash, bytes[bytesOffset + index]);
            }
            hashes[row] = Checksum.combine(hashes[row], block.isNull(position) ? Checksum.NULL : hash);
        }
    }

    private void ensureCapacity(int count)
    {
        if (hashes.length < count) {
            hashes = new long[count];
            selected = new int[count];
            identity = IntStream.range(0, count).toArray();
            zeros = new int[count];
        }
    }
}
