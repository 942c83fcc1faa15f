package dev.tidemark.format.file;

import dev.tidemark.Api;
import dev.tidemark.Internal;
import io.trino.spi.block.Block;

/**
 * Consecutive rows of a {@link ColumnFile}. A column is decoded when first asked for, which must be before the file
 * moves on. A block, once returned, stays valid.
 */
@Api
public interface ColumnBatch
{
    Block column(int column);

    /**
     * Some rows of a column, which a format may decode without the others. After that, only these rows or fewer may be asked of that column.
     *
     * @param positions ascending, and at least one. The caller may change the array afterwards.
     */
    @Internal
    default Block select(int column, int[] positions, int count)
    {
        return Selections.select(column(column), positions, count);
    }
}
