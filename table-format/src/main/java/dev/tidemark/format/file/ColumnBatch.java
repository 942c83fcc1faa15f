package dev.tidemark.format.file;

import dev.tidemark.Api;
import io.trino.spi.block.Block;

/**
 * Consecutive rows of a {@link ColumnFile}. A column is decoded when first asked for, which must be before the file
 * moves on. A block, once returned, stays valid.
 */
@Api
public interface ColumnBatch
{
    Block column(int column);
}
