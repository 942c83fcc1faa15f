package dev.tidemark.reader.history;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Api;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.lineage.Lineage;
import dev.tidemark.reader.lineage.PastCommits;
import dev.tidemark.reader.plan.Split;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.TupleDomain;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static dev.tidemark.format.Errors.unsupported;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

/**
 * One row for each state that a key has had in the snapshots that are kept, up to a pinned one. A row is what
 * {@link Version.AtInstant} gives from its {@link #VALID_FROM} up to, but not at, its {@link #VALID_TO}.
 */
@Api
public final class KeyVersions
{
    /**
     * The snapshot that first showed the row, or the earliest one kept if that has expired.
     */
    public static final Field SNAPSHOT_ID = new Field(-11, "_snapshot_id", DataType.of(TypeKind.BIGINT));
    public static final Field VALID_FROM = new Field(-12, "_valid_from", DataType.of(TypeKind.TIMESTAMP_LTZ, 3));
    /**
     * Null for a row that is still current.
     */
    public static final Field VALID_TO = new Field(-13, "_valid_to", DataType.of(TypeKind.TIMESTAMP_LTZ, 3));

    static final List<Field> LEADING_COLUMNS = List.of(SNAPSHOT_ID, VALID_FROM, VALID_TO);

    private final TableState last;

    /**
     * @param last where the history ends; its schema gives the columns
     */
    public KeyVersions(TableState last)
    {
        if (!last.schema().hasPrimaryKey()) {
            throw unsupported("Table %s has no primary key, so its rows have no versions. Use table_diff", last.table());
        }
        if (last.otherBranch().isPresent()) {
            throw new TrinoException(NOT_SUPPORTED, "Table %s takes partitions from branch '%s', so its rows have no single history. Use table_diff"
                    .formatted(last.table(), last.otherBranch().get().name()));
        }
        this.last = last;
    }

    /**
     * {@link #SNAPSHOT_ID}, {@link #VALID_FROM} and {@link #VALID_TO}, then the columns of the table whose types are supported.
     */
    public List<Field> columns()
    {
        return Stream.concat(LEADING_COLUMNS.stream(), ReadSupport.readableColumns(last.schema()).stream()).toList();
    }

    /**
     * @param filter by field id. Only its part on primary key columns is used, and the caller must apply all of it again.
     */
    public List<Task> plan(TupleDomain<Integer> filter)
    {
        if (last.snapshot().isEmpty()) {
            return List.of();
        }
        Lineage lineage = new Lineage(last.table());
        List<Snapshot> snapshots = keptSnapshots(lineage, last.snapshot().get());
        if (snapshots.isEmpty()) {
            return List.of();
        }
        KeyScopes scopes = new KeyScopes(
                last.table(), last.schema(), () -> snapshots.stream().skip(1).anyMatch(snapshot -> snapshot.commitKind() == CommitKind.OVERWRITE));
        Map<KeyScope, ScopeHistory> histories = new LinkedHashMap<>();
        for (Step step : steps(lineage, snapshots)) {
            TableState state = state(step, snapshots.get((int) (step.snapshotId() - snapshots.getFirst().id())));
            Map<KeyScope, List<Split>> splits = scopes.group(StateRows.plan(state, keyFilter(filter)));
            splits.keySet().forEach(scope -> histories.computeIfAbsent(scope, _ -> new ScopeHistory()));
            histories.forEach((scope, history) -> history.add(step, splits.getOrDefault(scope, List.of())));
        }
        return histories.entrySet().stream()
                .flatMap(entry -> scopes.divide(entry.getKey(), entry.getValue().largest).stream().map(scope -> new Task(scope, entry.getValue().steps)))
                .collect(toImmutableList());
    }

    /**
     * Pages of {@link #columns()}.
     */
    public PageStream read(SplitReader reader, Task task, TupleDomain<Integer> filter, AggregatedMemoryContext memory)
    {
        TupleDomain<Integer> scoped = keyFilter(filter).intersect(task.scope().filter(last.schema()));
        RowShape shape = new RowShape(last.schema());
        Function<Step, StateRows> opener = step -> {
            Snapshot snapshot = PastCommits.of(last.table()).findReadable(step.snapshotId())
                    .filter(found -> found.timeMillis() == step.commitMillis())
                    .orElseThrow(() -> TableState.expired(last.table(), step.snapshotId(), null));
            TableState state = state(step, snapshot);
            List<Split> splits = StateRows.plan(state, scoped).stream().filter(task.scope()::holds).toList();
            return new StateRows(reader, state, splits, shape, task.scope(), scoped, memory);
        };
        return new VersionPages(shape, task.steps(), opener, memory);
    }

    // History starts anew where the table was replaced by another definition
    private List<Snapshot> keptSnapshots(Lineage lineage, Snapshot end)
    {
        Table table = last.table();
        PastCommits commits = PastCommits.of(table);
        List<Snapshot> snapshots = new ArrayList<>();
        Optional<Snapshot> snapshot = commits.findReadable(end.id()).filter(end::isSameCommit);
        while (snapshot.isPresent() && lineage.readsAs(last.schema(), table.schemas().get(snapshot.get().schemaId()), snapshot)) {
            Cancellation.check();
            snapshots.add(snapshot.get());
            snapshot = commits.findReadable(snapshot.get().id() - 1);
        }
        // Paimon's replacement may give the table other keys before its first commit, and then there is no history yet
        if (snapshots.isEmpty() && snapshot.isEmpty()) {
            throw new Timeline(table).noSuchSnapshot(end.id());
        }
        return snapshots.reversed();
    }

    // An ALTER makes no snapshot but can change what a merge gives. No step takes effect later than one after it, whatever the clocks say.
    private List<Step> steps(Lineage lineage, List<Snapshot> snapshots)
    {
        List<Step> steps = new ArrayList<>();
        long until = Long.MAX_VALUE;
        long nextSchemaId = last.schema().id();
        for (Snapshot snapshot : snapshots.reversed()) {
            for (long id = nextSchemaId; id > snapshot.schemaId(); id--) {
                TableSchema schema = last.table().schemas().get(id);
                if (schema.timeMillis() > 0 && schema.timeMillis() < until && lineage.appliesTo(schema, snapshot) && last.schema().describesSameTable(schema)) {
                    until = Math.min(until, Math.max(schema.timeMillis(), snapshot.timeMillis()));
                    steps.add(new Step(snapshot.id(), snapshot.timeMillis(), id, until));
                }
            }
            until = Math.min(until, snapshot.timeMillis());
            steps.add(new Step(snapshot.id(), snapshot.timeMillis(), snapshot.schemaId(), until));
            nextSchemaId = snapshot.schemaId();
        }
        return steps.reversed();
    }

    private TableState state(Step step, Snapshot snapshot)
    {
        return new TableState(last.table(), ReadSupport.checked(last.table(), step.schemaId()), Optional.of(snapshot));
    }

    // A filter on any other column would hide the state that ends a version
    private TupleDomain<Integer> keyFilter(TupleDomain<Integer> filter)
    {
        return filter.filter((id, _) -> last.schema().primaryKeyFields().stream().anyMatch(field -> field.id() == id));
    }

    /**
     * The history of one scope. Jackson can carry it.
     *
     * @param steps the states in which the scope's files or the schema changed, oldest first
     */
    public record Task(KeyScope scope, List<Step> steps)
    {
        public Task
        {
            steps = ImmutableList.copyOf(steps);
        }
    }

    /**
     * @param commitMillis tells the snapshot from a later holder of its id
     */
    public record Step(long snapshotId, long commitMillis, long schemaId, long effectiveMillis) {}

    private static final class ScopeHistory
    {
        private final List<Step> steps = new ArrayList<>();
        private List<Split> latest = List.of();
        private List<Split> largest = List.of();

        void add(Step step, List<Split> splits)
        {
            if (steps.isEmpty() || steps.getLast().schemaId() != step.schemaId() || !splits.equals(latest)) {
                steps.add(step);
                latest = splits;
                largest = KeyScopes.weight(splits) > KeyScopes.weight(largest) ? splits : largest;
            }
        }
    }
}
