package dev.tidemark.writer.file;

import dev.tidemark.Internal;
import dev.tidemark.format.type.Field;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.block.VariableWidthBlock;
import io.trino.spi.block.VariableWidthBlockBuilder;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

import static java.util.Objects.requireNonNull;

/**
 * Rows copied out of the pages that they came in. Many rows at once become a piece of their own, and the pieces are joined once, at the end:
 * arrays that grow would copy each value several times.
 */
@Internal
public final class RowBuffer
{
    private static final int MIN_PIECE_ROWS = 128;

    private final List<Field> columns;
    private final List<@Nullable Block[]> pieces = new ArrayList<>();

    // The rows after the last piece. None while there are no such rows, since a write may have thousands of idle buffers of 1,000 columns.
    private BlockBuilder[] builders = {};
    private long pieceBytes;
    private int rows;

    public RowBuffer(List<Field> columns)
    {
        this.columns = columns;
    }

    public void add(Page page)
    {
        open();
        for (int channel = 0; channel < builders.length; channel++) {
            builders[channel].appendBlockRange(page.getBlock(channel), 0, page.getPositionCount());
        }
        rows += page.getPositionCount();
    }

    public void add(Page page, int[] positions, int offset, int count)
    {
        rows += count;
        if (count >= MIN_PIECE_ROWS) {
            endPiece();
            addPiece(RecordLayout.blocks(columns.size(), channel -> Gather.copy(page.getBlock(channel), positions, offset, count)));
            return;
        }
        open();
        for (int channel = 0; channel < builders.length; channel++) {
            Block block = page.getBlock(channel);
            if (block instanceof ValueBlock values) {
                builders[channel].appendPositions(values, positions, offset, count);
            }
            else {
                builders[channel].appendBlockRange(block.getPositions(positions, offset, count), 0, count);
            }
        }
    }

    public int rows()
    {
        return rows;
    }

    public long retainedBytes()
    {
        long bytes = pieceBytes;
        for (BlockBuilder builder : builders) {
            bytes += builder.getRetainedSizeInBytes();
        }
        return bytes;
    }

    /**
     * Takes all rows out.
     */
    public Page drain()
    {
        if (pieces.isEmpty()) {
            open();
        }
        endPiece();
        Page page = new Page(rows, RecordLayout.blocks(columns.size(), this::join));
        pieces.clear();
        pieceBytes = 0;
        rows = 0;
        return page;
    }

    // It lets go of the column's pieces, so that only one column at a time is in memory twice
    private Block join(int channel)
    {
        List<Block> parts = new ArrayList<>();
        for (@Nullable Block[] piece : pieces) {
            parts.add(requireNonNull(piece[channel]));
            piece[channel] = null;
        }
        if (parts.size() == 1) {
            return parts.getFirst();
        }
        // A type's own builder starts with at most a megabyte
        BlockBuilder builder = parts.getFirst().getUnderlyingValueBlock() instanceof VariableWidthBlock
                ? new VariableWidthBlockBuilder(null, rows, parts.stream().mapToInt(RowBuffer::textBytes).sum())
                : newBuilder(columns.get(channel)).newBlockBuilderLike(rows, null);
        parts.forEach(part -> builder.appendBlockRange(part, 0, part.getPositionCount()));
        return builder.build();
    }

    private void endPiece()
    {
        if (builders.length > 0) {
            addPiece(Arrays.stream(builders).map(BlockBuilder::build).toArray(Block[]::new));
            builders = new BlockBuilder[0];
        }
    }

    private void addPiece(Block[] piece)
    {
        pieces.add(piece);
        for (Block block : piece) {
            pieceBytes += block.getRetainedSizeInBytes();
        }
    }

    private void open()
    {
        if (builders.length == 0) {
            builders = columns.stream().map(RowBuffer::newBuilder).toArray(BlockBuilder[]::new);
        }
    }

    // A builder that has only nulls gives a run
    private static int textBytes(Block part)
    {
        return part instanceof VariableWidthBlock text ? text.getRawSlice().length() : 0;
    }

    private static BlockBuilder newBuilder(Field column)
    {
        return column.type().storedType().createBlockBuilder(null, 16);
    }
}
