package dev.tidemark.writer.erase;

import com.google.common.hash.Hashing;
import dev.tidemark.format.row.BinaryRowWriter;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.Padding;
import dev.tidemark.reader.sorted.HistoryLimits;
import dev.tidemark.writer.file.RecordLayout;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;

import java.util.List;
import java.util.function.Consumer;

/**
 * Counts distinct keys by their hashes. If those are too many to hold, it counts one range of hashes in each pass over the keys.
 */
final class KeyCounter
{
    // A slot of the set at its emptiest, and one of the set that it grew from
    private static final int BYTES_PER_HASH = 32;

    private final List<Field> key;
    private final BinaryRowWriter rows;
    private final long maxHashes = Math.max(16, HistoryLimits.current().heldBytes() / Long.BYTES / 2);
    private final LocalMemoryContext memory;
    private final LongSet hashes = new LongOpenHashSet();

    private long least;
    private long greatest = -1;

    private KeyCounter(List<Field> key, LocalMemoryContext memory)
    {
        this.key = key;
        this.rows = new BinaryRowWriter(key);
        this.memory = memory;
    }

    /**
     * @param scan gives pages of keys to its argument, each time that it is run
     */
    static long count(List<Field> key, AggregatedMemoryContext memory, Consumer<Consumer<Page>> scan)
    {
        KeyCounter counter = new KeyCounter(key, memory.newLocalMemoryContext(KeyCounter.class.getSimpleName()));
        try {
            long count = 0;
            while (counter.greatest < Long.MAX_VALUE) {
                counter.least = counter.greatest + 1;
                counter.greatest = Long.MAX_VALUE;
                counter.hashes.clear();
                scan.accept(counter::add);
                count += counter.hashes.size();
            }
            return count;
        }
        finally {
            counter.memory.close();
        }
    }

    private void add(Page keys)
    {
        Block[] columns = RecordLayout.blocks(keys);
        for (int position = 0; position < keys.getPositionCount(); position++) {
            long hash = Hashing.farmHashFingerprint64().hashBytes(Padding.BARE.spell(key, rows.row(columns, position)).toBytes()).asLong() >>> 1;
            if (least <= hash && hash <= greatest) {
                hashes.add(hash);
            }
        }
        memory.setBytes((long) hashes.size() * BYTES_PER_HASH);
        while (hashes.size() > maxHashes) {
            greatest = least + ((greatest - least) / 2);
            hashes.removeIf((long hash) -> hash > greatest);
        }
    }
}
