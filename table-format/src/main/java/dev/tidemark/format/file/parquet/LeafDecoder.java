package dev.tidemark.format.file.parquet;

import dev.tidemark.format.memory.Surge;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.parquet.ParquetDataSourceId;
import io.trino.parquet.ParquetReaderOptions;
import io.trino.parquet.ParquetReaderUtils;
import io.trino.parquet.PrimitiveField;
import io.trino.parquet.metadata.ColumnChunkMetadata;
import io.trino.parquet.reader.ColumnChunk;
import io.trino.parquet.reader.ColumnReader;
import io.trino.parquet.reader.ColumnReaderFactory;
import io.trino.parquet.reader.PageReader;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.format.CompressionCodec;
import org.joda.time.DateTimeZone;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Optional;

import static java.util.Objects.requireNonNull;

/**
 * One physical column. It touches no byte until it is first read, and jumps over pages when asked for a far row.
 */
final class LeafDecoder
        implements ColumnDecoder
{
    /**
     * About what the objects of an open column take, apart from its pages.
     */
    static final int INSTANCE_BYTES = 2048;

    private static final ColumnReaderFactory READERS = new ColumnReaderFactory(DateTimeZone.UTC, ParquetReaderOptions.defaultOptions());
    // A nested column jumps by starting anew. That decodes the dictionary again, so it has to save several pages.
    private static final int JUMP_ROWS = 100_000;
    // No codec in use packs tighter than zstd's run-length blocks: 128 KB in 4 bytes
    private static final int MAX_COMPRESSION_RATIO = 32 * 1024;

    private final PrimitiveField field;
    private final AggregatedMemoryContext fileMemory;
    private final Surge surge;

    private @Nullable AggregatedMemoryContext chunkMemory;
    private @Nullable ChunkPages pages;
    private @Nullable ColumnReader reader;
    private int groupEnd;
    private int nextPosition;

    LeafDecoder(PrimitiveField field, AggregatedMemoryContext fileMemory, Surge surge)
    {
        this.surge = surge;
        this.field = field;
        this.fileMemory = fileMemory;
    }

    PrimitiveField field()
    {
        return field;
    }

    /**
     * Opens a chunk of text or bytes for its dictionary. Reading then goes on from there, so nothing is decoded twice.
     */
    DecodedSizes.Entries entries(RowGroup group, int position)
            throws IOException
    {
        if (reader == null || position >= groupEnd) {
            reader = open(group, position);
        }
        return requireNonNull(pages).entries();
    }

    @Override
    public ColumnChunk read(RowGroup group, int position, int count)
            throws IOException
    {
        if (reader == null || position >= groupEnd
                || (position - nextPosition > JUMP_ROWS && !ChunkPages.isFlat(field) && group.hasOffsetIndex(field.getId()))) {
            reader = open(group, position);
        }
        // A nested column also loads the pages that it skips, and keeps none of them
        requireNonNull(pages).startBatch(position > nextPosition && !ChunkPages.isFlat(field) ? 0 : count);
        if (position > nextPosition) {
            pages.skipTo(position - group.start());
            // a batch that is prepared and never read is skipped
            reader.prepareNextRead(position - nextPosition);
        }
        reader.prepareNextRead(count);
        nextPosition = position + count;
        return reader.readPrimitive();
    }

    private ColumnReader open(RowGroup group, int position)
            throws IOException
    {
        if (chunkMemory != null) {
            chunkMemory.close();
        }
        AggregatedMemoryContext memory = fileMemory.newAggregatedMemoryContext();
        chunkMemory = memory;

        ColumnChunkMetadata chunk = group.chunk(field.getId());
        if (chunk.getTotalUncompressedSize() / MAX_COMPRESSION_RATIO > chunk.getTotalSize()) {
            throw group.input().damaged("column %s claims more bytes than it could hold".formatted(chunk.getPath().toDotString()));
        }
        ParquetDataSourceId file = group.input().getId();
        ChunkInput input = new ChunkInput(group.input(), chunk.getStartingPos(), chunk.getTotalSize(), memory);
        PageInflater inflater = new PageInflater(file, chunk.getCodec().getParquetCompressionCodec(), memory);
        pages = new ChunkPages(input, group, field, inflater, surge, position - group.start());
        groupEnd = group.end();
        nextPosition = group.start() + pages.firstRow();

        Statistics<?> statistics = chunk.getStatistics();
        boolean onlyDictionary = ParquetReaderUtils.isOnlyDictionaryEncodingPages(chunk);
        boolean noNulls = statistics != null && statistics.getNumNulls() == 0;
        PageReader pageReader = new PageReader(file, CompressionCodec.UNCOMPRESSED, pages, onlyDictionary, noNulls, Optional.empty(), 0, 0);
        ColumnReader opened = READERS.create(field, memory);
        opened.setPageReader(pageReader, Optional.empty());
        return opened;
    }
}
