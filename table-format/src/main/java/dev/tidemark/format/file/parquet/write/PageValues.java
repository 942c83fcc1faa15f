package dev.tidemark.format.file.parquet.write;

import io.trino.spi.block.ValueBlock;

import java.util.Arrays;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The non-null values of the page that is being filled, and the dictionary of their column chunk.
 */
abstract sealed class PageValues
        permits NumberValues, BinaryValues
{
    static final int INITIAL_SIZE = 64;

    int count;
    int[] ids = {};

    /**
     * @param positions of values that are not null
     */
    abstract void add(ValueBlock block, int[] positions, int added);

    abstract int plainBytes();

    abstract void writePlain(ByteSink output);

    /**
     * Starts with an empty dictionary.
     *
     * @param maxBytes 0 to do without one
     */
    abstract void startDictionary(int maxBytes);

    /**
     * Fills {@link #ids} for the page, adding the values that are new to the dictionary.
     *
     * @return false if the dictionary outgrew its limit
     */
    abstract boolean findIds();

    /**
     * Lets this page and the rest of the chunk be written without the dictionary, whose entries stay.
     */
    abstract void leaveDictionary();

    abstract int dictionarySize();

    abstract int dictionaryBytes();

    /**
     * Gives a bloom filter the values of the page.
     */
    abstract void hashPage(ChunkBloomFilter filter);

    abstract void hashDictionary(int entries, ChunkBloomFilter filter);

    abstract void writeDictionary(int entries, ByteSink output);

    /**
     * The bounds of the page, which must have a value; empty if its values have no order.
     *
     * @param extremes is given the exact least and greatest value, as a Long, a Double or a Slice that it must not keep
     */
    abstract Optional<PageBounds> bounds(Consumer<Object> extremes);

    /**
     * The order of the encoded bounds.
     */
    abstract int compare(byte[] left, byte[] right);

    /**
     * @param maxKeptBytes the largest buffer of text that stays for the next page
     */
    abstract void clearPage(long maxKeptBytes);

    abstract long retainedBytes();

    void reserveIds(int size)
    {
        if (ids.length < size) {
            ids = Arrays.copyOf(ids, Math.max(size, ids.length + ids.length / 2));
        }
    }

    @SuppressWarnings("ArrayRecordComponent")
    record PageBounds(byte[] min, byte[] max) {}
}
