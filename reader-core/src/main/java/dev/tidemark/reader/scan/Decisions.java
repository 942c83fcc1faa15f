package dev.tidemark.reader.scan;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.RemovalNotification;
import dev.tidemark.Internal;
import dev.tidemark.reader.keys.Keys;

import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;

import static com.google.common.base.Preconditions.checkArgument;
import static java.lang.Math.min;
import static java.lang.Math.toIntExact;
import static java.util.Objects.requireNonNull;

/**
 * The store behind {@link MergeCache}, which evicts the least recently used entry. Half of its bytes are for the results of merges, and half for the
 * decoded keys that {@link Refinement} searches. They are kept apart because a key takes 64 bits where a result takes one, and would push results out.
 */
@Internal
public final class Decisions
{
    private final long maxBytesEach;
    private final Cache<Key<?>, Entry> results;
    private final Cache<Key<?>, Entry> keys;
    private final LongAdder bytes = new LongAdder();
    private final LongAdder hits = new LongAdder();
    private final LongAdder misses = new LongAdder();
    private final LongAdder evictions = new LongAdder();

    record Key<T>(Class<T> kind, Object identity) {}

    private record Entry(Object value, int bytes) {}

    public Decisions(long maxBytes)
    {
        checkArgument(maxBytes >= 0, "maxBytes is negative");
        maxBytesEach = maxBytes / 2;
        results = newCache();
        keys = newCache();
    }

    private Cache<Key<?>, Entry> newCache()
    {
        return CacheBuilder.newBuilder()
                // with more segments, each would get only a share of the limit
                .concurrencyLevel(1)
                .maximumWeight(maxBytesEach)
                .weigher((Key<?> _, Entry entry) -> entry.bytes())
                .removalListener((RemovalNotification<Key<?>, Entry> removal) -> {
                    bytes.add(-requireNonNull(removal.getValue()).bytes());
                    evictions.add(removal.wasEvicted() ? 1 : 0);
                })
                .build();
    }

    private Cache<Key<?>, Entry> cacheOf(Key<?> key)
    {
        return key.kind() == Keys.class ? keys : results;
    }

    <T> Optional<T> find(Key<T> key)
    {
        return Optional.ofNullable(cacheOf(key).getIfPresent(key)).map(entry -> key.kind().cast(entry.value()));
    }

    <T> void put(Key<T> key, T value, long size)
    {
        if (fits(size)) {
            bytes.add(size);
            cacheOf(key).put(key, new Entry(value, toIntExact(size)));
        }
    }

    boolean fits(long size)
    {
        return size <= min(maxBytesEach, Integer.MAX_VALUE) && maxBytesEach > 0;
    }

    void count(boolean hit)
    {
        (hit ? hits : misses).increment();
    }

    public long hits()
    {
        return hits.sum();
    }

    public long misses()
    {
        return misses.sum();
    }

    public long evictions()
    {
        return evictions.sum();
    }

    public long bytes()
    {
        return bytes.sum();
    }

    public long entries()
    {
        return results.size() + keys.size();
    }

    public void clear()
    {
        results.invalidateAll();
        keys.invalidateAll();
    }
}
