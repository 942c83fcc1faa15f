package dev.tidemark.reader.keys;

import java.util.Arrays;
import java.util.List;
import java.util.PriorityQueue;

import static java.util.Comparator.comparingInt;

/**
 * Lines up sorted spans whatever their codes. The two smallest are united again and again, so a long run is passed over
 * once however many short ones meet it.
 */
final class UnionAligner
{
    private final List<KeySpan> spans;
    private final int[] firstRows;
    private final long[] codes;
    private final boolean exact;

    UnionAligner(List<KeySpan> spans, KeyCodes packed)
    {
        this.spans = spans;
        this.firstRows = new int[spans.size()];
        this.codes = packed.codes();
        this.exact = packed.exact();
    }

    /**
     * Fills in the slots and returns the number of keys.
     */
    int align(int[] slots)
    {
        PriorityQueue<Union> pending = new PriorityQueue<>(comparingInt(Union::size));
        int row = 0;
        for (int span = 0; span < spans.size(); span++) {
            int size = spans.get(span).size();
            firstRows[span] = row;
            pending.add(new Union(codes, slots, KeySlots.ascending(row + size), row, size, List.of()));
            row += size;
        }
        while (pending.size() > 1) {
            pending.add(unite(pending.remove(), pending.remove()));
        }
        Union all = pending.remove();
        for (Union half : all.halves) {
            renumber(half);
        }
        return all.size;
    }

    private Union unite(Union left, Union right)
    {
        long[] united = new long[left.size + right.size];
        int[] targets = new int[united.length];
        int[] rows = exact ? targets : new int[united.length];
        int size = exact ? mergeExact(left, right, united) : mergeBreakingTies(left, right, united, rows);
        return new Union(united, targets, rows, 0, size, List.of(left, right));
    }

    private static int mergeExact(Union left, Union right, long[] united)
    {
        long[] leftCodes = left.codes;
        long[] rightCodes = right.codes;
        int[] leftTargets = left.targets;
        int[] rightTargets = right.targets;
        int leftEnd = left.end();
        int rightEnd = right.end();
        int i = left.offset;
        int j = right.offset;
        int size = 0;
        // Free of branches, which random keys would mispredict. Codes are not negative, so a difference has the sign of the order.
        while (i < leftEnd && j < rightEnd) {
            long leftCode = leftCodes[i];
            long difference = rightCodes[j] - leftCode;
            united[size] = leftCode + (difference & (difference >> 63));
            leftTargets[i] = size;
            rightTargets[j] = size;
            size++;
            i += (int) (~difference >>> 63);
            j += (int) ((difference - 1) >>> 63);
        }
        for (; i < leftEnd; i++) {
            united[size] = leftCodes[i];
            leftTargets[i] = size++;
        }
        for (; j < rightEnd; j++) {
            united[size] = rightCodes[j];
            rightTargets[j] = size++;
        }
        return size;
    }

    private int mergeBreakingTies(Union left, Union right, long[] united, int[] rows)
    {
        int i = left.offset;
        int j = right.offset;
        int size = 0;
        while (i < left.end() || j < right.end()) {
            int order;
            if (i == left.end() || j == right.end()) {
                order = i == left.end() ? 1 : -1;
            }
            else {
                order = left.codes[i] == right.codes[j] ? compareKeys(left.rows[i], right.rows[j]) : Long.compare(left.codes[i], right.codes[j]);
            }
            if (order <= 0) {
                united[size] = left.codes[i];
                rows[size] = left.rows[i];
                left.targets[i++] = size;
            }
            if (order >= 0) {
                united[size] = right.codes[j];
                rows[size] = right.rows[j];
                right.targets[j++] = size;
            }
            size++;
        }
        return size;
    }

    private int compareKeys(int leftRow, int rightRow)
    {
        int left = spanOf(leftRow);
        int right = spanOf(rightRow);
        return spans.get(left).keys().compare(
                spans.get(left).from() + leftRow - firstRows[left],
                spans.get(right).keys(),
                spans.get(right).from() + rightRow - firstRows[right]);
    }

    private int spanOf(int row)
    {
        int index = Arrays.binarySearch(firstRows, row);
        return index >= 0 ? index : -index - 2;
    }

    /**
     * Given a union whose targets are final slots, makes those of its halves final too.
     */
    private static void renumber(Union union)
    {
        for (Union half : union.halves) {
            int[] targets = half.targets;
            int[] slots = union.targets;
            for (int i = half.offset; i < half.end(); i++) {
                targets[i] = slots[targets[i]];
            }
            renumber(half);
        }
    }

    /**
     * Distinct ascending keys: of one span, or of two unions.
     *
     * @param targets where each key stands in the union that took this one in
     * @param rows a row that has each key; unused while codes are exact
     */
    private record Union(long[] codes, int[] targets, int[] rows, int offset, int size, List<Union> halves)
    {
        int end()
        {
            return offset + size;
        }
    }
}
