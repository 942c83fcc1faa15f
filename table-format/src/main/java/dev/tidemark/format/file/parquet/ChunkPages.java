package dev.tidemark.format.file.parquet;

import dev.tidemark.format.memory.Surge;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.parquet.DataPageV1;
import io.trino.parquet.DataPageV2;
import io.trino.parquet.DictionaryPage;
import io.trino.parquet.Page;
import io.trino.parquet.ParquetEncoding;
import io.trino.parquet.ParquetMetadataConverter;
import io.trino.parquet.ParquetTypeUtils;
import io.trino.parquet.PrimitiveField;
import io.trino.parquet.metadata.ColumnChunkMetadata;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Util;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.OptionalLong;
import java.util.zip.CRC32;

import static java.lang.Math.toIntExact;

/**
 * The pages of one column chunk, decompressed: its dictionary, then its data from a chosen page on. Unlike Trino's own iterator
 * it can start in the middle and say at which row, and it checks sizes and checksums before anything is allocated or decoded.
 */
final class ChunkPages
        implements Iterator<Page>
{
    // A shorter skip seldom passes a whole page, and is not worth reading the offset index
    private static final int MIN_INDEXED_SKIP_ROWS = 1024;

    private final ChunkInput input;
    private final RowGroup group;
    private final int leaf;
    private final ColumnChunkMetadata chunk;
    private final PageInflater inflater;
    private final Surge surge;
    private final boolean flat;
    private final CRC32 checksum = new CRC32();

    private int nextRow;
    private int firstWantedRow;
    private double batchValues;
    private @Nullable DictionaryPage dictionary;
    private DecodedSizes.Entries entries = DecodedSizes.Entries.NONE;
    private @Nullable OffsetIndex index;

    /**
     * @param firstRow the first row of the row group that will be read
     */
    ChunkPages(ChunkInput input, RowGroup group, PrimitiveField field, PageInflater inflater, Surge surge, int firstRow)
            throws IOException
    {
        this.input = input;
        this.group = group;
        this.leaf = field.getId();
        this.chunk = group.chunk(leaf);
        this.inflater = inflater;
        this.surge = surge;
        this.flat = isFlat(field);
        this.firstWantedRow = firstRow;

        OffsetIndex pages = indexForSkip();
        if (pages == null || pages.getOffset(0) != input.position()) {
            readDictionary();
        }
        if (pages != null) {
            seek(pages);
        }
    }

    static boolean isFlat(PrimitiveField field)
    {
        return field.getDescriptor().getPath().length == 1 && field.getRepetitionLevel() == 0;
    }

    /**
     * The row of the row group with which the first data page starts. It holds only until that page is read.
     */
    int firstRow()
    {
        return nextRow;
    }

    /**
     * The lengths in the dictionary, if the chunk has text or bytes that the footer does not measure.
     */
    DecodedSizes.Entries entries()
    {
        return entries;
    }

    private void readDictionary()
            throws IOException
    {
        long start = input.position();
        PageHeader header = readHeader();
        if (header.getType() != PageType.DICTIONARY_PAGE) {
            input.seek(start);
            return;
        }
        DictionaryPageHeader values = header.getDictionary_page_header();
        int size = header.getUncompressed_page_size();
        if (values.getNum_values() < 0 || values.getNum_values() > size) {
            throw damaged("an impossible dictionary size");
        }
        dictionary = new DictionaryPage(inflater.inflate(readBody(header), size), size, values.getNum_values(), encoding(values.getEncoding()));
        if (chunk.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.BINARY && group.textBytes(leaf) < 0) {
            entries = DecodedSizes.Entries.of(dictionary);
        }
    }

    private @Nullable OffsetIndex indexForSkip()
            throws IOException
    {
        if (firstWantedRow - nextRow < MIN_INDEXED_SKIP_ROWS) {
            return null;
        }
        if (index == null) {
            index = group.offsetIndex(leaf).filter(pages -> pages.getPageCount() > 0).orElse(null);
        }
        return index;
    }

    /**
     * Moves to the page that holds the first wanted row, and returns how many rows that passes.
     */
    private int seek(OffsetIndex pages)
            throws IOException
    {
        int page = 0;
        while (page + 1 < pages.getPageCount() && pages.getFirstRowIndex(page + 1) <= firstWantedRow) {
            page++;
        }
        long passed = pages.getFirstRowIndex(page) - nextRow;
        if (page == 0 || passed == 0) {
            return 0;
        }
        if (pages.getOffset(page) <= input.position() || passed < 0) {
            throw damaged("an impossible offset index");
        }
        input.seek(pages.getOffset(page));
        nextRow += toIntExact(passed);
        return toIntExact(passed);
    }

    /**
     * Says that the reader will skip to a row of the row group. Pages of a flat column that end before it are then given empty.
     */
    void skipTo(int row)
    {
        firstWantedRow = row;
    }

    /**
     * Says how many rows are about to be decoded, so that their share of each page is counted.
     */
    void startBatch(int rows)
    {
        batchValues = (double) rows * chunk.getValueCount() / (group.end() - group.start());
    }

    @Override
    public boolean hasNext()
    {
        return dictionary != null || input.remaining() > 0;
    }

    @Override
    public Page next()
    {
        if (dictionary != null) {
            Page page = dictionary;
            dictionary = null;
            return page;
        }
        try {
            return readDataPage();
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Page readDataPage()
            throws IOException
    {
        OffsetIndex pages = flat ? indexForSkip() : null;
        int passed = pages == null ? 0 : seek(pages);
        if (passed > 0) {
            return emptyPage(passed);
        }
        PageHeader header = readHeader();
        int values = valueCount(header);
        nextRow += values;
        if (flat && values > 0 && nextRow <= firstWantedRow) {
            input.seek(input.position() + header.getCompressed_page_size());
            return emptyPage(values);
        }
        Slice body = readBody(header);
        int size = header.getUncompressed_page_size();
        surge.add((long) (size * Math.min(1, batchValues / Math.max(1, values))));
        if (header.getType() == PageType.DATA_PAGE) {
            DataPageHeader data = header.getData_page_header();
            Slice bytes = isCopiedWhenDecoded(data.getEncoding()) ? inflater.inflateTransient(body, size) : inflater.inflate(body, size);
            ParquetEncoding repetitions = encoding(data.getRepetition_level_encoding());
            ParquetEncoding definitions = encoding(data.getDefinition_level_encoding());
            return new DataPageV1(bytes, values, size, OptionalLong.empty(), repetitions, definitions, encoding(data.getEncoding()), 0);
        }
        DataPageHeaderV2 data = header.getData_page_header_v2();
        int repetitionBytes = data.getRepetition_levels_byte_length();
        int levelBytes = repetitionBytes + data.getDefinition_levels_byte_length();
        Slice repetitions = body.copy(0, repetitionBytes);
        Slice definitions = body.copy(repetitionBytes, levelBytes - repetitionBytes);
        Slice encoded = body.slice(levelBytes, body.length() - levelBytes);
        Slice bytes = data.isIs_compressed() ? inflater.inflate(encoded, size - levelBytes) : encoded.copy();
        ParquetEncoding encoding = encoding(data.getEncoding());
        return new DataPageV2(
                data.getNum_rows(), data.getNum_nulls(), values, repetitions, definitions, encoding, bytes, size, OptionalLong.empty(), null, false, 0);
    }

    private static Page emptyPage(int values)
    {
        return new DataPageV1(Slices.EMPTY_SLICE, values, 0, OptionalLong.empty(), ParquetEncoding.RLE, ParquetEncoding.RLE, ParquetEncoding.PLAIN, 0);
    }

    /**
     * Whether no block will point into the page. Trino's decoders of fixed-length and delta-encoded bytes do.
     */
    private boolean isCopiedWhenDecoded(Encoding encoding)
    {
        return flat
                && chunk.getPrimitiveType().getPrimitiveTypeName() != PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY
                && encoding != Encoding.DELTA_LENGTH_BYTE_ARRAY
                && encoding != Encoding.DELTA_BYTE_ARRAY;
    }

    private int valueCount(PageHeader header)
            throws IOException
    {
        int values = switch (header.getType()) {
            case DATA_PAGE -> header.getData_page_header().getNum_values();
            case DATA_PAGE_V2 -> header.getData_page_header_v2().getNum_values();
            case DICTIONARY_PAGE, INDEX_PAGE -> throw damaged("a misplaced " + header.getType());
        };
        if (values < 0 || values > chunk.getValueCount()) {
            throw damaged("an impossible value count");
        }
        return values;
    }

    private PageHeader readHeader()
            throws IOException
    {
        PageHeader header = Util.readPageHeader(input);
        if (header.getCompressed_page_size() < 0 || header.getCompressed_page_size() > input.remaining()
                || header.getUncompressed_page_size() < 0 || header.getUncompressed_page_size() > chunk.getTotalUncompressedSize()) {
            throw damaged("an impossible page size");
        }
        return header;
    }

    private Slice readBody(PageHeader header)
            throws IOException
    {
        Slice body = input.readSlice(header.getCompressed_page_size());
        if (header.isSetCrc()) {
            checksum.reset();
            checksum.update(body.byteArray(), body.byteArrayOffset(), body.length());
            if ((int) checksum.getValue() != header.getCrc()) {
                throw damaged("a page that fails its checksum");
            }
        }
        return body;
    }

    private IOException damaged(String fault)
    {
        return input.damaged("column %s has %s before offset %s".formatted(chunk.getPath().toDotString(), fault, input.position()));
    }

    private static ParquetEncoding encoding(Encoding encoding)
    {
        return ParquetTypeUtils.getParquetEncoding(ParquetMetadataConverter.getEncoding(encoding));
    }
}
