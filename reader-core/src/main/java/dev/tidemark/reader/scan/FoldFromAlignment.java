package dev.tidemark.reader.scan;

import dev.tidemark.reader.ReadStatistics;
import dev.tidemark.reader.merge.AlignedMerge;
import dev.tidemark.reader.merge.AlignedMerge.Aligned;
import dev.tidemark.reader.merge.Alignment;
import org.jspecify.annotations.Nullable;

/**
 * Reads overlapping files under {@code partial-update} or {@code aggregation} when the cache holds their {@link Alignment}. It decodes no key.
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
        Aligned aligned = merge.next();
        return aligned == null ? null : Rows.of(aligned.batch(), aligned.liveKeys());
    }

    @Override
    public ReadStatistics statistics()
    {
        return new ReadStatistics(merge.bytesRead(), rowsSuperseded, 0, 0);
    }

    @Override
    public void close()
    {
        merge.close();
    }
}
