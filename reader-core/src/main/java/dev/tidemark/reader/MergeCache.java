package dev.tidemark.reader;

import dev.tidemark.Api;
import dev.tidemark.reader.scan.Decisions;

/**
 * Remembers what merges decided, within a byte limit. An entry is filed under everything it depends on, all of which is
 * immutable, so it is never stale. It holds bitmaps and the keys of buckets that keep changing, and no query results.
 */
@Api
public final class MergeCache
{
    private final Decisions decisions;

    /**
     * @param maxBytes 0 turns the cache off
     */
    public MergeCache(long maxBytes)
    {
        decisions = new Decisions(maxBytes);
    }

    public long hits()
    {
        return decisions.hits();
    }

    public long misses()
    {
        return decisions.misses();
    }

    public long evictions()
    {
        return decisions.evictions();
    }

    public long bytes()
    {
        return decisions.bytes();
    }

    public long entries()
    {
        return decisions.entries();
    }

    public void clear()
    {
        decisions.clear();
    }

    Decisions decisions()
    {
        return decisions;
    }
}
