package dev.tidemark.format.file.parquet;

import com.google.common.primitives.ImmutableLongArray;
import io.trino.parquet.ParquetMetadataConverter;
import io.trino.parquet.PrimitiveField;
import io.trino.parquet.metadata.BlockMetadata;
import io.trino.parquet.metadata.ColumnChunkMetadata;
import io.trino.parquet.metadata.IndexReference;
import org.apache.parquet.format.Util;
import org.apache.parquet.internal.column.columnindex.ColumnIndex;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;
import org.roaringbitmap.RoaringBitmap;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

import static java.lang.Math.max;
import static java.lang.Math.toIntExact;

/**
 * A row group and its page indexes. Leaves are numbered in schema order.
 */
record RowGroup(ParquetInput input, PageIndexes indexes, BlockMetadata metadata, ImmutableLongArray textBytes)
{
    int start()
    {
        return toIntExact(metadata.fileRowCountOffset());
    }

    int end()
    {
        return toIntExact(metadata.fileRowCountOffset() + metadata.rowCount());
    }

    ColumnChunkMetadata chunk(int leaf)
    {
        return metadata.columns().get(leaf);
    }

    /**
     * The length of all of a leaf's text or bytes before any encoding, or -1 if the writer did not record it.
     */
    long textBytes(int leaf)
    {
        return textBytes.get(leaf);
    }

    boolean hasOffsetIndex(int leaf)
    {
        return chunk(leaf).getOffsetIndexReference() != null;
    }

    Optional<OffsetIndex> offsetIndex(int leaf)
            throws IOException
    {
        return storedOffsetIndex(leaf).map(ParquetMetadataConverter::fromParquetOffsetIndex);
    }

    Optional<org.apache.parquet.format.OffsetIndex> storedOffsetIndex(int leaf)
            throws IOException
    {
        IndexReference reference = chunk(leaf).getOffsetIndexReference();
        return reference == null ? Optional.empty() : Optional.of(Util.readOffsetIndex(indexes.read(reference)));
    }

    Optional<ColumnIndex> columnIndex(int leaf)
            throws IOException
    {
        IndexReference reference = chunk(leaf).getColumnIndexReference();
        if (reference == null) {
            return Optional.empty();
        }
        return Optional.ofNullable(
                ParquetMetadataConverter.fromParquetColumnIndex(chunk(leaf).getPrimitiveType(), Util.readColumnIndex(indexes.read(reference))));
    }

    /**
     * Where a leaf has its dictionary and the pages of some rows of the file.
     */
    List<ByteRange> bytesOf(PrimitiveField field, RoaringBitmap rows)
            throws IOException
    {
        int leaf = field.getId();
        // The decoder of a repeated leaf looks at the next row to learn where one ends
        int lookAhead = field.getRepetitionLevel() > 0 ? 1 : 0;
        ColumnChunkMetadata chunk = chunk(leaf);
        long chunkStart = chunk.getStartingPos();
        OffsetIndex pages = rows.contains(start(), end()) ? null : offsetIndex(leaf).orElse(null);
        if (pages == null || pages.getPageCount() == 0) {
            return List.of(new ByteRange(chunkStart, chunkStart + chunk.getTotalSize()));
        }
        List<ByteRange> ranges = new ArrayList<>();
        if (pages.getOffset(0) > chunkStart) {
            ranges.add(new ByteRange(chunkStart, pages.getOffset(0)));
        }
        for (int page = 0; page < pages.getPageCount(); page++) {
            if (rows.intersects(max(0, start() + pages.getFirstRowIndex(page) - lookAhead), start() + pages.getLastRowIndex(page, end() - start()) + 1)) {
                long offset = pages.getOffset(page);
                long from = !ranges.isEmpty() && offset - ranges.getLast().end() <= Prefetcher.MAX_GAP_BYTES ? ranges.removeLast().start() : offset;
                ranges.add(new ByteRange(from, offset + pages.getCompressedPageSize(page)));
            }
        }
        return ranges;
    }
}
