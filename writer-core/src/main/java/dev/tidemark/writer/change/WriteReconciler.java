package dev.tidemark.writer.change;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Multimap;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Bytes;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.memory.MemoryBudget;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.Timeline;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.Reconciler;
import dev.tidemark.writer.commit.RowChanges;
import dev.tidemark.writer.commit.TableFiles;
import dev.tidemark.writer.compact.Compactor;
import dev.tidemark.writer.file.BucketState;
import dev.tidemark.writer.file.FileStore;

import java.time.Clock;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.tidemark.writer.change.RowChangePlanner.conflict;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

/**
 * Makes prepared messages valid on top of a later snapshot. A plain write is always repaired: its rows are routed again or renumbered. A DELETE, UPDATE
 * or MERGE was computed from rows that it read, so it fails if another commit has changed one of its keys, and is repaired otherwise.
 */
@Internal
public final class WriteReconciler
        implements Reconciler
{
    private static final long BUFFER_BYTES = 64 << 20;
    private static final long UNKNOWN_BASE = -1;

    private final Table table;
    private final TableSchema schema;
    private final Clock clock;
    private final Renumbering renumbering = new Renumbering();
    private Set<DataFile> uniqueReplacements = Set.of();

    public WriteReconciler(Table table, TableSchema schema, Clock clock)
    {
        this.table = table;
        this.schema = schema;
        this.clock = clock;
    }

    @Override
    public List<CommitMessage> rebase(TableFiles latest, List<CommitMessage> messages)
    {
        return inNewStore(store -> rebase(store, latest, messages));
    }

    /**
     * The same, with the files that it writes left to the given store.
     */
    public List<CommitMessage> rebase(FileStore store, TableFiles latest, List<CommitMessage> messages)
    {
        latest.load(messages.stream().map(message -> message.bucket().partition()).toList());
        List<CommitMessage> valid;
        if (messages.stream().anyMatch(message -> message.rowChanges().isPresent())) {
            checkArgument(messages.stream().allMatch(message -> message.rowChanges().isPresent()), "Row changes cannot share a commit with other writes");
            valid = rebaseRowChanges(store.forRewriting(latest), latest, withoutErasedBases(latest, messages));
        }
        else {
            valid = schema.hasPrimaryKey() ? rebaseRecords(store, latest, withoutErasedBases(latest, messages)) : messages;
        }
        return valid.stream().map(message -> message.basedOn(latest)).toList();
    }

    @Override
    public void checkOverwrite(TableFiles latest, List<CommitMessage> messages, Predicate<BinaryRow> overwritten)
    {
        if (schema.bucketMode() == BucketMode.CROSS_PARTITION) {
            inNewStore(store -> {
                new UniqueKeys(store, latest).checkOverwrite(messages, overwritten);
                return List.of();
            });
        }
    }

    @Override
    public List<CommitMessage> compactLevelZero(TableFiles latest, Set<BucketId> buckets)
    {
        return inNewStore(store -> {
            Compactor compactor = new Compactor(store.forRewriting(latest), BUFFER_BYTES);
            return buckets.stream().flatMap(bucket -> compactor.message(latest, bucket, compactor::asNeeded).stream()).toList();
        });
    }

    /**
     * A rollback frees ids for reuse: a writer read snapshot 7, the table went back to 5, and two other commits became 6 and 7. Nothing
     * seems to have happened since 7. Such a message gets a base that does not exist, against which every key and index counts as changed.
     */
    private List<CommitMessage> withoutErasedBases(TableFiles latest, List<CommitMessage> messages)
    {
        Map<Long, Optional<Snapshot>> holders = new HashMap<>(Map.of(latest.snapshotId(), latest.snapshot()));
        Predicate<CommitMessage> stands = message -> message.baseSnapshotId() <= 0
                || holders.computeIfAbsent(message.baseSnapshotId(), new Timeline(table)::commit).filter(message::wasPreparedOn).isPresent();
        return messages.stream().map(message -> stands.test(message) ? message : message.basedOn(UNKNOWN_BASE)).toList();
    }

    private List<CommitMessage> rebaseRecords(FileStore store, TableFiles latest, List<CommitMessage> messages)
    {
        List<CommitMessage> placed = messages;
        if (schema.bucketMode() == BucketMode.CROSS_PARTITION && keys(store, messages).anyChanged(oldestBase(messages), latest)) {
            placed = Rerouting.reroute(store, latest, messages, BUFFER_BYTES);
        }
        if (schema.bucketMode() == BucketMode.DYNAMIC) {
            placed = rebaseHashIndexes(store, latest, messages, misplaced -> Rerouting.reroute(store, latest, misplaced, BUFFER_BYTES));
        }
        return MergeOptions.of(schema).snapshotOrdering() ? placed : renumbering.apply(store, latest, placed);
    }

    private List<CommitMessage> rebaseRowChanges(FileStore store, TableFiles latest, List<CommitMessage> messages)
    {
        List<CommitMessage> indexed = messages;
        if (schema.hasPrimaryKey()) {
            KeyConflicts keys = keys(store, messages);
            long base = oldestBase(messages);
            if (keys.anyChanged(base, latest)) {
                throw conflict(store, "a row that it changes has been changed since it was read");
            }
            if (keys.anyHidden(new TableFiles(table, schema, table.snapshots().find(base)))) {
                throw conflict(store, "a row that it changes has newer records that only a compaction will make visible; "
                        + "if no writer is about to do that, run optimize");
            }
            // While none of the keys changes, the answer does not either
            List<DataFile> replacements = messages.stream().flatMap(message -> message.rowChanges().orElseThrow().replacements().stream()).toList();
            if (!uniqueReplacements.containsAll(replacements)) {
                new UniqueKeys(store, latest).check(messages);
                uniqueReplacements = Set.copyOf(replacements);
            }
        }
        if (schema.bucketMode() == BucketMode.DYNAMIC) {
            indexed = rebaseHashIndexes(store, latest, messages, _ -> {
                throw conflict(store, "a key that it adds has since been given to another bucket");
            });
        }

        RowChangePlanner planner = new RowChangePlanner(store, BUFFER_BYTES);
        List<CommitMessage> planned = new ArrayList<>();
        indexed.stream().collect(groupingBy(CommitMessage::bucket, LinkedHashMap::new, toList())).forEach((bucket, ofBucket) -> {
            BucketState state = BucketState.of(latest, bucket);
            if (areIndependent(ofBucket) && ofBucket.stream().allMatch(message -> planner.stillHolds(message, state))) {
                planned.addAll(ofBucket);
            }
            else {
                planned.add(planner.plan(latest, bucket, ofBucket.getFirst().totalBuckets(), union(ofBucket), HashIndexRebase.hashIndexOf(ofBucket)));
            }
        });
        return planned;
    }

    private boolean areIndependent(List<CommitMessage> ofBucket)
    {
        if (ofBucket.size() == 1) {
            return true;
        }
        List<String> files = ofBucket.stream().flatMap(message -> message.rowChanges().orElseThrow().deletedPositions().keySet().stream()).toList();
        return !schema.hasPrimaryKey()
                && Set.copyOf(files).size() == files.size()
                && ofBucket.stream().allMatch(message -> message.data().addedIndexes().isEmpty() && message.data().removedIndexes().isEmpty());
    }

    private static RowChanges union(List<CommitMessage> messages)
    {
        List<RowChanges> all = messages.stream().map(message -> message.rowChanges().orElseThrow()).toList();
        Map<String, Bytes> positions = new HashMap<>();
        all.forEach(changes -> changes.deletedPositions().forEach((file, rows) -> positions.merge(file, rows, RowPositions::union)));
        return new RowChanges(
                all.stream().flatMap(changes -> changes.deletes().stream()).toList(),
                all.stream().flatMap(changes -> changes.replacements().stream()).toList(),
                all.stream().flatMap(changes -> changes.inserts().stream()).toList(),
                all.stream().flatMap(changes -> changes.changelog().stream()).sorted(Comparator.comparingLong(DataFile::minSequenceNumber)).toList(),
                positions,
                0);
    }

    private static List<CommitMessage> rebaseHashIndexes(
            FileStore store,
            TableFiles latest,
            List<CommitMessage> messages,
            UnaryOperator<List<CommitMessage>> ifMisplaced)
    {
        List<CommitMessage> rebased = new ArrayList<>();
        messages.stream().collect(groupingBy(message -> message.bucket().partition(), LinkedHashMap::new, toList())).forEach((partition, ofPartition) ->
                rebased.addAll(new HashIndexRebase(store, latest, partition).rebase(ofPartition).orElseGet(() -> ifMisplaced.apply(ofPartition))));
        return rebased;
    }

    private static KeyConflicts keys(FileStore store, List<CommitMessage> messages)
    {
        Multimap<BucketId, DataFile> files = ArrayListMultimap.create();
        messages.forEach(message -> files.putAll(message.bucket(), HashIndexRebase.keyFiles(message)));
        return new KeyConflicts(store, files);
    }

    private static long oldestBase(List<CommitMessage> messages)
    {
        return messages.stream().mapToLong(CommitMessage::baseSnapshotId).min().orElse(0);
    }

    private List<CommitMessage> inNewStore(Function<FileStore, List<CommitMessage>> work)
    {
        try (FileStore store = new FileStore(table, schema, clock, MemoryBudget.NODE.open(table.name()))) {
            return store.handOver(work.apply(store));
        }
    }
}
