package dev.tidemark.writer.change;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.Multimaps;
import com.google.common.collect.Sets;
import dev.tidemark.format.index.HashIndexes;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.IndexEntry;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.row.BinaryRowWriter;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.scan.StoredFile;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.FileChanges;
import dev.tidemark.writer.commit.RowChanges;
import dev.tidemark.writer.commit.TableFiles;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.file.RecordLayout;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.block.Block;
import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static dev.tidemark.writer.commit.CommitFailures.whereStillThere;

/**
 * Brings a write's changes to the hash indexes of one partition up to date. If the writer added a key to bucket 0's index, and another writer has
 * since replaced that index file, a new one is written with the keys of both. Index files that are still those the writer saw are not read.
 */
record HashIndexRebase(FileStore store, TableFiles latest, BinaryRow partition)
{
    // A slot of the map of owners at its emptiest, a place in a bucket's list, and the file's bytes
    private static final int BYTES_PER_HASH = 28;

    /**
     * @return empty if a key now belongs to another bucket than the one that it was written to
     */
    Optional<List<CommitMessage>> rebase(List<CommitMessage> messages)
    {
        ListMultimap<Integer, CommitMessage> byBucket = Multimaps.index(messages, message -> message.bucket().bucket());
        Map<Integer, IndexEntry> current = hashFiles(latest);
        Set<Integer> changed = changedBuckets(byBucket, current);
        if (changed.isEmpty()) {
            return Optional.of(messages);
        }

        long indexed = changed.stream().map(current::get).filter(Objects::nonNull).mapToLong(IndexEntry::rowCount).sum();
        long written = messages.stream().flatMap(message -> keyFiles(message).stream()).mapToLong(DataFile::rowCount).sum();
        LocalMemoryContext memory = store.memory().newLocalMemoryContext(HashIndexRebase.class.getSimpleName());
        try {
            memory.setBytes((indexed + written) * BYTES_PER_HASH);
            return rebase(messages, current, changed);
        }
        finally {
            memory.close();
        }
    }

    static List<DataFile> keyFiles(CommitMessage message)
    {
        return message.rowChanges().map(RowChanges::records).orElse(message.data().added());
    }

    private Optional<List<CommitMessage>> rebase(List<CommitMessage> messages, Map<Integer, IndexEntry> current, Set<Integer> changed)
    {
        Int2IntMap owners = new Int2IntOpenHashMap();
        Map<Integer, IntArrayList> hashes = new HashMap<>();
        for (int bucket : changed) {
            int[] indexed = Optional.ofNullable(current.get(bucket)).map(entry -> HashIndexes.read(store.table(), store.schema(), entry)).orElse(new int[0]);
            Arrays.stream(indexed).forEach(hash -> owners.put(hash, bucket));
            hashes.put(bucket, IntArrayList.wrap(indexed));
        }
        for (CommitMessage message : messages) {
            int bucket = message.bucket().bucket();
            for (int hash : keyHashes(message).toIntArray()) {
                if (!owners.containsKey(hash)) {
                    owners.put(hash, bucket);
                    Optional.ofNullable(hashes.get(bucket)).ifPresent(list -> list.add(hash));
                }
                else if (owners.get(hash) != bucket) {
                    return Optional.empty();
                }
            }
        }

        List<CommitMessage> rebased = new ArrayList<>();
        for (CommitMessage message : messages) {
            int bucket = message.bucket().bucket();
            if (!changed.contains(bucket)) {
                rebased.add(message);
                continue;
            }
            // The first message of a bucket carries the index for all
            IntArrayList all = hashes.remove(bucket);
            Optional<IndexEntry> present = Optional.ofNullable(current.get(bucket));
            rebased.add(all != null && all.size() > present.map(IndexEntry::rowCount).orElse(0L)
                    ? withHashIndex(message, List.of(store.writeHashes(message.bucket(), all.toIntArray())), present.stream().toList())
                    : withHashIndex(message, List.of(), List.of()));
        }
        return Optional.of(rebased);
    }

    static FileChanges hashIndexOf(List<CommitMessage> messages)
    {
        List<IndexEntry> added = messages.stream().flatMap(message -> message.data().addedIndexes().stream()).filter(HashIndexRebase::isHash).toList();
        List<IndexEntry> removed = messages.stream().flatMap(message -> message.data().removedIndexes().stream()).filter(HashIndexRebase::isHash).toList();
        return new FileChanges(List.of(), List.of(), List.of(), added, removed);
    }

    private Set<Integer> changedBuckets(ListMultimap<Integer, CommitMessage> byBucket, Map<Integer, IndexEntry> current)
    {
        Set<Integer> changed = new HashSet<>(Maps.filterValues(byBucket.asMap(), messages -> messages.size() > 1).keySet());
        for (long baseId : byBucket.values().stream().map(CommitMessage::baseSnapshotId).collect(toImmutableSet())) {
            if (baseId == latest.snapshotId()) {
                continue;
            }
            // Against a snapshot that is gone, every index counts as new
            Map<Integer, IndexEntry> seen = new HashMap<>();
            boolean known = baseId == 0 || whereStillThere(
                    () -> seen.putAll(hashFiles(new TableFiles(store.table(), store.schema(), Optional.of(store.table().snapshots().get(baseId))))));
            for (int bucket : Sets.union(current.keySet(), byBucket.keySet())) {
                if (!known || !Objects.equals(seen.get(bucket), current.get(bucket))) {
                    changed.add(bucket);
                }
            }
        }
        return changed;
    }

    private Map<Integer, IndexEntry> hashFiles(TableFiles files)
    {
        return files.indexes(partition).stream().filter(HashIndexRebase::isHash).collect(Collectors.toMap(IndexEntry::bucket, entry -> entry));
    }

    private IntSet keyHashes(CommitMessage message)
    {
        List<Field> key = store.schema().trimmedKey();
        BinaryRowWriter writer = new BinaryRowWriter(key);
        IntSet hashes = new IntOpenHashSet();
        for (StoredFile file : store.open(message.bucket(), keyFiles(message))) {
            store.scan(file, key, keys -> {
                Block[] columns = RecordLayout.blocks(keys);
                for (int position = 0; position < keys.getPositionCount(); position++) {
                    hashes.add(writer.hash(columns, position));
                }
            });
        }
        return hashes;
    }

    private static CommitMessage withHashIndex(CommitMessage message, List<IndexEntry> added, List<IndexEntry> removed)
    {
        FileChanges data = message.data();
        return message.withData(new FileChanges(
                data.added(), data.removed(), data.changelog(), replaceHashes(data.addedIndexes(), added), replaceHashes(data.removedIndexes(), removed)));
    }

    private static List<IndexEntry> replaceHashes(List<IndexEntry> indexes, List<IndexEntry> hashes)
    {
        return Stream.concat(indexes.stream().filter(index -> !isHash(index)), hashes.stream()).toList();
    }

    private static boolean isHash(IndexEntry index)
    {
        return index.indexType().equals(IndexEntry.HASH);
    }
}
