package dev.tidemark.reader.scan;

import dev.tidemark.Internal;
import dev.tidemark.reader.keys.KeySlots;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.connector.SourcePage;
import org.jspecify.annotations.Nullable;

/**
 * A page that makes each block when it is first asked for, and keeps it.
 */
@Internal
public abstract class OnDemandPage
        implements SourcePage
{
    protected final @Nullable Block[] blocks;

    protected OnDemandPage(int channelCount)
    {
        this.blocks = new Block[channelCount];
    }

    protected abstract Block load(int channel);

    @Override
    public final int getChannelCount()
    {
        return blocks.length;
    }

    @Override
    public final Block getBlock(int channel)
    {
        Block block = blocks[channel];
        if (block == null) {
            block = load(channel);
            blocks[channel] = block;
        }
        return block;
    }

    @Override
    public final Page getPage()
    {
        return getColumns(KeySlots.sequence(blocks.length));
    }
}
