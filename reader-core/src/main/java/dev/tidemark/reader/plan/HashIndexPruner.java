package dev.tidemark.reader.plan;

import dev.tidemark.format.Table;
import dev.tidemark.format.index.HashIndexes;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.IndexEntry;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.type.Field;
import io.trino.spi.TrinoException;

import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.stream.Collectors.groupingBy;

/**
 * Finds the dynamic buckets of some keys in the hash index that writers keep. No row depends on that index, and it has no
 * checksum, so it rules buckets out only when it has a place for every key; in any doubt all buckets are read.
 */
final class HashIndexPruner
{
    // Beyond this, reading the index costs more than looking into every bucket
    private static final long MAX_INDEX_BYTES = 32L << 20;

    private final Table table;
    private final TableSchema schema;
    private final int[] hashes;

    HashIndexPruner(Table table, TableSchema schema, List<List<Object>> keys)
    {
        this.table = table;
        this.schema = schema;
        List<Field> fields = schema.trimmedKey();
        this.hashes = keys.stream().mapToInt(key -> BinaryRow.of(fields, key).hash()).distinct().sorted().toArray();
    }

    /**
     * Those of some buckets that hold none of the keys.
     */
    Set<BucketId> excluded(Snapshot snapshot, Set<BucketId> buckets)
    {
        List<List<IndexEntry>> partitions = table.manifests().indexEntries(snapshot).stream()
                .filter(index -> index.indexType().equals(IndexEntry.HASH) && buckets.contains(index.bucketId()))
                .collect(groupingBy(IndexEntry::partition))
                .values().stream()
                .filter(indexes -> indexes.size() > 1)
                .toList();
        if (partitions.stream().flatMap(List::stream).mapToLong(IndexEntry::fileSize).sum() > MAX_INDEX_BYTES) {
            return Set.of();
        }
        return partitions.stream().flatMap(indexes -> excluded(indexes).stream()).collect(toImmutableSet());
    }

    private Set<BucketId> excluded(List<IndexEntry> ofPartition)
    {
        BitSet placed = new BitSet();
        Set<BucketId> holders = new HashSet<>();
        for (IndexEntry index : ofPartition) {
            int[] stored;
            try {
                String path = table.paths(schema).indexFile(index);
                stored = table.storage().cache().get(path, () -> HashIndexes.read(table, schema, index), read -> (long) read.length * Integer.BYTES);
            }
            catch (TrinoException _) {
                return Set.of();
            }
            for (int hash : stored) {
                int key = Arrays.binarySearch(hashes, hash);
                if (key >= 0) {
                    placed.set(key);
                    holders.add(index.bucketId());
                }
            }
        }
        if (placed.cardinality() < hashes.length) {
            return Set.of();
        }
        return ofPartition.stream().map(IndexEntry::bucketId).filter(bucket -> !holders.contains(bucket)).collect(toImmutableSet());
    }
}
