package dev.tidemark.format.file;

import dev.tidemark.Internal;
import io.trino.spi.block.Block;
import io.trino.spi.type.Type;
import it.unimi.dsi.fastutil.ints.Int2LongLinkedOpenHashMap;
import org.jspecify.annotations.Nullable;

import java.lang.ref.SoftReference;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;

import static com.google.common.base.Preconditions.checkArgument;

/**
 * Decoded columns of data files, within a byte limit. Files never change, so nothing here is ever stale, and a commit leaves all of it useful:
 * it holds superseded rows too, and each scan selects its own.
 * <p>
 * A <i>chunk</i> is up to {@link #CHUNK_ROWS} rows of one column, and a <i>stripe</i> is {@link #STRIPE_CHUNKS} chunks that come and go together.
 * While there is room, whatever is decoded is kept. After that a stripe gets in only at the expense of stripes that nobody has asked for since
 * its own last request. So one large scan pushes nothing out, and a repeated scan that is larger than the cache keeps the part that fits,
 * where dropping the least recently used would keep nothing.
 */
@Internal
public final class ColumnCache
{
    public static final int CHUNK_ROWS = ColumnFile.MAX_BATCH_ROWS;
    public static final int STRIPE_CHUNKS = 16;
    public static final ColumnCache OFF = new ColumnCache(0);

    // A stripe's own objects and its key
    private static final int STRIPE_BYTES = 768;
    private static final int BYTES_PER_REMEMBERED_REQUEST = 16 * 1024;

    private final long maxBytes;
    private final LongAdder hits = new LongAdder();
    private final LongAdder misses = new LongAdder();

    // The least recently asked for comes first. This object's lock guards it and all that follows.
    private final SequencedMap<Key, Stripe> stripes = new LinkedHashMap<>();
    // When stripes that are not here were last asked for, by the hash of their key
    private final Int2LongLinkedOpenHashMap absent = new Int2LongLinkedOpenHashMap();
    private long clock;
    private long bytes;
    private long evictions;

    /**
     * @param file differs between any two files that have had the same path
     */
    public record Key(String file, int column, Type type, int firstRow) {}

    private static final class Stripe
    {
        // The JVM takes these back before it runs out of memory
        final SoftReference<AtomicReferenceArray<@Nullable PackedBlock>> chunks;
        long lastRequest;
        long bytes;

        Stripe(AtomicReferenceArray<@Nullable PackedBlock> chunks, long lastRequest)
        {
            this.chunks = new SoftReference<>(chunks);
            this.lastRequest = lastRequest;
        }
    }

    /**
     * @param maxBytes 0 turns the cache off
     */
    public ColumnCache(long maxBytes)
    {
        checkArgument(maxBytes >= 0, "maxBytes is negative");
        this.maxBytes = maxBytes;
    }

    public boolean isOn()
    {
        return maxBytes > 0;
    }

    /**
     * Counts as one request for the stripe.
     */
    public synchronized Lease lease(Key key)
    {
        clock++;
        Stripe stripe = stripes.get(key);
        AtomicReferenceArray<@Nullable PackedBlock> chunks = stripe == null ? null : stripe.chunks.get();
        long previous = stripe == null ? absent.getOrDefault(key.hashCode(), 0L) : stripe.lastRequest;
        if (stripe != null && chunks != null) {
            stripe.lastRequest = clock;
            stripes.putLast(key, stripe);
            return new Lease(key, chunks, previous);
        }
        remove(key);
        absent.putAndMoveToLast(key.hashCode(), clock);
        if (absent.size() > maxBytes / BYTES_PER_REMEMBERED_REQUEST + 1) {
            absent.removeFirstLong();
        }
        return new Lease(key, new AtomicReferenceArray<>(STRIPE_CHUNKS), previous);
    }

    /**
     * It is no request.
     */
    public synchronized boolean holds(Key key, int chunk)
    {
        Stripe stripe = stripes.get(key);
        AtomicReferenceArray<@Nullable PackedBlock> chunks = stripe == null ? null : stripe.chunks.get();
        return chunks != null && chunks.get(chunk) != null;
    }

    private synchronized boolean canFree(long wanted, long idleSince)
    {
        long free = maxBytes - bytes;
        for (Stripe stripe : stripes.values()) {
            if (free >= wanted || stripe.lastRequest >= idleSince) {
                break;
            }
            free += stripe.bytes;
        }
        return free >= wanted;
    }

    private synchronized boolean add(Lease lease, int chunk, PackedBlock block)
    {
        Stripe stripe = stripes.get(lease.key);
        AtomicReferenceArray<@Nullable PackedBlock> chunks = stripe == null ? null : stripe.chunks.get();
        if (stripe == null || chunks == null) {
            remove(lease.key);
            chunks = new AtomicReferenceArray<>(STRIPE_CHUNKS);
            stripe = new Stripe(chunks, ++clock);
        }
        // Another reader may have made the stripe since this one asked
        lease.chunks = chunks;
        if (chunks.get(chunk) != null) {
            return true;
        }
        long size = (stripe.bytes == 0 ? STRIPE_BYTES : 0) + block.retainedBytes() + newDictionaryBytes(chunks, block);
        if (!canFree(size, lease.previousRequest)) {
            return false;
        }
        while (bytes + size > maxBytes) {
            remove(stripes.firstEntry().getKey());
            evictions++;
        }
        stripes.putIfAbsent(lease.key, stripe);
        chunks.set(chunk, block);
        stripe.bytes += size;
        bytes += size;
        return true;
    }

    private static long newDictionaryBytes(AtomicReferenceArray<@Nullable PackedBlock> chunks, PackedBlock added)
    {
        Block dictionary = added.dictionary().orElse(null);
        if (dictionary == null) {
            return 0;
        }
        for (int chunk = 0; chunk < STRIPE_CHUNKS; chunk++) {
            PackedBlock other = chunks.get(chunk);
            if (other != null && other.dictionary().orElse(null) == dictionary) {
                return 0;
            }
        }
        return dictionary.getRetainedSizeInBytes();
    }

    private void remove(Key key)
    {
        Stripe removed = stripes.remove(key);
        bytes -= removed == null ? 0 : removed.bytes;
    }

    public long hits()
    {
        return hits.sum();
    }

    public long misses()
    {
        return misses.sum();
    }

    public synchronized long evictions()
    {
        return evictions;
    }

    public synchronized long bytes()
    {
        return bytes;
    }

    public synchronized void clear()
    {
        stripes.clear();
        absent.clear();
        bytes = 0;
    }

    /**
     * One reader's hold on a stripe. It stays readable if the stripe is dropped.
     */
    public final class Lease
    {
        private final Key key;
        private final long previousRequest;
        private AtomicReferenceArray<@Nullable PackedBlock> chunks;
        private boolean refused;

        private Lease(Key key, AtomicReferenceArray<@Nullable PackedBlock> chunks, long previousRequest)
        {
            this.key = key;
            this.chunks = chunks;
            this.previousRequest = previousRequest;
        }

        public Key key()
        {
            return key;
        }

        public @Nullable PackedBlock get(int chunk)
        {
            PackedBlock block = chunks.get(chunk);
            (block == null ? misses : hits).increment();
            return block;
        }

        /**
         * Whether a chunk of numbers would be kept. If not, the reader need not decode a whole one.
         */
        public boolean hasRoom(int rows)
        {
            return !refused && canFree(STRIPE_BYTES + (long) rows * Long.BYTES, previousRequest);
        }

        public void offer(int chunk, Block block)
        {
            refused = !add(this, chunk, PackedBlock.pack(block));
        }
    }
}
