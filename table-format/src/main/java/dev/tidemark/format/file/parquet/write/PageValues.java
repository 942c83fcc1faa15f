package dev.tidemark.format.file.parquet.write;

import io.trino.spi.block.ValueBlock;

import java.util.Optional;

/**
 * The non-null values of the page that is being filled, and the dictionary of their column chunk.
 */
abstract sealed class PageValues
        permits NumberValues, BinaryValues
{
    static final int INITIAL_SIZE = 64;

    int count;
    int dictionarySize;

    /**
     * @param positions of values that are not null
     */
    abstract void add(ValueBlock block, int[] positions, int added);

    abstract int plainBytes();

    abstract void writePlain(ByteSink output);

    /**
     * Looks up every value, adding those that are new.
     *
     * @return false if the dictionary outgrew the limit; it must then not be asked again
     */
    abstract boolean toDictionaryIds(int[] ids, int maxDictionaryBytes);

    abstract int dictionaryBytes();

    abstract void writeDictionary(int entries, ByteSink output);

    /**
     * The bounds of the page, which must have a value; empty if its values have no order.
     */
    abstract Optional<Bounds> bounds();

    /**
     * The order of the encoded bounds.
     */
    abstract int compare(byte[] left, byte[] right);

    /**
     * @param maxKeptBytes the largest buffer of text that stays for the next page
     */
    abstract void clearPage(long maxKeptBytes);

    abstract void clearDictionary();

    abstract long retainedBytes();

    @SuppressWarnings("ArrayRecordComponent")
    record Bounds(byte[] min, byte[] max) {}
}
