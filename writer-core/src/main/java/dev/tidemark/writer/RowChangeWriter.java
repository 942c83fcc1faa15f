package dev.tidemark.writer;

import com.google.common.collect.Maps;
import dev.tidemark.Api;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Bytes;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.memory.FlatSizes.Span;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.writer.buffer.Lane;
import dev.tidemark.writer.buffer.RecordRules;
import dev.tidemark.writer.buffer.RowLimits;
import dev.tidemark.writer.buffer.WriteBatch;
import dev.tidemark.writer.buffer.WrittenBucket;
import dev.tidemark.writer.change.RowChangePlanner;
import dev.tidemark.writer.change.RowPositions;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.FileChanges;
import dev.tidemark.writer.commit.RowChanges;
import dev.tidemark.writer.commit.TableFiles;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.route.CharKeys;
import dev.tidemark.writer.route.Router;
import io.airlift.slice.Slice;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import org.roaringbitmap.RoaringBitmap;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.lang.Math.toIntExact;

/**
 * Writes one DELETE, UPDATE or MERGE with SQL's meaning, whatever the table's merge engine. Calls may come in any order:
 * deletes take effect first, then replacements, then inserts. The commit fails with a conflict if a row that is changed
 * here has changed since the snapshot that was read. For use by one thread.
 * <p>
 * Pages have all columns of the schema, in its order and of their stored types.
 */
@Api
public final class RowChangeWriter
        implements AutoCloseable
{
    // At up to two bytes each, this many deleted positions may be held before they are counted
    private static final int MEASURE_POSITIONS = 1 << 20;

    private final FileStore store;
    private final WriteOptions options;
    private final RecordRules rules;
    private final RowLimits limits;
    private final LocalMemoryContext positionsMemory;
    private final TableFiles base;
    private final CharKeys charKeys;
    private final Router router;
    private final WriteBatch batch;

    // In a table without a key: by partition, then by path
    private final Map<BinaryRow, Map<Slice, RoaringBitmap>> deletedPositions = new HashMap<>();
    private long unmeasuredPositions;

    /**
     * @param snapshot the one that the statement read
     */
    public RowChangeWriter(Table table, TableSchema schema, Optional<Snapshot> snapshot, WriteOptions options, AggregatedMemoryContext memory)
    {
        this.store = WriterSetup.open(table, schema, options, memory);
        this.options = options;
        this.rules = new RecordRules(table.name(), schema, options.fillsDefaults());
        this.limits = new RowLimits(table.name(), schema.fields());
        this.positionsMemory = store.memory().newLocalMemoryContext(RowChangeWriter.class.getSimpleName());
        this.base = new TableFiles(table, schema, snapshot);
        this.charKeys = new CharKeys(store, () -> base);
        this.router = new Router(store);
        this.batch = new WriteBatch(store, base, router, options.bufferBytes(schema), true);
    }

    /**
     * Deletes from a table with a key.
     *
     * @param rows exactly as they were read
     */
    public void delete(Page rows)
    {
        checkState(store.schema().hasPrimaryKey(), "Rows of a table without a key are deleted by position");
        limits.split(rows).forEach(span -> batch.add(Lane.DELETE, charKeys.restore(span.of(rows)), WriteBatch.kinds(RowKind.DELETE, span.length())));
    }

    /**
     * Deletes from a table without a key. Only the partition columns of the rows are looked at.
     *
     * @param paths the {@code varchar} path of each row's file
     * @param positions the {@code bigint} position of each row in its file
     */
    public void delete(Page rows, Block paths, Block positions)
    {
        checkState(!store.schema().hasPrimaryKey(), "Rows of a table with a key are deleted by key");
        router.byPartition(rows).forEach((partition, members) -> {
            Map<Slice, RoaringBitmap> files = deletedPositions.computeIfAbsent(partition, _ -> new HashMap<>());
            for (int index = 0; index < members.size(); index++) {
                Slice path = VARCHAR.getSlice(paths, members.getInt(index));
                files.computeIfAbsent(files.containsKey(path) ? path : path.copy(), _ -> new RoaringBitmap())
                        .add(toIntExact(BIGINT.getLong(positions, members.getInt(index))));
            }
        });
        unmeasuredPositions += rows.getPositionCount();
        if (unmeasuredPositions >= MEASURE_POSITIONS) {
            unmeasuredPositions = 0;
            positionsMemory.setBytes(
                    deletedPositions.values().stream().flatMap(files -> files.values().stream()).mapToLong(RoaringBitmap::getLongSizeInBytes).sum());
        }
    }

    /**
     * Adds the rows that an update leaves. Each becomes the whole state of its key. The statement is refused if that key is
     * another row's, unless that row is deleted here too.
     */
    public void replace(Page rows)
    {
        Lane lane = store.schema().hasPrimaryKey() ? Lane.REPLACE : Lane.UPSERT;
        limits.split(rows).forEach(span -> batch.add(lane, charKeys.respell(rules.values(span.of(rows))), WriteBatch.kinds(RowKind.INSERT, span.length())));
    }

    /**
     * Adds rows as an INSERT does.
     */
    public void insert(Page rows)
    {
        for (Span span : limits.split(rows)) {
            RecordRules.Records records = rules.apply(span.of(rows), WriteBatch.kinds(RowKind.INSERT, span.length()));
            batch.add(Lane.UPSERT, charKeys.respell(records.rows()), records.kinds());
        }
    }

    /**
     * Ends the statement. The files then belong to the messages, which must be committed or aborted.
     */
    public List<CommitMessage> prepare()
    {
        Map<BucketId, WrittenBucket> written = new LinkedHashMap<>(Maps.uniqueIndex(batch.finish(), WrittenBucket::bucket));
        Map<BucketId, Map<String, Bytes>> positions = positionsByBucket();
        for (BucketId bucket : positions.keySet()) {
            written.putIfAbsent(bucket, new WrittenBucket(bucket, store.schema().bucketCount(), Map.of(), List.of(), FileChanges.NONE));
        }

        RowChangePlanner planner = new RowChangePlanner(store, options.bufferBytes(store.schema()));
        List<CommitMessage> messages = new ArrayList<>();
        written.forEach((id, bucket) -> {
            Map<String, Bytes> deleted = positions.getOrDefault(id, Map.of());
            RowChanges changes = new RowChanges(
                    bucket.files(Lane.DELETE), bucket.files(Lane.REPLACE), bucket.files(Lane.UPSERT), bucket.changelog(), deleted, 0);
            messages.add(planner.plan(base, id, bucket.totalBuckets(), changes, bucket.hashIndex()));
        });
        // Joining the files of a table without a key would only make other statements conflict
        return store.handOver(store.schema().hasPrimaryKey() ? WriterSetup.withCompactions(store, base, messages, options, CommitRequest.BATCH) : messages);
    }

    /**
     * Deletes whatever has not been prepared.
     */
    @Override
    public void close()
    {
        batch.close();
        router.close();
        store.close();
    }

    private Map<BucketId, Map<String, Bytes>> positionsByBucket()
    {
        base.load(deletedPositions.keySet());
        Map<BucketId, Map<String, Bytes>> byBucket = new HashMap<>();
        deletedPositions.forEach((partition, files) -> {
            Map<String, BucketId> buckets = new HashMap<>();
            base.buckets(partition).values().forEach(entries -> entries.forEach(entry -> buckets.put(entry.file().fileName(), entry.bucketId())));
            files.forEach((path, positions) -> {
                String name = FileNames.nameOf(path.toStringUtf8());
                BucketId bucket = buckets.get(name);
                checkArgument(bucket != null, "File %s is not in the snapshot that was read", name);
                byBucket.computeIfAbsent(bucket, _ -> new HashMap<>()).put(name, RowPositions.serialize(positions));
            });
        });
        return byBucket;
    }
}
