package dev.tidemark.trino;

import com.google.inject.Inject;
import dev.tidemark.Internal;
import dev.tidemark.format.file.ColumnCache;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.reader.MergeCache;
import org.weakref.jmx.Managed;

/**
 * The caches of one catalog on one node, for JMX.
 */
@Internal
public record CacheStatistics(MergeCache merges, ColumnCache columns, MetadataCache metadata)
{
    @Inject
    public CacheStatistics {}

    @Managed
    public long getMergeHits()
    {
        return merges.hits();
    }

    @Managed
    public long getMergeMisses()
    {
        return merges.misses();
    }

    @Managed
    public long getMergeEvictions()
    {
        return merges.evictions();
    }

    @Managed
    public long getMergeEntries()
    {
        return merges.entries();
    }

    @Managed
    public long getMergeBytes()
    {
        return merges.bytes();
    }

    @Managed
    public long getColumnHits()
    {
        return columns.hits();
    }

    @Managed
    public long getColumnMisses()
    {
        return columns.misses();
    }

    @Managed
    public long getColumnEvictions()
    {
        return columns.evictions();
    }

    @Managed
    public long getColumnBytes()
    {
        return columns.bytes();
    }

    @Managed
    public long getMetadataHits()
    {
        return metadata.hits();
    }

    @Managed
    public long getMetadataMisses()
    {
        return metadata.misses();
    }

    @Managed
    public long getMetadataEvictions()
    {
        return metadata.evictions();
    }

    @Managed
    public long getMetadataBytes()
    {
        return metadata.bytes();
    }

    @Managed
    public void flush()
    {
        merges.clear();
        columns.clear();
        metadata.clear();
    }
}
