package dev.tidemark.writer.route;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.row.BinaryRowWriter;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.reader.merge.MergeScope;
import dev.tidemark.writer.file.BucketState;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.file.KeyFilter;
import dev.tidemark.writer.file.RecordLayout;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.RunLengthEncodedBlock;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;

import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Routes the rows of a table whose primary key lacks a partition column, so that a key can move between partitions. Nothing on disk says where
 * a key is, so the keys of each batch of rows are looked for in all buckets. Memory grows with the batch, not with the table.
 * <p>
 * Say key 5 is in partition A and a row for it names B. If the row replaces the old one, as under {@code deduplicate}, A gets a delete and B the row.
 * If the two are merged, the row is written to A.
 */
@Internal
public final class KeyLocator
{
    private final FileStore store;
    private final TableSchema schema;
    private final List<BucketState> buckets;
    private final int[] keyChannels;
    private final BinaryRowWriter keyWriter;
    private final int[] partitionChannels;
    private final BinaryRowWriter partitionWriter;

    private final Map<BinaryRow, BucketId> locations = new HashMap<>();
    // By partition and key. A key that comes back takes the bucket that has its delete, so that the two stay in order for a streaming reader.
    private final Map<List<BinaryRow>, BucketId> formerLocations = new HashMap<>();
    private final Map<BucketId, Long> sizes = new HashMap<>();
    private final Map<BinaryRow, BucketAllocator> allocators = new HashMap<>();

    public interface Sink
    {
        /**
         * @param departure whether these are the deletes that a move leaves behind
         */
        void accept(BucketId bucket, Page rows, byte[] kinds, IntArrayList positions, boolean departure);
    }

    /**
     * @param buckets all of the table, with the files that are not yet committed
     * @param batch the pages that will be routed
     */
    public KeyLocator(FileStore store, List<BucketState> buckets, List<Page> batch)
    {
        this.store = store;
        this.schema = store.schema();
        this.buckets = ImmutableList.copyOf(buckets);
        this.keyChannels = store.layout().channels(schema.primaryKeyFields());
        this.keyWriter = new BinaryRowWriter(schema.primaryKeyFields());
        this.partitionChannels = store.layout().channels(schema.partitionFields());
        this.partitionWriter = new BinaryRowWriter(schema.partitionFields());
        buckets.forEach(bucket -> sizes.put(bucket.id(), bucket.files().stream().mapToLong(DataFile::rowCount).sum()));
        locate(batch);
    }

    public void route(Page rows, byte[] kinds, boolean moves, Sink sink)
    {
        Block[] keys = RecordLayout.blocks(rows, keyChannels);
        Block[] partitions = RecordLayout.blocks(rows, partitionChannels);
        // A row's position plus the row count stands for the delete that it leaves behind
        int count = rows.getPositionCount();
        Map<BucketId, IntArrayList> routes = new LinkedHashMap<>();
        for (int position = 0; position < count; position++) {
            BinaryRow key = keyWriter.row(keys, position);
            BinaryRow partition = partitionWriter.row(partitions, position);
            BucketId location = locations.get(key);
            if (location != null && moves && !RowKind.isRetraction(kinds[position]) && !location.partition().equals(partition)) {
                routes.computeIfAbsent(location, _ -> new IntArrayList()).add(count + position);
                formerLocations.put(List.of(location.partition(), key), location);
                location = null;
            }
            if (location == null) {
                location = Objects.requireNonNullElseGet(formerLocations.get(List.of(partition, key)), () -> allocate(partition, key));
                locations.put(key, location);
            }
            routes.computeIfAbsent(location, _ -> new IntArrayList()).add(position);
        }

        byte[] deletes = new byte[count];
        Arrays.fill(deletes, RowKind.DELETE.code());
        routes.forEach((bucket, positions) -> {
            Page placed = inPartition(rows, bucket.partition());
            int start = 0;
            for (int end = 1; end <= positions.size(); end++) {
                boolean departure = positions.getInt(start) >= count;
                if (end == positions.size() || (positions.getInt(end) >= count) != departure) {
                    IntArrayList stretch = IntArrayList.toList(positions.subList(start, end).intStream().map(position -> position % count));
                    sink.accept(bucket, placed, departure ? deletes : kinds, stretch, departure);
                    start = end;
                }
            }
        });
    }

    private void locate(List<Page> batch)
    {
        int[] trimmedChannels = store.layout().channels(schema.trimmedKey());
        KeyFilter filter = new KeyFilter(schema.trimmedKey());
        // The hashes spare building a row for each key of the table
        Set<BinaryRow> wanted = new HashSet<>();
        IntSet hashes = new IntOpenHashSet();
        for (Page rows : batch) {
            filter.add(rows.getColumns(trimmedChannels));
            Block[] keys = RecordLayout.blocks(rows, keyChannels);
            for (int position = 0; position < rows.getPositionCount(); position++) {
                BinaryRow key = keyWriter.row(keys, position);
                wanted.add(key);
                hashes.add(key.hash());
            }
        }
        MergeScope scope = filter.scope();
        for (BucketState bucket : buckets) {
            store.merge(schema, store.open(bucket, bucket.files()), schema.primaryKeyFields(), scope, merged -> {
                Block[] keys = RecordLayout.blocks(keyChannels.length, merged::column);
                for (int slot = 0; slot < merged.keyCount(); slot++) {
                    if (!merged.hasResult(slot) || !hashes.contains(keyWriter.hash(keys, slot)) || !wanted.contains(keyWriter.row(keys, slot))) {
                        continue;
                    }
                    BinaryRow key = keyWriter.row(keys, slot);
                    if (merged.isRetraction(slot)) {
                        formerLocations.put(List.of(bucket.id().partition(), key), bucket.id());
                    }
                    else {
                        locations.put(key, bucket.id());
                    }
                }
            });
        }
    }

    private BucketId allocate(BinaryRow partition, BinaryRow key)
    {
        BucketAllocator allocator = allocators.computeIfAbsent(
                partition, _ -> new BucketAllocator(schema.options(), bucket -> sizes.getOrDefault(new BucketId(partition, bucket), 0L)));
        BucketId bucket = new BucketId(partition, allocator.next(key.hash()));
        sizes.merge(bucket, 1L, Long::sum);
        return bucket;
    }

    private Page inPartition(Page rows, BinaryRow partition)
    {
        Block[] blocks = RecordLayout.blocks(rows);
        for (int column = 0; column < partitionChannels.length; column++) {
            DataType type = schema.partitionFields().get(column).type();
            blocks[partitionChannels[column]] = RunLengthEncodedBlock.create(type.storedType(), partition.value(column, type), rows.getPositionCount());
        }
        return new Page(blocks);
    }
}
