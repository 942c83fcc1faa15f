package dev.tidemark.format.file.parquet;

import io.trino.parquet.reader.ColumnChunk;

import java.io.IOException;

/**
 * Decodes one column, or one part of a nested column, of rows that lie in one row group. Positions only move forwards.
 */
interface ColumnDecoder
{
    ColumnChunk read(RowGroup group, int position, int count)
            throws IOException;
}
