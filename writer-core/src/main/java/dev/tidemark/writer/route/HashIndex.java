package dev.tidemark.writer.route;

import dev.tidemark.format.index.HashIndexes;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.IndexEntry;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.writer.commit.FileChanges;
import dev.tidemark.writer.commit.TableFiles;
import dev.tidemark.writer.file.FileStore;
import it.unimi.dsi.fastutil.ints.Int2ShortOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The bucket of every key hash in one partition of a table with dynamic buckets. It outlives a commit, and then reads
 * only the index files that it does not know.
 */
final class HashIndex
{
    private static final short UNKNOWN = -1;
    // A slot of the map at its emptiest, and a place in a bucket's list
    private static final int BYTES_PER_HASH = 20;

    private final FileStore store;
    private final BinaryRow partition;
    private final Int2ShortOpenHashMap bucketOfHash = new Int2ShortOpenHashMap();
    private final Map<Integer, Bucket> buckets = new HashMap<>();
    private BucketAllocator allocator;

    private static final class Bucket
    {
        private IntArrayList hashes = new IntArrayList();
        // The index file that holds the first of those hashes
        private Optional<IndexEntry> file = Optional.empty();
        private int hashesInFile;
    }

    HashIndex(FileStore store, BinaryRow partition)
    {
        this.store = store;
        this.partition = partition;
        this.allocator = newAllocator();
        bucketOfHash.defaultReturnValue(UNKNOWN);
    }

    /**
     * What {@link #refresh} will add to {@link #retainedBytes()}.
     */
    long missingBytes(TableFiles table)
    {
        long hashes = table.indexes(partition).stream().filter(entry -> entry.indexType().equals(IndexEntry.HASH)).mapToLong(IndexEntry::rowCount).sum();
        return Math.max(0, hashes * BYTES_PER_HASH - retainedBytes());
    }

    /**
     * Makes this equal to the index files of a snapshot.
     */
    void refresh(TableFiles table)
    {
        List<IndexEntry> entries = table.indexes(partition).stream().filter(entry -> entry.indexType().equals(IndexEntry.HASH)).toList();
        Set<Integer> indexed = entries.stream().map(IndexEntry::bucket).collect(Collectors.toSet());
        buckets.keySet().retainAll(indexed);
        for (IndexEntry entry : entries) {
            Bucket bucket = buckets.computeIfAbsent(entry.bucket(), _ -> new Bucket());
            if (bucket.hashes.size() != bucket.hashesInFile || !bucket.file.map(IndexEntry::fileName).equals(Optional.of(entry.fileName()))) {
                bucket.hashes = IntArrayList.wrap(HashIndexes.read(store.table(), store.schema(), entry));
                bucket.hashesInFile = bucket.hashes.size();
                mapHashes(entry.bucket(), bucket);
            }
            bucket.file = Optional.of(entry);
        }
        // The map now has all hashes of the files. If it has more, they were overwritten or never committed.
        if (bucketOfHash.size() != buckets.values().stream().mapToLong(bucket -> bucket.hashesInFile).sum()) {
            bucketOfHash.clear();
            buckets.forEach(this::mapHashes);
        }
        allocator = newAllocator();
    }

    int assign(int hash)
    {
        int bucket = bucketOfHash.get(hash);
        if (bucket == UNKNOWN) {
            bucket = allocator.next(hash);
            bucketOfHash.put(hash, (short) bucket);
            buckets.computeIfAbsent(bucket, _ -> new Bucket()).hashes.add(hash);
        }
        return bucket;
    }

    /**
     * Writes a new index file for a bucket, if it has gained a hash.
     */
    FileChanges write(BucketId id)
    {
        Bucket bucket = buckets.get(id.bucket());
        if (bucket == null || bucket.hashes.size() == bucket.hashesInFile) {
            return FileChanges.NONE;
        }
        IndexEntry written = store.writeHashes(id, bucket.hashes.toIntArray());
        FileChanges changes = new FileChanges(List.of(), List.of(), List.of(), List.of(written), bucket.file.stream().toList());
        bucket.file = Optional.of(written);
        bucket.hashesInFile = bucket.hashes.size();
        return changes;
    }

    long retainedBytes()
    {
        return (long) bucketOfHash.size() * BYTES_PER_HASH;
    }

    private void mapHashes(int number, Bucket bucket)
    {
        bucketOfHash.ensureCapacity(bucket.hashes.size());
        for (int index = 0; index < bucket.hashes.size(); index++) {
            bucketOfHash.put(bucket.hashes.getInt(index), (short) number);
        }
    }

    private BucketAllocator newAllocator()
    {
        return new BucketAllocator(store.schema().options(), number -> {
            Bucket bucket = buckets.get(number);
            return bucket == null ? 0 : bucket.hashes.size();
        });
    }
}
