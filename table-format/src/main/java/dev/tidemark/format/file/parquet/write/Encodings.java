package dev.tidemark.format.file.parquet.write;

import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;

/**
 * What a column may use instead of plain values.
 *
 * @param deltas Parquet 2's bit-packed differences between integers, which older readers do not know
 */
record Encodings(boolean dictionaries, boolean deltas)
{
    static Encodings of(Options options)
    {
        String version = OptionKeys.PARQUET_WRITER_VERSION.get(options);
        return new Encodings(OptionKeys.PARQUET_ENABLE_DICTIONARY.get(options), version.equals("v2") || version.equals("PARQUET_2_0"));
    }
}
