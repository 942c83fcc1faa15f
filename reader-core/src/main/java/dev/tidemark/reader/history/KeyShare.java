package dev.tidemark.reader.history;

import dev.tidemark.format.memory.Heap;
import dev.tidemark.format.memory.MemoryBudget;
import io.airlift.slice.XxHash64;
import org.jspecify.annotations.Nullable;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

import static java.lang.Math.max;

/**
 * The keys of a scope whose hash lies in a range. A scope is planned from the sizes of compressed files, so its rows may
 * prove too large to hold, and are then compared one share at a time.
 */
record KeyShare(int from, int size)
{
    // A share this narrow is not halved. Its rows are as good as all alike, and are held or refused.
    private static final int MIN_SIZE = 1 << 10;

    static final KeyShare ALL = new KeyShare(0, 1 << 30);

    boolean isAll()
    {
        return size == ALL.size;
    }

    boolean holds(long keyHash)
    {
        // Scopes and hash tables have used the bits of the hash itself
        int hash = (int) XxHash64.hash(keyHash) & (ALL.size - 1);
        return hash >= from && hash - from < size;
    }

    /**
     * The shares that are still to be read.
     */
    static final class Queue
    {
        private final Deque<KeyShare> shares = new ArrayDeque<>(List.of(ALL));
        private int maxSize = ALL.size;

        /**
         * Null at the end.
         */
        @Nullable
        KeyShare next()
        {
            KeyShare share = shares.poll();
            while (share != null && share.size > maxSize) {
                int half = share.size / 2;
                shares.push(new KeyShare(share.from + half, half));
                share = new KeyShare(share.from, half);
            }
            return share;
        }

        /**
         * Takes a share back if it holds too much and can be halved. All later shares are then no larger than its halves.
         */
        boolean takeBack(KeyShare share, HeldRows rows)
        {
            long heldBytes = rows.retainedBytes();
            if (share.size <= MIN_SIZE || heldBytes <= max(2 * Heap.BATCH_BYTES, MemoryBudget.NODE.allowance(heldBytes)) || !rows.hasSeveralKeys()) {
                return false;
            }
            maxSize = share.size / 2;
            shares.push(share);
            return true;
        }
    }
}
