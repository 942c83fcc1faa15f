package dev.tidemark.format.file.parquet.write;

import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.parquet.format.BloomFilterAlgorithm;
import org.apache.parquet.format.BloomFilterCompression;
import org.apache.parquet.format.BloomFilterHash;
import org.apache.parquet.format.BloomFilterHeader;
import org.apache.parquet.format.SplitBlockAlgorithm;
import org.apache.parquet.format.Uncompressed;
import org.apache.parquet.format.Util;
import org.apache.parquet.format.XxHash;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;

import static io.airlift.slice.SizeOf.sizeOf;

/**
 * Parquet's bloom filter of one column, for one row group after another. The hashes wait in a list until the size of the filter is known,
 * so a small row group gets a small filter, and a table with many filters does not hold them all at once.
 */
final class ChunkBloomFilter
{
    // As in Paimon, which has no option for it
    private static final int MAX_BYTES = 1 << 20;
    private static final int CHECK_INTERVAL = 1 << 16;

    private final Optional<Long> expectedValues;
    private final double falsePositives;

    private LongArrayList hashes = new LongArrayList();
    private @Nullable BlockSplitBloomFilter filter;

    private ChunkBloomFilter(Optional<Long> expectedValues, double falsePositives)
    {
        this.expectedValues = expectedValues;
        this.falsePositives = falsePositives;
    }

    /**
     * Takes the default for a setting that is out of range.
     *
     * @param column the names from the top of the schema to the leaf, joined by dots
     */
    static Optional<ChunkBloomFilter> of(Options options, String column)
    {
        Optional<Long> expectedValues = OptionKeys.PARQUET_COLUMN_BLOOM_FILTER_NDV.of(column).orDefault(options).filter(count -> count > 0);
        boolean enabled = OptionKeys.PARQUET_COLUMN_BLOOM_FILTER_ENABLED.of(column).orDefault(options)
                .orElseGet(() -> expectedValues.isPresent() || OptionKeys.PARQUET_BLOOM_FILTER_ENABLED.orDefault(options));
        if (!enabled) {
            return Optional.empty();
        }
        double wanted = OptionKeys.PARQUET_COLUMN_BLOOM_FILTER_FPP.of(column).orDefault(options);
        return Optional.of(new ChunkBloomFilter(
                expectedValues, wanted > 0 && wanted < 1 ? wanted : OptionKeys.PARQUET_COLUMN_BLOOM_FILTER_FPP.get(Options.EMPTY)));
    }

    /**
     * @param hash xxHash64 of a value's plain encoding, without the length of a byte array
     */
    void add(long hash)
    {
        if (filter != null) {
            filter.insertHash(hash);
            return;
        }
        hashes.add(hash);
        if (hashes.size() % CHECK_INTERVAL == 0 && isSizeKnown()) {
            filter = build();
        }
    }

    long retainedBytes()
    {
        return sizeOf(hashes.elements()) + (filter == null ? 0 : filter.getBitsetSize());
    }

    /**
     * Writes the filter of a row group, and starts that of the next.
     */
    void writeTo(OutputStream output)
            throws IOException
    {
        BlockSplitBloomFilter finished = filter == null ? build() : filter;
        BloomFilterHeader header = new BloomFilterHeader(
                finished.getBitsetSize(),
                BloomFilterAlgorithm.BLOCK(new SplitBlockAlgorithm()),
                BloomFilterHash.XXHASH(new XxHash()),
                BloomFilterCompression.UNCOMPRESSED(new Uncompressed()));
        Util.writeBloomFilterHeader(header, output);
        finished.writeTo(output);
        filter = null;
    }

    // A size is rounded up to a power of two
    private boolean isSizeKnown()
    {
        return expectedValues.isPresent() || bytesFor(hashes.size()) > MAX_BYTES / 2 || hashes.size() >= MAX_BYTES;
    }

    private BlockSplitBloomFilter build()
    {
        BlockSplitBloomFilter built = new BlockSplitBloomFilter(bytesFor(expectedValues.orElse((long) hashes.size())), MAX_BYTES);
        hashes.forEach(built::insertHash);
        hashes = new LongArrayList();
        return built;
    }

    private int bytesFor(long values)
    {
        return Math.min(MAX_BYTES, BlockSplitBloomFilter.optimalNumOfBits(Math.clamp(values, 1, Integer.MAX_VALUE), falsePositives) / Byte.SIZE);
    }
}
