package dev.tidemark.format.file.parquet.write;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import com.google.common.hash.Hashing;
import com.google.common.io.CountingOutputStream;
import dev.tidemark.format.file.ColumnBounds;
import dev.tidemark.format.file.parquet.write.PageValues.PageBounds;
import dev.tidemark.format.schema.Options;
import io.trino.spi.block.ValueBlock;
import org.apache.parquet.format.BoundaryOrder;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.OffsetIndex;
import org.apache.parquet.format.PageEncodingStats;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.SizeStatistics;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Type;
import org.apache.parquet.format.Util;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

import static dev.tidemark.format.file.parquet.write.ByteSink.INTS;
import static dev.tidemark.format.file.parquet.write.HybridEncoder.bitWidth;
import static io.airlift.slice.SizeOf.sizeOf;
import static java.lang.Math.toIntExact;
import static org.apache.parquet.format.Encoding.PLAIN;
import static org.apache.parquet.format.Encoding.PLAIN_DICTIONARY;
import static org.apache.parquet.format.Encoding.RLE;

/**
 * One leaf column. Pages end between rows, and are held compressed until their row group ends. A chunk uses a dictionary
 * if that makes its first page smaller, and until the dictionary is full.
 * Where deltas are allowed, its first plain page decides whether the later ones use them.
 */
final class ChunkWriter
{
    // The objects that describe a page, here and in the page index
    static final int PAGE_METADATA_BYTES = 300;
    // A dictionary's entry and hash slots, with their room to grow
    private static final int DICTIONARY_ENTRY_BYTES = 40;
    // Deltas are several times faster to write and to read than plain values that the codec has to pack
    private static final double DELTAS_MAY_GROW = 1.1;
    private static final int MIN_TRIAL_VALUES = 256;

    private final Type type;
    private final int maxRepetition;
    private final int maxDefinition;
    private final PageValues values;
    private final PageCompressor compressor;
    private final Optional<ChunkBloomFilter> bloomFilter;
    private final boolean dictionaryEnabled;
    private final boolean deltasEnabled;

    private Optional<ColumnBounds> fileBounds = Optional.empty();
    private int[] repetitions = new int[0];
    private int[] definitions = new int[0];
    private int levelCount;
    private int pageRows;

    private final List<EncodedPage> pages = new ArrayList<>();
    private long compressedBytes;
    private long uncompressedBytes;
    private boolean useDictionary;
    private int dictionaryEntries;
    private boolean triedDeltas;
    private boolean useDeltas;

    /**
     * @param bounds empty for a page of nulls, and for values without an order
     */
    @SuppressWarnings("ArrayRecordComponent")
    private record EncodedPage(byte[] header, byte[] body, Encoding encoding, int rows, int levels, int nulls, long textBytes, Optional<PageBounds> bounds) {}

    record WrittenChunk(ColumnChunk chunk, Optional<ColumnIndex> columnIndex, OffsetIndex offsetIndex) {}

    ChunkWriter(List<String> path, Type type, int maxRepetition, int maxDefinition, PageValues values, PageCompressor compressor, Options options)
    {
        this.type = type;
        this.maxRepetition = maxRepetition;
        this.maxDefinition = maxDefinition;
        this.values = values;
        this.compressor = compressor;
        this.bloomFilter = type == Type.BOOLEAN ? Optional.empty() : ChunkBloomFilter.of(options, String.join(".", path));
        Encodings allowed = Encodings.of(options);
        this.deltasEnabled = allowed.deltas() && (type == Type.INT32 || type == Type.INT64);
        this.dictionaryEnabled = allowed.dictionaries() && type != Type.BOOLEAN && type != Type.FIXED_LEN_BYTE_ARRAY;
    }

    /**
     * Forgets the chunk that has been written, if any.
     */
    void startChunk(PageLimits limits)
    {
        pages.clear();
        values.startDictionary(dictionaryEnabled ? limits.dictionaryBytes() : 0);
        compressedBytes = 0;
        uncompressedBytes = 0;
        dictionaryEntries = 0;
        useDictionary = dictionaryEnabled;
        triedDeltas = false;
        useDeltas = false;
    }

    /**
     * Adds the extremes and the nulls of each page to some bounds.
     */
    void feed(ColumnBounds bounds)
    {
        fileBounds = Optional.of(bounds);
    }

    boolean hasBloomFilter()
    {
        return bloomFilter.isPresent();
    }

    /**
     * Adds whole rows, and overwrites the positions in the slots.
     */
    void add(ValueBlock block, Slots slots)
    {
        int count = slots.count;
        if (maxRepetition > 0) {
            repetitions = append(repetitions, slots.repetitions, count);
        }
        if (maxDefinition > 0) {
            definitions = append(definitions, slots.definitions, count);
        }
        levelCount += count;
        values.add(block, slots.positions, slots.packPositions());
    }

    void addRows(int rows)
    {
        pageRows += rows;
    }

    int pageRows()
    {
        return pageRows;
    }

    int pageBytes()
    {
        return values.plainBytes() + levelCount / Byte.SIZE;
    }

    long estimatedBytes()
    {
        double ratio = uncompressedBytes == 0 ? 0.5 : (double) compressedBytes / uncompressedBytes;
        return compressedBytes + (long) (ratio * (pageBytes() + values.dictionaryBytes()));
    }

    long retainedBytes()
    {
        return compressedBytes + (long) pages.size() * PAGE_METADATA_BYTES + values.retainedBytes() + sizeOf(repetitions) + sizeOf(definitions)
                + bloomFilterBytes();
    }

    /**
     * What ending the row group would free.
     */
    long chunkBytes()
    {
        return compressedBytes + (long) pages.size() * PAGE_METADATA_BYTES + values.dictionaryBytes() + (long) values.dictionarySize() * DICTIONARY_ENTRY_BYTES
                + bloomFilterBytes();
    }

    void endPage(PageLimits limits)
            throws IOException
    {
        if (pageRows == 0) {
            return;
        }
        ByteSink page = compressor.newPage();
        writeLevels(repetitions, maxRepetition, page);
        writeLevels(definitions, maxDefinition, page);
        Encoding encoding = writeValues(page);
        if (encoding != PLAIN_DICTIONARY) {
            bloomFilter.ifPresent(values::hashPage);
        }
        int textBytes = type == Type.BYTE_ARRAY ? values.plainBytes() - values.count * Integer.BYTES : 0;
        byte[] body = compressor.compressPage();
        if (deltasEnabled && !triedDeltas && encoding == PLAIN && values.count >= MIN_TRIAL_VALUES && values instanceof NumberValues numbers) {
            triedDeltas = true;
            useDeltas = numbers.toDeltas().length <= DELTAS_MAY_GROW * body.length;
        }
        byte[] header = serialize(header(PageType.DATA_PAGE, page.size(), body)
                .setData_page_header(new DataPageHeader(levelCount, encoding, RLE, RLE)));
        Optional<PageBounds> bounds = values.count == 0 ? Optional.empty() : values.bounds(value -> fileBounds.ifPresent(all -> all.addValue(value)));
        fileBounds.ifPresent(all -> all.addNulls(levelCount - values.count));
        pages.add(new EncodedPage(header, body, encoding, pageRows, levelCount, levelCount - values.count, textBytes, bounds));
        compressedBytes += header.length + body.length;
        uncompressedBytes += header.length + page.size();
        values.clearPage(Math.max(4 * limits.pageBytes(), 4L * limits.dictionaryBytes()));
        compressor.trim();
        levelCount = 0;
        pageRows = 0;
    }

    /**
     * Writes the pages that have ended. It may be asked again, for another column with the same values.
     */
    WrittenChunk writeChunk(CountingOutputStream output, List<String> columnPath)
            throws IOException
    {
        long rawBytes = uncompressedBytes;
        long start = output.getCount();
        List<PageEncodingStats> encodingStats = new ArrayList<>();
        if (dictionaryEntries > 0) {
            rawBytes += writeDictionary(output);
            bloomFilter.ifPresent(filter -> values.hashDictionary(dictionaryEntries, filter));
            encodingStats.add(new PageEncodingStats(PageType.DICTIONARY_PAGE, PLAIN_DICTIONARY, 1));
        }
        long dataStart = output.getCount();
        List<PageLocation> locations = new ArrayList<>();
        Multiset<Encoding> encodings = EnumMultiset.create(Encoding.class);
        long firstRow = 0;
        for (EncodedPage page : pages) {
            locations.add(new PageLocation(output.getCount(), page.header().length + page.body().length, firstRow));
            output.write(page.header());
            output.write(page.body());
            encodings.add(page.encoding());
            firstRow += page.rows();
        }
        encodings.forEachEntry((encoding, count) -> encodingStats.add(new PageEncodingStats(PageType.DATA_PAGE, encoding, count)));
        encodings.add(RLE);

        long levels = pages.stream().mapToLong(EncodedPage::levels).sum();
        boolean bounded = pages.stream().allMatch(page -> page.bounds().isPresent() || page.nulls() == page.levels());
        ColumnMetaData metadata = new ColumnMetaData(
                type, List.copyOf(encodings.elementSet()), columnPath, compressor.codec(), levels, rawBytes, output.getCount() - start, dataStart)
                .setEncoding_stats(encodingStats)
                .setStatistics(statistics(bounded));
        if (dictionaryEntries > 0) {
            metadata.setDictionary_page_offset(start);
        }
        OffsetIndex offsets = new OffsetIndex(locations);
        if (type == Type.BYTE_ARRAY) {
            // Readers size their batches by these
            List<Long> textBytes = pages.stream().map(EncodedPage::textBytes).toList();
            offsets.setUnencoded_byte_array_data_bytes(textBytes);
            metadata.setSize_statistics(new SizeStatistics()
                    .setUnencoded_byte_array_data_bytes(textBytes.stream().mapToLong(Long::longValue).sum())
                    .setRepetition_level_histogram(List.of())
                    .setDefinition_level_histogram(List.of()));
        }
        Optional<ColumnIndex> columnIndex = bounded && type != Type.INT96 ? Optional.of(columnIndex()) : Optional.empty();
        return new WrittenChunk(new ColumnChunk(0).setMeta_data(metadata), columnIndex, offsets);
    }

    /**
     * Writes the bloom filter, if there is one, of the chunk that has just ended.
     */
    void writeBloomFilter(CountingOutputStream output, ColumnChunk chunk)
            throws IOException
    {
        if (bloomFilter.isPresent()) {
            long start = output.getCount();
            bloomFilter.orElseThrow().writeTo(output);
            chunk.getMeta_data().setBloom_filter_offset(start).setBloom_filter_length(toIntExact(output.getCount() - start));
        }
    }

    private long bloomFilterBytes()
    {
        return bloomFilter.map(ChunkBloomFilter::retainedBytes).orElse(0L);
    }

    private Encoding writeValues(ByteSink page)
            throws IOException
    {
        int count = values.count;
        if (useDictionary && count > 0) {
            boolean first = dictionaryEntries == 0;
            useDictionary = values.findIds();
            int width = bitWidth(values.dictionarySize() - 1);
            useDictionary &= !first || values.dictionaryBytes() + (long) count * width / Byte.SIZE < values.plainBytes();
            if (useDictionary) {
                dictionaryEntries = values.dictionarySize();
                page.writeByte(width);
                HybridEncoder.encode(values.ids, count, width, page);
                return PLAIN_DICTIONARY;
            }
            values.leaveDictionary();
            if (first) {
                values.startDictionary(0);
            }
        }
        if (useDictionary && dictionaryEntries > 0) {
            // Some readers do not go back to the dictionary after a plain page
            page.writeByte(bitWidth(dictionaryEntries - 1));
            return PLAIN_DICTIONARY;
        }
        if (useDeltas && count > 0 && values instanceof NumberValues numbers) {
            byte[] deltas = numbers.toDeltas();
            page.write(deltas, 0, deltas.length);
            return Encoding.DELTA_BINARY_PACKED;
        }
        values.writePlain(page);
        return PLAIN;
    }

    private void writeLevels(int[] levels, int maxLevel, ByteSink page)
    {
        if (maxLevel > 0) {
            int lengthOffset = page.claim(Integer.BYTES);
            HybridEncoder.encode(levels, levelCount, bitWidth(maxLevel), page);
            INTS.set(page.array(), lengthOffset, page.size() - lengthOffset - Integer.BYTES);
        }
    }

    /**
     * @return its uncompressed size
     */
    private long writeDictionary(OutputStream output)
            throws IOException
    {
        ByteSink page = compressor.newPage();
        values.writeDictionary(dictionaryEntries, page);
        byte[] body = compressor.compressPage();
        byte[] header = serialize(header(PageType.DICTIONARY_PAGE, page.size(), body)
                .setDictionary_page_header(new DictionaryPageHeader(dictionaryEntries, PLAIN_DICTIONARY)));
        output.write(header);
        output.write(body);
        return header.length + page.size();
    }

    private Statistics statistics(boolean bounded)
    {
        Statistics statistics = new Statistics().setNull_count(pages.stream().mapToLong(EncodedPage::nulls).sum());
        if (bounded) {
            List<PageBounds> bounds = pages.stream().flatMap(page -> page.bounds().stream()).toList();
            bounds.stream().map(PageBounds::min).min(values::compare).ifPresent(statistics::setMin_value);
            bounds.stream().map(PageBounds::max).max(values::compare).ifPresent(statistics::setMax_value);
        }
        return statistics;
    }

    private ColumnIndex columnIndex()
    {
        ColumnIndex index = new ColumnIndex().setBoundary_order(BoundaryOrder.UNORDERED);
        for (EncodedPage page : pages) {
            index.addToNull_pages(page.bounds().isEmpty());
            index.addToMin_values(ByteBuffer.wrap(page.bounds().map(PageBounds::min).orElse(new byte[0])));
            index.addToMax_values(ByteBuffer.wrap(page.bounds().map(PageBounds::max).orElse(new byte[0])));
            index.addToNull_counts(page.nulls());
        }
        return index;
    }

    private int[] append(int[] levels, int[] added, int count)
    {
        int[] result = levelCount + count <= levels.length ? levels : Arrays.copyOf(levels, Math.max(levelCount + count, levels.length + levels.length / 2));
        System.arraycopy(added, 0, result, levelCount, count);
        return result;
    }

    private static PageHeader header(PageType type, int uncompressedSize, byte[] body)
    {
        return new PageHeader(type, uncompressedSize, body.length).setCrc(Hashing.crc32().hashBytes(body).asInt());
    }

    private static byte[] serialize(PageHeader header)
            throws IOException
    {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Util.writePageHeader(header, bytes);
        return bytes.toByteArray();
    }
}
