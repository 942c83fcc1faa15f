package dev.tidemark.writer;

import com.google.common.collect.Lists;
import dev.tidemark.Api;
import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.reader.scan.StoredFile;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.FileChanges;
import dev.tidemark.writer.commit.TableFiles;
import dev.tidemark.writer.commit.WriteSupport;
import dev.tidemark.writer.compact.Compactor;
import dev.tidemark.writer.file.BucketState;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.file.RecordLayout;
import dev.tidemark.writer.file.SelectedRows;
import dev.tidemark.writer.option.WriterDuties;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.TrinoException;
import org.roaringbitmap.RoaringBitmap;

import java.time.Clock;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;

/**
 * Rewrites files without changing rows: full compaction, and the move to a new number of buckets. Work is planned in one
 * place as tasks, which can run anywhere, and whose messages are committed together.
 */
@Api
public final class Optimizer
{
    private Optimizer() {}

    /**
     * Jackson can carry it.
     *
     * @param bucket the one to compact; empty to rescale the whole partition
     * @param totalBuckets the number that a rescale writes
     * @param snapshotId the one that it was planned from
     * @param bytes the size of its input
     */
    public record Task(BinaryRow partition, OptionalInt bucket, int totalBuckets, long snapshotId, long bytes) {}

    /**
     * A full compaction for each bucket that would gain from one.
     */
    public static List<Task> compactions(Table table, Predicate<BinaryRow> partitions)
    {
        TableFiles latest = TableFiles.latest(table);
        WriteSupport.check(table, latest.schema());
        Compactor compactor = new Compactor(new FileStore(table, latest.schema(), Clock.systemUTC(), newSimpleAggregatedMemoryContext()), 1);
        int totalBuckets = latest.schema().bucketCount();
        return buckets(latest, partitions).stream()
                .filter(compactor::isFullCompactionUseful)
                .map(state -> new Task(state.id().partition(), OptionalInt.of(state.id().bucket()), totalBuckets, latest.snapshotId(), bytes(state.files())))
                .toList();
    }

    /**
     * A rewrite of each partition whose files were written for another number of buckets than the table now has.
     */
    public static List<Task> rescales(Table table, Predicate<BinaryRow> partitions)
    {
        return rescales(table, partitions, table.schemas().latest().bucketCount());
    }

    /**
     * The same for a number that the {@code bucket} option need not have until just before the commit.
     */
    public static List<Task> rescales(Table table, Predicate<BinaryRow> partitions, int totalBuckets)
    {
        TableFiles latest = TableFiles.latest(table);
        WriteSupport.check(table, latest.schema());
        if (latest.schema().bucketMode() != BucketMode.FIXED) {
            return List.of();
        }
        List<Task> tasks = new ArrayList<>();
        latest.allFiles().stream().collect(Collectors.groupingBy(ManifestEntry::partition)).forEach((partition, entries) -> {
            if (partitions.test(partition) && entries.stream().anyMatch(entry -> entry.totalBuckets() != totalBuckets)) {
                tasks.add(new Task(partition, OptionalInt.empty(), totalBuckets, latest.snapshotId(), bytes(Lists.transform(entries, ManifestEntry::file))));
            }
        });
        return List.copyOf(tasks);
    }

    public static List<CommitMessage> run(Table table, Task task, WriteOptions options, AggregatedMemoryContext memory)
    {
        if (task.bucket().isEmpty()) {
            return rescale(planned(table, task), task.partition(), options, memory);
        }
        // The later the files that it starts from, the less likely it is to lose a race
        return compact(TableFiles.latest(table), Set.of(new BucketId(task.partition(), task.bucket().orElseThrow())), Compactor::fully, options, memory);
    }

    /**
     * The commit of what some tasks have made. A rescale fails if its partitions have changed since it was planned.
     */
    public static CommitRequest request(Table table, List<Task> tasks, List<CommitMessage> messages)
    {
        List<Task> rescales = tasks.stream().filter(task -> task.bucket().isEmpty()).toList();
        if (rescales.isEmpty()) {
            return CommitRequest.of(messages);
        }
        Set<BinaryRow> partitions = rescales.stream().map(Task::partition).collect(toImmutableSet());
        Set<BucketState> read = Set.copyOf(buckets(planned(table, rescales.getFirst()), partitions::contains));
        // After a rollback the id that the tasks name can be that of another snapshot
        Map<BinaryRow, Long> sizes = read.stream().collect(toImmutableMap(state -> state.id().partition(), state -> bytes(state.files()), Long::sum));
        boolean asPlanned = rescales.stream().allMatch(task -> task.bytes() == sizes.getOrDefault(task.partition(), 0L));
        return CommitRequest.of(messages).overwriting(partitions::contains).onlyIf(latest -> {
            if (!asPlanned || !Set.copyOf(buckets(latest, partitions::contains)).equals(read)) {
                String message = "Table %s was written to while it was rescaled. No file was changed; stop its writers and try again";
                throw new TrinoException(TRANSACTION_CONFLICT, message.formatted(table.name()));
            }
        });
    }

    /**
     * The compaction that the table's options ask for, for a writer that leaves it {@link WriteOptions#withoutCompaction() out}
     * of its commits and runs it beside them.
     */
    public static List<CommitMessage> maintain(Table table, Set<BucketId> buckets, WriteOptions options, AggregatedMemoryContext memory)
    {
        TableFiles latest = TableFiles.latest(table);
        WriterDuties duties = new WriterDuties(latest.schema());
        if (!duties.maintainsTable()) {
            return List.of();
        }
        return compact(latest, buckets, duties.logsOnFullCompaction() ? Compactor::fully : Compactor::asNeeded, options, memory);
    }

    static List<CommitMessage> compact(
            TableFiles latest,
            Set<BucketId> buckets,
            BiFunction<Compactor, BucketState, FileChanges> compaction,
            WriteOptions options,
            AggregatedMemoryContext memory)
    {
        try (FileStore store = WriterSetup.open(latest.table(), latest.schema(), options, memory)) {
            Compactor compactor = new Compactor(store, options.bufferBytes(latest.schema()));
            Function<BucketState, FileChanges> how = state -> compaction.apply(compactor, state);
            latest.load(buckets.stream().map(BucketId::partition).toList());
            return store.handOver(buckets.stream().flatMap(bucket -> compactor.message(latest, bucket, how).stream()).toList());
        }
    }

    private static List<CommitMessage> rescale(TableFiles planned, BinaryRow partition, WriteOptions options, AggregatedMemoryContext memory)
    {
        TableSchema schema = planned.schema();
        FileStore store = new FileStore(planned.table(), schema, options.clock(), memory);
        RecordLayout layout = store.layout();
        try (TableWriter writer = new TableWriter(planned.table(), schema, options.overwriting(), memory)) {
            for (int bucket : planned.buckets(partition).keySet()) {
                BucketState state = BucketState.of(planned, new BucketId(partition, bucket));
                List<StoredFile> files = store.open(state, state.files().stream().sorted(Comparator.comparingLong(DataFile::minSequenceNumber)).toList());
                if (schema.hasPrimaryKey()) {
                    store.merge(schema, files, layout.fields(), batch -> writer.copy(layout.rows(layout.results(batch, batch.liveKeys(false)))));
                }
                else {
                    files.forEach(file -> store.scan(SelectedRows.without(file, new RoaringBitmap()), layout.fields(), writer::copy));
                }
            }
            return writer.prepare();
        }
    }

    private static TableFiles planned(Table table, Task task)
    {
        TableSchema schema = table.schemas().latest();
        Options rescaled = schema.options().with(OptionKeys.BUCKET.key(), String.valueOf(task.totalBuckets()));
        return new TableFiles(table, schema.withOptions(rescaled), Optional.of(table.snapshots().get(task.snapshotId())));
    }

    /**
     * Postponed records wait for the Paimon job that gives them their buckets.
     */
    private static List<BucketState> buckets(TableFiles files, Predicate<BinaryRow> partitions)
    {
        List<BucketId> buckets = files.allFiles().stream()
                .filter(entry -> entry.bucket() >= 0 && partitions.test(entry.partition())).map(ManifestEntry::bucketId).distinct().toList();
        files.load(buckets.stream().map(BucketId::partition).toList());
        return buckets.stream().map(bucket -> BucketState.of(files, bucket)).toList();
    }

    private static long bytes(List<DataFile> files)
    {
        return files.stream().mapToLong(DataFile::fileSize).sum();
    }
}
