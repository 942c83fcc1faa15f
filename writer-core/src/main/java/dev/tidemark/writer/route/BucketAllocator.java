package dev.tidemark.writer.route;

import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;

import java.util.function.IntToLongFunction;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_WRITE_FAILED;

/**
 * Picks a bucket for a new key: the first of its partition that has room. Writers that work side by side thus agree on it,
 * except at the moment that a bucket fills.
 */
final class BucketAllocator
{
    private final long targetKeys;
    private final int maxBuckets;
    private final IntToLongFunction keyCount;
    private int firstWithRoom;

    BucketAllocator(Options options, IntToLongFunction keyCount)
    {
        this.targetKeys = Math.max(1, OptionKeys.DYNAMIC_BUCKET_TARGET_ROW_NUM.get(options));
        this.maxBuckets = OptionKeys.DYNAMIC_BUCKET_MAX_BUCKETS.get(options);
        this.keyCount = keyCount;
    }

    int next(int keyHash)
    {
        int limit = maxBuckets > 0 ? Math.min(maxBuckets, Short.MAX_VALUE) : Short.MAX_VALUE;
        while (firstWithRoom < limit && keyCount.applyAsLong(firstWithRoom) >= targetKeys) {
            firstWithRoom++;
        }
        if (firstWithRoom < limit) {
            return firstWithRoom;
        }
        if (maxBuckets <= 0) {
            throw error(PAIMON_WRITE_FAILED, "A partition has filled all %s buckets; raise 'dynamic-bucket.target-row-num'", limit);
        }
        return Math.floorMod(keyHash, limit);
    }
}
