package dev.tidemark.reader.keys;

import dev.tidemark.Internal;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

import static java.lang.Math.max;
import static java.lang.Math.min;

/**
 * Lines up sorted spans, window after window, in arrays that it reuses: fresh memory costs more than the work done in it.
 * <p>
 * Keys that are merged together usually lie close. Their codes are then marked in a bitmap, and a key's slot is the number
 * of marks below its own. That is two passes without a comparison, for any number of runs.
 */
@Internal
public final class KeyAligner
{
    private long[] codes = new long[0];
    private int[] slots = new int[0];
    private long[] marks = new long[0];
    private int[] marksBefore = new int[0];

    /**
     * The result is valid until the next call.
     *
     * @param unsorted makes the error for a span, given by its index, whose keys do not ascend
     */
    public KeySlots align(List<KeySpan> spans, IntFunction<RuntimeException> unsorted)
    {
        int rowCount = KeySpan.totalSize(spans);
        if (spans.size() == 1) {
            return new KeySlots(KeySlots.ascending(rowCount), rowCount);
        }
        if (slots.length < rowCount) {
            codes = new long[rowCount + rowCount / 4];
            slots = new int[codes.length];
        }
        KeyCodes packed = new KeyCodes(spans, true, codes);

        long least = Long.MAX_VALUE;
        long greatest = 0;
        int row = 0;
        for (int span = 0; span < spans.size(); span++) {
            int end = row + spans.get(span).size();
            if (!ascends(codes, row, end, packed.exact() ? 1 : 0)) {
                throw unsorted.apply(span);
            }
            least = min(least, codes[row]);
            greatest = max(greatest, codes[end - 1]);
            row = end;
        }

        if (packed.exact() && haveSameKeys(spans)) {
            int size = spans.getFirst().size();
            for (int start = 0; start < rowCount; start += size) {
                System.arraycopy(KeySlots.ascending(size), 0, slots, start, size);
            }
            return new KeySlots(slots, size);
        }
        long words = ((greatest - least) >>> 6) + 1;
        if (packed.exact() && words <= 2L * rowCount) {
            return new KeySlots(slots, rank(rowCount, least, (int) words));
        }
        return new KeySlots(slots, new UnionAligner(spans, packed).align(slots));
    }

    private static boolean ascends(long[] codes, int from, int to, long leastStep)
    {
        long signs = codes[from];
        for (int row = from + 1; row < to; row++) {
            signs |= (codes[row] - codes[row - 1] - leastStep) | codes[row];
        }
        return signs >= 0;
    }

    private boolean haveSameKeys(List<KeySpan> spans)
    {
        int size = spans.getFirst().size();
        for (int span = 1; span < spans.size(); span++) {
            if (spans.get(span).size() != size || !Arrays.equals(codes, 0, size, codes, span * size, (span + 1) * size)) {
                return false;
            }
        }
        return true;
    }

    private int rank(int rowCount, long least, int words)
    {
        if (marks.length < words) {
            marks = new long[words + words / 4];
            marksBefore = new int[marks.length];
        }
        Arrays.fill(marks, 0, words, 0);
        mark(codes, rowCount, least, marks);
        int keyCount = 0;
        for (int word = 0; word < words; word++) {
            marksBefore[word] = keyCount;
            keyCount += Long.bitCount(marks[word]);
        }
        countMarksBelow(codes, rowCount, least, marks, marksBefore, slots);
        return keyCount;
    }

    private static void mark(long[] codes, int rowCount, long least, long[] marks)
    {
        // Neighbours share a word and would wait for each other's stores, so two distant rows go at a time
        int half = rowCount / 2;
        for (int row = 0; row < rowCount - half; row++) {
            int first = (int) (codes[row] - least);
            int second = (int) (codes[row + half] - least);
            marks[first >>> 6] |= 1L << first;
            marks[second >>> 6] |= 1L << second;
        }
    }

    private static void countMarksBelow(long[] codes, int rowCount, long least, long[] marks, int[] marksBefore, int[] slots)
    {
        for (int row = 0; row < rowCount; row++) {
            int offset = (int) (codes[row] - least);
            slots[row] = marksBefore[offset >>> 6] + Long.bitCount(marks[offset >>> 6] & ~(-1L << offset));
        }
    }
}
