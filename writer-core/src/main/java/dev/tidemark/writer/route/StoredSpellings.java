package dev.tidemark.writer.route;

import com.google.common.base.Suppliers;
import dev.tidemark.format.index.HashIndexes;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.IndexEntry;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.row.BucketFunction;
import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.Padding;
import dev.tidemark.reader.merge.MergeScope;
import dev.tidemark.writer.commit.TableFiles;
import dev.tidemark.writer.file.BucketState;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.file.KeyFilter;
import dev.tidemark.writer.file.RecordLayout;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static dev.tidemark.reader.keys.Padding.BARE;
import static dev.tidemark.reader.keys.Padding.PADDED;
import static io.trino.spi.type.TypeUtils.readNativeValue;
import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.groupingBy;

/**
 * Finds how the CHAR values of primary keys are spelt in a table. A key is a list of native values in the order of the primary key.
 */
final class StoredSpellings
{
    private final FileStore store;
    private final TableSchema schema;
    private final List<Field> key;
    private final Padding habit;
    // By file name, whether all keys of a file follow the habit. It holds only files that were live when they were last asked about.
    private final Map<String, Boolean> following = new HashMap<>();

    StoredSpellings(FileStore store, Padding habit)
    {
        this.store = store;
        this.schema = store.schema();
        this.key = schema.primaryKeyFields();
        this.habit = habit;
    }

    private record Found(List<@Nullable Object> key, boolean live) {}

    Padding habit()
    {
        return habit;
    }

    /**
     * Whether every key in some buckets follows the habit, so that none has to be looked up. The keys of each file are read once.
     */
    boolean allFollowHabit(TableFiles base, List<ManifestEntry> files)
    {
        return files.stream().allMatch(entry -> following.computeIfAbsent(entry.file().fileName(), _ -> followsHabit(base, entry)));
    }

    /**
     * Forgets the files that a later snapshot no longer has.
     */
    void retain(TableFiles base)
    {
        if (!following.isEmpty()) {
            following.keySet().retainAll(base.allFiles().stream().map(entry -> entry.file().fileName()).collect(toImmutableSet()));
        }
    }

    /**
     * The stored spelling of each key that the files hold. Of several, a live row counts before a delete, and then the spelling that was given.
     */
    Map<List<@Nullable Object>, List<@Nullable Object>> find(TableFiles base, List<ManifestEntry> files, Set<List<@Nullable Object>> keys)
    {
        Set<List<@Nullable Object>> spellings = new HashSet<>(keys);
        Map<List<@Nullable Object>, List<Found>> found = new HashMap<>();
        for (List<@Nullable Object> given : keys) {
            spellings.add(PADDED.spell(key, given));
            spellings.add(BARE.spell(key, given));
            found.put(BARE.spell(key, given), new ArrayList<>());
        }
        MergeScope scope = scope(spellings);
        Map<Integer, Set<Integer>> bucketsByTotal = new HashMap<>();
        files.stream().collect(groupingBy(ManifestEntry::bucketId)).forEach((bucket, entries) -> {
            int total = entries.getFirst().totalBuckets();
            if (!isHashed(total) || bucketsByTotal.computeIfAbsent(total, _ -> buckets(spellings, total)).contains(bucket.bucket())) {
                read(base, entries, scope, (asRead, live, spelling) -> {
                    List<Found> same = found.get(BARE.spell(key, asRead));
                    if (same != null) {
                        same.add(new Found(spelling.apply(asRead), live));
                    }
                });
            }
        });
        Map<List<@Nullable Object>, List<@Nullable Object>> stored = new HashMap<>();
        keys.forEach(given -> found.getOrDefault(BARE.spell(key, given), List.of()).stream()
                .max(comparing(Found::live).thenComparing(candidate -> candidate.key().equals(given)))
                .ifPresent(best -> stored.put(given, best.key())));
        return stored;
    }

    private boolean followsHabit(TableFiles base, ManifestEntry entry)
    {
        boolean[] follows = {true};
        read(base, List.of(entry), MergeScope.ALL, (asRead, _, spelling) -> follows[0] &= spelling.apply(asRead).equals(habit.spell(key, asRead)));
        return follows[0];
    }

    private interface KeyVisitor
    {
        /**
         * @param spelling gives the spelling with which a new record would meet the key
         */
        void accept(List<@Nullable Object> asRead, boolean live, UnaryOperator<List<@Nullable Object>> spelling);
    }

    // The files are of one bucket
    private void read(TableFiles base, List<ManifestEntry> entries, MergeScope scope, KeyVisitor visitor)
    {
        BucketState bucket = BucketState.of(base, entries.getFirst().bucketId());
        List<DataFile> files = entries.stream().map(ManifestEntry::file).toList();
        UnaryOperator<List<@Nullable Object>> spelling = files.stream().anyMatch(PaddingHabit::isOrc)
                ? spellingInOrc(bucket, entries.getFirst().totalBuckets())
                : values -> values;
        store.merge(schema, store.open(bucket, files), key, scope, merged -> {
            Block[] columns = RecordLayout.blocks(key.size(), merged::column);
            for (int slot = 0; slot < merged.keyCount(); slot++) {
                if (merged.hasResult(slot)) {
                    List<@Nullable Object> values = new ArrayList<>(key.size());
                    for (int column = 0; column < columns.length; column++) {
                        values.add(readNativeValue(key.get(column).type().storedType(), columns[column], slot));
                    }
                    visitor.accept(values, !merged.isRetraction(slot), spelling.andThen(spelt -> inPartition(spelt, bucket.id()))::apply);
                }
            }
        });
    }

    /**
     * ORC gives every key bare, but its bucket was chosen by the bytes that its writer had. The spelling that leads to that bucket is the one to use.
     */
    private UnaryOperator<List<@Nullable Object>> spellingInOrc(BucketState bucket, int total)
    {
        Supplier<int[]> hashes = Suppliers.memoize(() -> bucket.indexes(IndexEntry.HASH).stream()
                .flatMapToInt(index -> Arrays.stream(HashIndexes.read(store.table(), schema, index)))
                .sorted()
                .toArray());
        Predicate<List<@Nullable Object>> leadsHere = values -> {
            if (schema.bucketMode() == BucketMode.DYNAMIC) {
                return Arrays.binarySearch(hashes.get(), BinaryRow.of(schema.trimmedKey(), part(values, schema.trimmedKey())).hash()) >= 0;
            }
            return !isHashed(total) || buckets(List.of(values), total).contains(bucket.id().bucket());
        };
        return values -> Stream.of(habit, BARE, PADDED).map(padding -> padding.spell(key, values)).filter(leadsHere).findFirst().orElse(values);
    }

    private List<@Nullable Object> inPartition(List<@Nullable Object> values, BucketId bucket)
    {
        List<@Nullable Object> result = new ArrayList<>(values);
        List<Field> partition = schema.partitionFields();
        for (int column = 0; column < partition.size(); column++) {
            if (Padding.isChar(partition.get(column)) && key.contains(partition.get(column))) {
                result.set(key.indexOf(partition.get(column)), bucket.partition().value(column, partition.get(column).type()));
            }
        }
        return result;
    }

    private boolean isHashed(int totalBuckets)
    {
        return totalBuckets > 1 && (schema.bucketMode() == BucketMode.FIXED || schema.bucketMode() == BucketMode.POSTPONE);
    }

    private Set<Integer> buckets(Collection<List<@Nullable Object>> keys, int total)
    {
        BucketFunction function = BucketFunction.of(schema);
        List<Field> bucketKey = schema.bucketKey();
        return keys.stream().map(values -> function.bucket(part(values, bucketKey), total)).collect(toImmutableSet());
    }

    private MergeScope scope(Set<List<@Nullable Object>> keys)
    {
        List<Field> sorted = schema.trimmedKey();
        KeyFilter filter = new KeyFilter(sorted);
        filter.add(new Page(sorted.stream()
                .map(field -> {
                    BlockBuilder column = field.type().storedType().createBlockBuilder(null, keys.size());
                    int index = key.indexOf(field);
                    keys.forEach(values -> writeNativeValue(field.type().storedType(), column, values.get(index)));
                    return column.build();
                })
                .toArray(Block[]::new)));
        return filter.scope();
    }

    private List<@Nullable Object> part(List<@Nullable Object> values, List<Field> fields)
    {
        List<@Nullable Object> part = new ArrayList<>(fields.size());
        fields.forEach(field -> part.add(values.get(key.indexOf(field))));
        return part;
    }
}
