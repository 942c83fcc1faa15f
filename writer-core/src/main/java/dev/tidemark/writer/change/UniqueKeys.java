package dev.tidemark.writer.change;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.scan.StoredFile;
import dev.tidemark.writer.buffer.WriteBatch;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.RowChanges;
import dev.tidemark.writer.commit.TableFiles;
import dev.tidemark.writer.file.BucketState;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.file.KeyMatches;
import dev.tidemark.writer.file.SelectedRows;
import org.roaringbitmap.RoaringBitmap;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

import static dev.tidemark.reader.merge.MergedBatch.NO_RECORD;
import static java.util.stream.Collectors.groupingBy;

/**
 * Refuses an update, or an overwrite of some partitions, that would give a row the key of another. It needs all
 * messages of the statement, since the row that holds a key may be deleted or moved by another writer.
 */
record UniqueKeys(FileStore store, TableFiles latest)
{
    void check(List<CommitMessage> messages)
    {
        messages.stream().collect(groupingBy(message -> keySpace(message.bucket()))).forEach((space, members) -> {
            List<StoredFile> replacements = open(members, RowChanges::replacements);
            List<StoredFile> deletes = open(members, RowChanges::deletes);
            if (!replacements.isEmpty() && takesNewKeys(replacements, deletes)) {
                buckets(space, members).forEach(bucket -> checkVacant(BucketState.of(latest, bucket), replacements, deletes));
            }
        });
    }

    void checkOverwrite(List<CommitMessage> messages, Predicate<BinaryRow> overwritten)
    {
        messages.stream().collect(groupingBy(message -> keySpace(message.bucket()))).forEach((space, members) -> {
            List<StoredFile> rows = members.stream().flatMap(message -> store.open(message.bucket(), message.data().added()).stream()).toList();
            buckets(space, members).stream()
                    .filter(bucket -> !overwritten.test(bucket.partition()))
                    .forEach(bucket -> checkVacant(BucketState.of(latest, bucket), rows, List.of()));
        });
    }

    private boolean takesNewKeys(List<StoredFile> replacements, List<StoredFile> deletes)
    {
        AtomicLong distinct = new AtomicLong();
        AtomicBoolean anyNew = new AtomicBoolean();
        store.merge(store.plainSchema(), ImmutableList.copyOf(Iterables.concat(deletes, replacements)), List.of(), batch -> {
            int[] replaced = batch.lowestLevelRecords(replacements::contains);
            int[] deleted = batch.lowestLevelRecords(deletes::contains);
            distinct.addAndGet(Arrays.stream(replaced).filter(record -> record != NO_RECORD).count());
            anyNew.compareAndSet(false, IntStream.range(0, replaced.length).anyMatch(key -> replaced[key] != NO_RECORD && deleted[key] == NO_RECORD));
        });
        if (distinct.get() < replacements.stream().mapToLong(StoredFile::rowCount).sum()) {
            throw WriteBatch.duplicateKey(store);
        }
        return anyNew.get();
    }

    private void checkVacant(BucketState state, List<StoredFile> replacements, List<StoredFile> deletes)
    {
        List<StoredFile> files = store.open(state, state.files());
        Map<StoredFile, RoaringBitmap> holders = KeyMatches.find(store, replacements, files);
        KeyMatches.find(store, deletes, List.copyOf(holders.keySet()))
                .forEach((file, rows) -> holders.computeIfPresent(file, (_, held) -> RoaringBitmap.andNot(held, rows)));
        holders.values().removeIf(RoaringBitmap::isEmpty);
        store.merge(store.schema(), SelectedRows.of(holders), List.of(), batch -> {
            int[] live = batch.liveKeys(false);
            if (live == null || live.length > 0) {
                throw WriteBatch.duplicateKey(store);
            }
        });
    }

    /**
     * What the buckets have in common within which a trimmed key may occur only once.
     */
    private Object keySpace(BucketId bucket)
    {
        if (store.schema().bucketMode() != BucketMode.CROSS_PARTITION) {
            return bucket;
        }
        List<Field> partition = store.schema().partitionFields();
        return IntStream.range(0, partition.size())
                .filter(column -> store.schema().primaryKeys().contains(partition.get(column).name()))
                .mapToObj(column -> Optional.ofNullable(bucket.partition().value(column, partition.get(column).type())))
                .toList();
    }

    private List<BucketId> buckets(Object space, List<CommitMessage> members)
    {
        if (store.schema().bucketMode() != BucketMode.CROSS_PARTITION) {
            return List.of(members.getFirst().bucket());
        }
        return latest.allFiles().stream().map(ManifestEntry::bucketId).distinct().filter(bucket -> keySpace(bucket).equals(space)).toList();
    }

    private List<StoredFile> open(List<CommitMessage> messages, Function<RowChanges, List<DataFile>> lane)
    {
        return messages.stream().flatMap(message -> store.open(message.bucket(), lane.apply(message.rowChanges().orElseThrow())).stream()).toList();
    }
}
