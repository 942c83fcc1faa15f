package dev.tidemark.format.file.parquet;

import io.trino.parquet.ParquetMetadataConverter;
import io.trino.parquet.metadata.BlockMetadata;
import io.trino.parquet.metadata.ColumnChunkMetadata;
import io.trino.parquet.metadata.IndexReference;
import org.apache.parquet.format.Util;
import org.apache.parquet.internal.column.columnindex.ColumnIndex;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;

import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;

import static java.lang.Math.toIntExact;

/**
 * A row group and its page indexes. Leaves are numbered in schema order.
 */
record RowGroup(ParquetInput input, BlockMetadata metadata)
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

    boolean hasOffsetIndex(int leaf)
    {
        return chunk(leaf).getOffsetIndexReference() != null;
    }

    Optional<OffsetIndex> offsetIndex(int leaf)
            throws IOException
    {
        IndexReference reference = chunk(leaf).getOffsetIndexReference();
        if (reference == null) {
            return Optional.empty();
        }
        return Optional.of(ParquetMetadataConverter.fromParquetOffsetIndex(Util.readOffsetIndex(read(reference))));
    }

    Optional<ColumnIndex> columnIndex(int leaf)
            throws IOException
    {
        IndexReference reference = chunk(leaf).getColumnIndexReference();
        if (reference == null) {
            return Optional.empty();
        }
        return Optional.ofNullable(ParquetMetadataConverter.fromParquetColumnIndex(chunk(leaf).getPrimitiveType(), Util.readColumnIndex(read(reference))));
    }

    private InputStream read(IndexReference reference)
            throws IOException
    {
        input.checkRange(reference.getOffset(), reference.getLength());
        return input.readFully(reference.getOffset(), reference.getLength()).getInput();
    }
}
