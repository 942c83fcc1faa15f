package dev.tidemark.reader.scan;

import dev.tidemark.reader.ReadStatistics;
import dev.tidemark.reader.merge.Alignment;
import dev.tidemark.reader.merge.MergedBatch;
import dev.tidemark.reader.merge.SortedMerge;
import dev.tidemark.reader.scan.Decisions.Key;
import io.trino.memory.context.LocalMemoryContext;
import org.jspecify.annotations.Nullable;

/**
 * Reads overlapping files under {@code partial-update} or {@code aggregation} by merging their keys. As it goes it records an {@link Alignment},
 * and caches it for {@link FoldFromAlignment} if it covers every row.
 */
final class FoldFromKeys
        implements RowSource
{
    private final ScanRequest request;
    private final MergeIdentity identity;
    private final Decisions decisions;
    private final LocalMemoryContext memory;
    private final SortedMerge merge;

    private @Nullable Alignment alignment = new Alignment();
    private long rowsSuperseded;

    FoldFromKeys(ScanRequest request, boolean skipsByKey, MergeIdentity identity, Decisions decisions)
    {
        this.request = request;
        this.identity = identity;
        this.decisions = decisions;
        this.memory = request.memory().newLocalMemoryContext(Alignment.class.getSimpleName());
        this.merge = new SortedMerge(request.schema(), request.files(), request.columns(), request.mergeScope(skipsByKey), request.memory());
    }

    static Key<Alignment> key(MergeIdentity identity)
    {
        return new Key<>(Alignment.class, identity);
    }

    @Override
    public @Nullable Rows next()
    {
        MergedBatch batch = merge.next();
        if (alignment != null && (merge.skippedRows() || !decisions.fits(alignment.retainedBytes()))) {
            alignment = null;
        }
        if (batch == null) {
            if (alignment != null) {
                decisions.put(key(identity), alignment, identity.estimatedBytes() + alignment.retainedBytes());
            }
            return null;
        }
        int[] liveKeys = batch.liveKeys(request.options().keepRetractions());
        if (alignment != null) {
            alignment.add(batch, liveKeys);
        }
        memory.setBytes(alignment == null ? 0 : alignment.retainedBytes());
        Rows rows = Rows.of(batch, liveKeys);
        rowsSuperseded += batch.recordCount() - rows.count();
        return rows;
    }

    @Override
    public ReadStatistics statistics()
    {
        return new ReadStatistics(merge.bytesRead(), rowsSuperseded, 0, 0);
    }

    @Override
    public void close()
    {
        memory.close();
        merge.close();
    }
}
