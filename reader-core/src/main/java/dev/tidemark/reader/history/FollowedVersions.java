package dev.tidemark.reader.history;

import dev.tidemark.format.type.Field;
import dev.tidemark.reader.archive.Validity;
import dev.tidemark.reader.keys.Keys;
import dev.tidemark.reader.scan.ArchivedRows;
import dev.tidemark.reader.sorted.HistoryLimits;
import dev.tidemark.reader.sorted.KeyChunk;
import dev.tidemark.reader.sorted.KeyChunks;
import dev.tidemark.reader.sorted.SortedRows;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;

import static io.trino.spi.type.BigintType.BIGINT;

/**
 * Merges sorted versions by key, to end each where the next version of its key begins.
 */
final class FollowedVersions
        implements Lifetimes
{
    private final List<Type> keyTypes;
    private final KeyChunks chunks;
    private final Deque<Batch> ready = new ArrayDeque<>();
    // The last version of a chunk, whose successor may be in the next
    private @Nullable Page carried;

    /**
     * @param sources pages of {@link ArchivedRows#layout}. Of two versions that begin together, that of the later source holds.
     */
    FollowedVersions(List<Field> key, List<? extends SortedRows> sources, AggregatedMemoryContext memory)
    {
        List<Type> sortTypes = ArchivedRows.sortTypes(key);
        this.keyTypes = sortTypes.subList(0, key.size());
        this.chunks = new KeyChunks(sortTypes, sources, HistoryLimits.current().heldBytes(), memory);
    }

    /**
     * The values of a page of {@link ArchivedRows#layout}, with the ends that it has itself.
     */
    static Batch asStored(Page versions, int keyColumns)
    {
        return new Batch(
                versions.getColumns(IntStream.range(keyColumns + 2, versions.getChannelCount()).toArray()),
                Validity.steps(versions.getBlock(keyColumns)),
                Validity.steps(versions.getBlock(keyColumns + 1)));
    }

    @Override
    public @Nullable Batch next()
    {
        if (ready.isEmpty()) {
            KeyChunk chunk = chunks.next(carried);
            carried = null;
            if (chunk != null) {
                follow(chunk);
            }
        }
        return ready.poll();
    }

    private void follow(KeyChunk chunk)
    {
        Keys keys = Keys.of(keyTypes, channel -> chunk.column(channel, keyTypes.get(channel)));
        long[] from = Validity.steps(chunk.column(keyTypes.size(), BIGINT));
        long[] to = Validity.steps(chunk.column(keyTypes.size() + 1, BIGINT)).clone();
        for (int index = 1; index < chunk.size(); index++) {
            int row = chunk.rowAt(index - 1);
            int next = chunk.rowAt(index);
            if (from[next] < to[row] && keys.compare(row, keys, next) == 0) {
                to[row] = from[next];
            }
        }
        if (!chunk.isLast()) {
            int row = chunk.rowAt(chunk.size() - 1);
            carried = chunk.pieces().get(chunk.pieceOf(row)).rows().getSingleValuePage(chunk.positionInPiece(row));
            to[row] = from[row];
        }
        int firstRow = 0;
        for (KeyChunk.Piece piece : chunk.pieces()) {
            Batch stored = asStored(piece.rows(), keyTypes.size());
            int end = firstRow + piece.rows().getPositionCount();
            ready.add(new Batch(stored.rows(), stored.from(), Arrays.copyOfRange(to, firstRow, end)));
            firstRow = end;
        }
    }

    @Override
    public long bytesRead()
    {
        return chunks.bytesRead();
    }

    @Override
    public void close()
    {
        chunks.close();
    }
}
