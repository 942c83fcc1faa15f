package dev.tidemark.writer.route;

import com.google.common.base.Suppliers;
import dev.tidemark.Internal;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.row.BinaryRowWriter;
import dev.tidemark.format.row.BucketFunction;
import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.KeySlots;
import dev.tidemark.writer.commit.FileChanges;
import dev.tidemark.writer.commit.TableFiles;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.file.RecordLayout;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.block.Block;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Supplier;

import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

/**
 * Finds the partition and the bucket of each row, in all tables but those that need a {@link KeyLocator}. It lives as long as its writer, so that
 * hash indexes are not read again for each commit.
 */
@Internal
public final class Router
        implements AutoCloseable
{
    // After this many batches without a row for it, a partition's hash index is let go
    private static final int IDLE_BATCHES = 100;

    private final FileStore store;
    private final TableSchema schema;
    private final BucketMode mode;
    private final int[] partitionChannels;
    private final BinaryRowWriter partitionWriter;
    private final int[] keyChannels;
    private final BinaryRowWriter keyWriter;
    private final Supplier<BucketFunction> function;
    private final LocalMemoryContext memory;

    private final Map<BinaryRow, Partition> partitions = new HashMap<>();
    private TableFiles base;
    private long batch;

    private static final class Partition
    {
        private int totalBuckets;
        private @Nullable HashIndex hashes;
        private long batch = -1;
    }

    public Router(FileStore store)
    {
        this.store = store;
        this.schema = store.schema();
        this.mode = schema.bucketMode();
        this.partitionChannels = store.layout().channels(schema.partitionFields());
        this.partitionWriter = new BinaryRowWriter(schema.partitionFields());
        List<Field> key = mode == BucketMode.DYNAMIC ? schema.trimmedKey() : schema.bucketKey();
        this.keyChannels = store.layout().channels(key);
        this.keyWriter = new BinaryRowWriter(key);
        this.function = Suppliers.memoize(() -> BucketFunction.of(schema));
        this.memory = store.memory().newLocalMemoryContext(Router.class.getSimpleName());
        this.base = new TableFiles(store.table(), schema, Optional.empty());
    }

    public void startBatch(TableFiles newBase)
    {
        base = newBase;
        batch++;
        partitions.values().removeIf(partition -> partition.hashes == null || batch - partition.batch > IDLE_BATCHES);
    }

    /**
     * Looks up the partitions that the batch has not met yet in a later snapshot.
     */
    public Router on(TableFiles laterBase)
    {
        base = laterBase;
        return this;
    }

    /**
     * The positions of the rows of each bucket.
     */
    public Map<BucketId, IntArrayList> route(Page rows)
    {
        Map<BucketId, IntArrayList> routes = new LinkedHashMap<>();
        Map<BinaryRow, IntArrayList> byPartition = byPartition(rows);
        base.load(byPartition.keySet());
        byPartition.forEach((partition, positions) -> {
            Page keys = rows.getColumns(keyChannels);
            int[] buckets = buckets(partition(partition), byPartition.size() == 1 ? keys : keys.getPositions(positions.elements(), 0, positions.size()));
            IntArrayList[] lists = new IntArrayList[Arrays.stream(buckets).max().orElseThrow() + 1];
            for (int index = 0; index < buckets.length; index++) {
                if (lists[buckets[index]] == null) {
                    lists[buckets[index]] = routes.computeIfAbsent(new BucketId(partition, buckets[index]), _ -> new IntArrayList());
                }
                lists[buckets[index]].add(positions.getInt(index));
            }
        });
        if (mode == BucketMode.DYNAMIC) {
            memory.setBytes(partitions.values().stream().mapToLong(partition -> partition.hashes == null ? 0 : partition.hashes.retainedBytes()).sum());
        }
        return routes;
    }

    public Map<BinaryRow, IntArrayList> byPartition(Page rows)
    {
        if (partitionChannels.length == 0) {
            return Map.of(BinaryRow.EMPTY, IntArrayList.wrap(KeySlots.sequence(rows.getPositionCount())));
        }
        Block[] columns = RecordLayout.blocks(rows, partitionChannels);
        Map<BinaryRow, IntArrayList> positions = new LinkedHashMap<>();
        for (int position = 0; position < rows.getPositionCount(); position++) {
            positions.computeIfAbsent(partitionWriter.row(columns, position), _ -> new IntArrayList()).add(position);
        }
        return positions;
    }

    public int totalBuckets(BinaryRow partition)
    {
        return mode == BucketMode.POSTPONE ? partition(partition).totalBuckets : schema.bucketCount();
    }

    /**
     * Writes the hash index of a bucket, if it has one and that has grown.
     */
    public FileChanges writeIndex(BucketId bucket)
    {
        Partition partition = partitions.get(bucket.partition());
        return partition == null || partition.hashes == null ? FileChanges.NONE : partition.hashes.write(bucket);
    }

    @Override
    public void close()
    {
        partitions.clear();
        memory.close();
    }

    private int[] buckets(Partition partition, Page keys)
    {
        Block[] columns = RecordLayout.blocks(keys);
        if (partition.totalBuckets > 1) {
            return function.get().buckets(columns, keys.getPositionCount(), partition.totalBuckets);
        }
        int[] buckets = new int[keys.getPositionCount()];
        HashIndex hashes = partition.hashes;
        if (hashes != null) {
            Arrays.setAll(buckets, position -> hashes.assign(keyWriter.hash(columns, position)));
        }
        return buckets;
    }

    private Partition partition(BinaryRow values)
    {
        Partition partition = partitions.computeIfAbsent(values, _ -> new Partition());
        if (partition.batch != batch) {
            partition.totalBuckets = findTotalBuckets(values);
            if (mode == BucketMode.DYNAMIC) {
                partition.hashes = partition.hashes == null ? new HashIndex(store, values) : partition.hashes;
                memory.addBytes(partition.hashes.missingBytes(base));
                partition.hashes.refresh(base);
            }
            partition.batch = batch;
        }
        return partition;
    }

    private int findTotalBuckets(BinaryRow partition)
    {
        OptionalInt present = base.buckets(partition).values().stream()
                .flatMap(List::stream).mapToInt(ManifestEntry::totalBuckets).filter(total -> total > 0).findAny();
        if (mode == BucketMode.POSTPONE) {
            return present.orElse(Math.max(1, OptionKeys.POSTPONE_DEFAULT_BUCKET_NUM.get(schema)));
        }
        if (mode == BucketMode.FIXED && present.isPresent() && present.orElseThrow() != schema.bucketCount()) {
            String folder = store.paths().bucketDirectory(partition, 0).replaceFirst("/bucket-0$", "");
            String message = "Table %s has 'bucket' = %s, but its files in %s were written for %s buckets; rescale the table before writing to it";
            throw new TrinoException(NOT_SUPPORTED, message.formatted(store.table().name(), schema.bucketCount(), folder, present.orElseThrow()));
        }
        return schema.bucketCount();
    }
}
