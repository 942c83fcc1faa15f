package dev.tidemark.format.schema;

import dev.tidemark.Api;

/**
 * How rows find their bucket.
 */
@Api
public enum BucketMode
{
    /**
     * By a function of the bucket key.
     */
    FIXED,
    /**
     * By an index of key hashes in each partition.
     */
    DYNAMIC,
    /**
     * By an index of keys over all partitions, because a key can move between them.
     */
    CROSS_PARTITION,
    /**
     * Later, by a compaction.
     */
    POSTPONE,
    /**
     * Not at all: an append table with everything in bucket 0.
     */
    UNAWARE,
}
