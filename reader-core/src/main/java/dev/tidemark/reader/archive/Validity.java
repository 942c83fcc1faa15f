package dev.tidemark.reader.archive;

import dev.tidemark.Internal;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.keys.Blocks;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.ValueBlock;
import it.unimi.dsi.fastutil.longs.LongList;

import static io.trino.spi.type.BigintType.BIGINT;

/**
 * The two columns that say for which steps a version of a row held: from {@link #FROM} up to, but not at, {@link #TO}.
 * <p>
 * A version whose end is null is <em>open</em>: it holds until the next version of its key, if there is one. A version that ends where it
 * starts never held. It is a <em>tombstone</em>, and is there only to end the open version before it.
 */
@Internal
public final class Validity
{
    /**
     * Stands for a null {@link #TO}.
     */
    public static final long OPEN = Long.MAX_VALUE;
    public static final Field FROM = new Field(1_000_000_002, "$from", DataType.of(TypeKind.BIGINT));
    public static final Field TO = new Field(1_000_000_003, "$to", DataType.of(TypeKind.BIGINT));

    private Validity() {}

    /**
     * The array is read-only, and may be longer than the block.
     */
    public static long[] steps(Block block)
    {
        ValueBlock values = Blocks.flat(block);
        long[] raw = Blocks.longs(values);
        long[] valid = Blocks.validity(values);
        if (valid == null) {
            return raw;
        }
        long[] steps = new long[block.getPositionCount()];
        for (int row = 0; row < steps.length; row++) {
            steps[row] = Blocks.isValid(valid, row) ? raw[row] : OPEN;
        }
        return steps;
    }

    public static Block block(LongList steps)
    {
        BlockBuilder builder = BIGINT.createFixedSizeBlockBuilder(steps.size());
        for (int row = 0; row < steps.size(); row++) {
            if (steps.getLong(row) == OPEN) {
                builder.appendNull();
            }
            else {
                BIGINT.writeLong(builder, steps.getLong(row));
            }
        }
        return builder.build();
    }
}
