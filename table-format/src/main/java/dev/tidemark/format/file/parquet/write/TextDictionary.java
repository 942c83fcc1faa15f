package dev.tidemark.format.file.parquet.write;

import io.airlift.slice.Slice;

import java.util.Arrays;

import static io.airlift.slice.SizeOf.sizeOf;

/**
 * Numbers the different byte strings of a column chunk in the order in which they come.
 * <p>
 * A value is looked up by two words. The head is its first eight bytes. The tail of a value of up to 15 bytes is the rest, with the length in
 * the highest byte, so the two words say all. The tail of a longer value is a negative hash, and its bytes have to be compared too.
 */
final class TextDictionary
{
    static final int FULL = -1;

    private static final int SHORT_BYTES = 15;
    private static final int SPARSE_SLOTS = 1 << 12;

    private final PlainTexts entries;
    private final int header;
    private final int maxBytes;

    // The head and the tail of each entry
    private long[] words = new long[2 * PageValues.INITIAL_SIZE];
    // Open addressing, at most half full; a slot holds an id plus one
    private int[] slots = new int[2 * PageValues.INITIAL_SIZE];

    TextDictionary(int header, int maxBytes)
    {
        this.entries = new PlainTexts(header);
        this.header = header;
        this.maxBytes = maxBytes;
    }

    static long tail(byte[] source, int offset, int length)
    {
        if (length <= SHORT_BYTES) {
            return PlainTexts.word(source, offset + Long.BYTES, length - Long.BYTES) | ((long) length << 56);
        }
        long hash = length;
        for (int skip = Long.BYTES; skip < length; skip += Long.BYTES) {
            hash = mix(hash ^ PlainTexts.word(source, offset + skip, length - skip));
        }
        return hash | Long.MIN_VALUE;
    }

    PlainTexts entries()
    {
        return entries;
    }

    int idOf(Slice value)
    {
        byte[] source = value.byteArray();
        int offset = value.byteArrayOffset();
        return idOf(PlainTexts.word(source, offset, value.length()), tail(source, offset, value.length()), source, offset, value.length());
    }

    /**
     * @return {@link #FULL} for a new value that does not fit
     */
    int idOf(long head, long tail, byte[] source, int offset, int length)
    {
        int slot = firstSlot(head, tail);
        for (int id = slots[slot] - 1; id >= 0; id = slots[slot] - 1) {
            if (words[2 * id] == head && words[2 * id + 1] == tail && (tail >= 0 || entries.equals(id, source, offset, length))) {
                return id;
            }
            slot = (slot + 1) & (slots.length - 1);
        }
        return add(slot, head, tail, source, offset, length);
    }

    long retainedBytes()
    {
        return entries.retainedBytes() + sizeOf(words) + sizeOf(slots);
    }

    private int add(int slot, long head, long tail, byte[] source, int offset, int length)
    {
        if (length > maxBytes - entries.encodedBytes() - header) {
            return FULL;
        }
        int id = entries.count();
        entries.add(source, offset, length);
        if (2 * id == words.length) {
            words = Arrays.copyOf(words, 2 * words.length);
        }
        words[2 * id] = head;
        words[2 * id + 1] = tail;
        slots[slot] = id + 1;
        // A small table is kept emptier, since each collision is a branch that cannot be predicted
        if (entries.count() * (slots.length <= SPARSE_SLOTS ? 8 : 2) >= slots.length) {
            grow();
        }
        return id;
    }

    private void grow()
    {
        slots = new int[2 * slots.length];
        for (int id = 0; id < entries.count(); id++) {
            int slot = firstSlot(words[2 * id], words[2 * id + 1]);
            while (slots[slot] != 0) {
                slot = (slot + 1) & (slots.length - 1);
            }
            slots[slot] = id + 1;
        }
    }

    private int firstSlot(long head, long tail)
    {
        return (int) (mix(mix(head) + tail) >>> Long.numberOfLeadingZeros(slots.length - 1));
    }

    private static long mix(long value)
    {
        return (value ^ (value >>> 32)) * 0x9E3779B97F4A7C15L;
    }
}
