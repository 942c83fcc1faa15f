package dev.tidemark.format.file.parquet;

import dev.tidemark.format.file.ColumnCache;
import dev.tidemark.format.file.FooterCache;
import dev.tidemark.format.file.PackedBlock;
import io.trino.parquet.PrimitiveField;
import io.trino.spi.block.Block;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

import java.io.IOException;
import java.util.Optional;

import static dev.tidemark.format.file.ColumnCache.CHUNK_ROWS;

/**
 * A flat column behind the {@link ColumnCache}. Chunks count from the start of their row group, so all readers cut them alike.
 */
final class CachedLeaf
{
    private static final int STRIPE_ROWS = CHUNK_ROWS * ColumnCache.STRIPE_CHUNKS;

    private final FooterCache file;
    private final PrimitiveField field;

    private ColumnCache.@Nullable Lease lease;
    private @Nullable PackedBlock chunk;
    private int chunkStart = -1;

    interface Source
    {
        /**
         * Empty if the rows are too wide for one batch.
         */
        Optional<Block> decode(int position, int count)
                throws IOException;
    }

    CachedLeaf(FooterCache file, PrimitiveField field)
    {
        this.file = file;
        this.field = field;
    }

    static int chunkStart(RowGroup group, int position)
    {
        return position - (position - group.start()) % CHUNK_ROWS;
    }

    static int chunkEnd(RowGroup group, int position)
    {
        return Math.min(group.end(), chunkStart(group, position) + CHUNK_ROWS);
    }

    /**
     * The chunk that holds a row: from the cache, or decoded whole and offered to it. Null if neither can be, and the caller decodes only what it needs.
     * The answer stands for the whole chunk, because the decoder cannot go back.
     */
    @Nullable
    PackedBlock chunk(RowGroup group, int position, Source source)
            throws IOException
    {
        int start = chunkStart(group, position);
        if (start == chunkStart) {
            return chunk;
        }
        ColumnCache.Key key = key(group, start);
        if (lease == null || lease.key().firstRow() != key.firstRow()) {
            lease = file.columns().lease(key);
        }
        int index = (start - key.firstRow()) / CHUNK_ROWS;
        int rows = chunkEnd(group, start) - start;
        PackedBlock found = lease.get(index);
        if (found == null && lease.hasRoom(rows)) {
            Optional<Block> decoded = source.decode(start, rows);
            if (decoded.isPresent()) {
                lease.offer(index, decoded.get());
                found = PackedBlock.wrap(decoded.get());
            }
        }
        chunk = found;
        chunkStart = start;
        return found;
    }

    /**
     * The rows that have to be decoded so that some rows of a row group can be read.
     */
    RoaringBitmap missing(RowGroup group, RoaringBitmap rows)
    {
        RoaringBitmap missing = new RoaringBitmap();
        for (long row = rows.nextValue(0); row >= 0; row = rows.nextValue(chunkEnd(group, (int) row))) {
            int start = chunkStart(group, (int) row);
            ColumnCache.Key key = key(group, start);
            if (!file.columns().holds(key, (start - key.firstRow()) / CHUNK_ROWS)) {
                missing.add((long) start, chunkEnd(group, start));
            }
        }
        return missing;
    }

    private ColumnCache.Key key(RowGroup group, int position)
    {
        return new ColumnCache.Key(file.identity(), field.getId(), field.getType(), position - (position - group.start()) % STRIPE_ROWS);
    }
}
