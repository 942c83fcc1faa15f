package dev.tidemark.reader.sorted;

import dev.tidemark.Internal;
import dev.tidemark.format.memory.FlatSizes;
import dev.tidemark.reader.keys.KeySlots;
import dev.tidemark.reader.keys.KeySorter;
import dev.tidemark.reader.keys.Keys;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.List;

/**
 * The rows that some sources have for consecutive keys. Rows are numbered through the pieces, and {@link #rowAt} gives them in key order.
 * Those of one key keep the order of their sources.
 */
@Internal
public final class KeyChunk
{
    private final List<Piece> pieces;
    private final boolean last;
    private final int[] firstRows;
    private final int[] pieceOfRow;
    private final int[] slots;
    private final int[] sorted;
    private final @Nullable Block[] columns;

    /**
     * @param source its index in the list that was merged
     */
    public record Piece(int source, Page rows) {}

    KeyChunk(List<Type> sortTypes, List<Piece> pieces, boolean last)
    {
        this.pieces = pieces;
        this.last = last;
        this.columns = new Block[pieces.getFirst().rows().getChannelCount()];
        this.firstRows = new int[pieces.size() + 1];
        for (int piece = 0; piece < pieces.size(); piece++) {
            firstRows[piece + 1] = firstRows[piece] + pieces.get(piece).rows().getPositionCount();
        }
        this.pieceOfRow = new int[firstRows[pieces.size()]];
        for (int piece = 0; piece < pieces.size(); piece++) {
            Arrays.fill(pieceOfRow, firstRows[piece], firstRows[piece + 1], piece);
        }
        KeySlots keys = KeySorter.sort(Keys.of(sortTypes, channel -> column(channel, sortTypes.get(channel))));
        this.slots = keys.slots();
        this.sorted = keys.order(row -> row, pieceOfRow.length);
    }

    public int size()
    {
        return sorted.length;
    }

    public long bytes()
    {
        return pieces.stream().mapToLong(piece -> FlatSizes.of(piece.rows(), 0, piece.rows().getPositionCount())).sum();
    }

    /**
     * True only if no chunk follows.
     */
    public boolean isLast()
    {
        return last;
    }

    public int rowAt(int index)
    {
        return sorted[index];
    }

    /**
     * The index after the last row that has the same key as the one at an index.
     */
    public int endOfKey(int index)
    {
        int slot = slots[sorted[index]];
        int end = index + 1;
        while (end < sorted.length && slots[sorted[end]] == slot) {
            end++;
        }
        return end;
    }

    public List<Piece> pieces()
    {
        return pieces;
    }

    public int pieceOf(int row)
    {
        return pieceOfRow[row];
    }

    public int sourceOf(int row)
    {
        return pieces.get(pieceOfRow[row]).source();
    }

    public int positionInPiece(int row)
    {
        return row - firstRows[pieceOfRow[row]];
    }

    /**
     * A column of all pieces, by row number.
     */
    public Block column(int channel, Type type)
    {
        Block column = columns[channel];
        if (column == null) {
            column = pieces.size() == 1 ? pieces.getFirst().rows().getBlock(channel) : concatenate(channel, type);
            columns[channel] = column;
        }
        return column;
    }

    private Block concatenate(int channel, Type type)
    {
        BlockBuilder builder = type.createBlockBuilder(null, pieceOfRow.length);
        for (Piece piece : pieces) {
            builder.appendBlockRange(piece.rows().getBlock(channel), 0, piece.rows().getPositionCount());
        }
        return builder.build();
    }
}
