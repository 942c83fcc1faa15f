package dev.tidemark.format.io;

import com.google.common.base.Throwables;
import com.google.common.cache.Cache;
import com.google.common.util.concurrent.UncheckedExecutionException;
import dev.tidemark.Api;
import dev.tidemark.Internal;
import io.trino.cache.EvictableCacheBuilder;

import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

import static com.google.common.primitives.Ints.saturatedCast;
import static io.trino.cache.CacheUtils.uncheckedCacheGet;

/**
 * Decoded manifests, manifest lists and Parquet footers, by path. Their names are random and never reused, so an entry cannot be stale.
 * Snapshots, tags and schemas, whose names are reused, must not be kept here by path alone.
 */
@Api
public final class MetadataCache
{
    public static final long DEFAULT_MAX_BYTES = 128L << 20;

    // The cache's own objects
    private static final int ENTRY_BYTES = 256;

    private final Cache<String, Entry> cache;

    public MetadataCache(long maxBytes)
    {
        // One segment, so that a single manifest may take the whole limit
        cache = EvictableCacheBuilder.newBuilder()
                .concurrencyLevel(1)
                .maximumWeight(maxBytes)
                .<String, Entry>weigher((_, entry) -> entry.bytes())
                .shareNothingWhenDisabled()
                .recordStats()
                .build();
    }

    /**
     * @param loader must give the same type for the same path
     */
    @SuppressWarnings("unchecked")
    public <T> T get(String path, Supplier<T> loader, ToLongFunction<T> retainedBytes)
    {
        AtomicBoolean loadedHere = new AtomicBoolean();
        while (true) {
            try {
                return (T) uncheckedCacheGet(cache, path, () -> {
                    loadedHere.set(true);
                    T value = loader.get();
                    return new Entry(value, saturatedCast(ENTRY_BYTES + path.length() + retainedBytes.applyAsLong(value)));
                }).value();
            }
            catch (UncheckedExecutionException e) {
                // Threads that want the same entry share one load. If it fails, as when its query is cancelled, the others try for themselves.
                if (loadedHere.get()) {
                    Throwables.throwIfUnchecked(Objects.requireNonNullElse(e.getCause(), e));
                    throw e;
                }
            }
        }
    }

    /**
     * An entry that {@link #get} has loaded, if it is still there.
     */
    @Internal
    public <T> Optional<T> find(String path, Class<T> type)
    {
        return Optional.ofNullable(cache.asMap().get(path)).map(entry -> type.cast(entry.value()));
    }

    public boolean contains(String path)
    {
        return cache.asMap().containsKey(path);
    }

    public long hits()
    {
        return cache.stats().hitCount();
    }

    public long misses()
    {
        return cache.stats().missCount();
    }

    public long evictions()
    {
        return cache.stats().evictionCount();
    }

    public long bytes()
    {
        return cache.asMap().values().stream().mapToLong(Entry::bytes).sum();
    }

    public void clear()
    {
        cache.invalidateAll();
    }

    private record Entry(Object value, int bytes) {}
}
