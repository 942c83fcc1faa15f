package dev.tidemark.format.fileindex;

import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import org.jspecify.annotations.Nullable;

import java.util.Optional;

import static java.lang.Math.clamp;

/**
 * Writes what {@link BloomIndex} reads. Readers take the size of a filter from its length. So unless the table says how many values to expect,
 * the hashes are kept until the file ends, and the filter is made for as many as there are.
 */
final class BloomBuilder
        implements IndexBuilder
{
    // A set is between three eighths and three quarters full
    private static final int HASH_BYTES = 22;
    // A filter that has to be sized early leaves room for this many times the values so far
    private static final int HEADROOM = 4;

    private final double falsePositives;
    private final int maxBytes;
    private final LongOpenHashSet hashes = new LongOpenHashSet();

    // Empty until the filter is sized
    private byte[] bits = {};
    private int hashFunctions;

    BloomBuilder(Optional<Integer> items, double falsePositives, int maxBytes)
    {
        this.falsePositives = falsePositives;
        this.maxBytes = maxBytes;
        items.ifPresent(this::sizeFor);
    }

    @Override
    public void add(@Nullable Object value)
    {
        if (value == null) {
            return;
        }
        if (isSized()) {
            set(BloomIndex.hash(value));
        }
        else {
            hashes.add(BloomIndex.hash(value));
        }
    }

    @Override
    public long retainedBytes()
    {
        return bits.length + (long) hashes.size() * HASH_BYTES;
    }

    boolean isSized()
    {
        return bits.length > 0;
    }

    /**
     * Gives up the hashes, so that the memory grows no further.
     */
    void sizeEarly()
    {
        sizeFor((long) hashes.size() * HEADROOM);
    }

    @Override
    public Body finish()
    {
        if (!isSized()) {
            sizeFor(hashes.size());
        }
        return output -> {
            output.writeInt(hashFunctions);
            output.write(bits);
        };
    }

    private void sizeFor(long items)
    {
        long count = Math.max(1, items);
        long idealBits = (long) (-count * Math.log(falsePositives) / (Math.log(2) * Math.log(2)));
        bits = new byte[clamp(idealBits / Byte.SIZE + 1, 1, maxBytes)];
        // Paimon misreads a count that does not fit a signed byte
        hashFunctions = clamp(Math.round((double) bits.length * Byte.SIZE / count * Math.log(2)), 1, Byte.MAX_VALUE);
        hashes.forEach(this::set);
        hashes.clear();
        hashes.trim();
    }

    private void set(long hash)
    {
        for (int function = 1; function <= hashFunctions; function++) {
            int bit = BloomIndex.bit(hash, function, (long) bits.length * Byte.SIZE);
            bits[bit / Byte.SIZE] |= (byte) (1 << (bit % Byte.SIZE));
        }
    }
}
