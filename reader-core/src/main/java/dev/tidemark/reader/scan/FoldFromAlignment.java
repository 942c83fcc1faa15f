package dev.tidemark.reader.scan;

import dev.tidemark.reader.merge.AlignedMerge;
import dev.tidemark.reader.merge.AlignedMerge.Replayed;
import dev.tidemark.reader.merge.Alignment;
import org.jspecify.annotations.Nullable;

/**
 * {@code partial-update} and {@code aggregation} over files whose keys have been lined up before.
 */
final class FoldFromAlignment
        implements RowSource
{
    private final AlignedMerge merge;
    private final long rowsSuperseded;

    FoldFromAlignment(ScanRequest request, Alignment alignment)
    {
        this.merge = new AlignedMerge(request.schema(), request.files(), request.columns(), alignment, request.memory());
        this.rowsSuperseded = alignment.storedRows() - alignment.liveRows();
    }

    @Override
    public @Nullable Rows next()
    {
        Replayed replayed = merge.next();
        return replayed == null ? null : Rows.of(replayed.batch(), replayed.liveKeys());
    }

    @Override
    public long bytesRead()
    {
        return merge.bytesRead();
    }

    @Override
    public long rowsSuperseded()
    {
        return rowsSuperseded;
    }

    @Override
    public void close()
    {
        merge.close();
    }
}
