package dev.tidemark.format.file.parquet.write;

import io.trino.spi.block.ValueBlock;

import java.util.Optional;

/**
 * The non-null values of the page that is being filled, and the dictionary of their column chunk.
 */
sealed interface PageValues
        permits NumberValues, BinaryValues
{
    /**
     * @param positions of values that are not null
     */
    void add(ValueBlock block, int[] positions, int count);

    int count();

    int plainBytes();

    void writePlain(ByteSink output);

    /**
     * Looks up every value, adding those that are new.
     *
     * @return false if the dictionary outgrew the limit; it must then not be asked again
     */
    boolean toDictionaryIds(int[] ids, int maxDictionaryBytes);

    int dictionarySize();

    int dictionaryBytes();

    void writeDictionary(int entries, ByteSink output);

    /**
     * The bounds of the page, which must have a value; empty if its values have no order.
     */
    Optional<Bounds> bounds();

    /**
     * The order of the encoded bounds.
     */
    int compare(byte[] left, byte[] right);

    /**
     * @param maxKeptBytes the largest buffer of text that stays for the next page
     */
    void clearPage(long maxKeptBytes);

    void clearDictionary();

    long retainedBytes();

    @SuppressWarnings("ArrayRecordComponent")
    record Bounds(byte[] min, byte[] max) {}
}
