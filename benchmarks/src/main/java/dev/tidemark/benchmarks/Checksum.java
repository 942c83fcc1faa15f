package dev.tidemark.benchmarks;

/**
 * A digest of a multiset of rows. Each row is hashed as a whole, so values that end up in the wrong row change it.
 */
record Checksum(long rows, long sum)
{
    static final Checksum EMPTY = new Checksum(0, 0);
    static final long NULL = 0x5BD1E995;

    static long combine(long rowHash, long value)
    {
        return rowHash * 31 + value;
    }

    static long finish(long rowHash)
    {
        long mixed = rowHash * 0x9E3779B97F4A7C15L;
        return mixed ^ (mixed >>> 32);
    }

    Checksum plus(Checksum other)
    {
        return new Checksum(rows + other.rows, sum + other.sum);
    }
}
