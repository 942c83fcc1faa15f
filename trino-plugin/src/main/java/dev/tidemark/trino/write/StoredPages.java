package dev.tidemark.trino.write;

import dev.tidemark.Internal;
import dev.tidemark.format.type.BlockConverter;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.evolution.SqlValues;
import io.trino.spi.Page;
import io.trino.spi.block.Block;

import java.util.Arrays;
import java.util.List;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * Converts pages from the types of SQL to those that are stored.
 */
@Internal
public final class StoredPages
{
    private final List<BlockConverter> converters;

    public StoredPages(List<Field> fields)
    {
        this.converters = fields.stream().map(field -> SqlValues.toStored(field.type())).collect(toImmutableList());
    }

    /**
     * Drops any columns after those of the fields.
     */
    public Page convert(Page page)
    {
        Block[] blocks = new Block[converters.size()];
        Arrays.setAll(blocks, channel -> converters.get(channel).convert(page.getBlock(channel)));
        return new Page(page.getPositionCount(), blocks);
    }
}
