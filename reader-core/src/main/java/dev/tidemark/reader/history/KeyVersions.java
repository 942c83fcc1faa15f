package dev.tidemark.reader.history;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableList;
import com.google.common.math.LongMath;
import dev.tidemark.Api;
import dev.tidemark.Internal;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.archive.ArchiveSchemas;
import dev.tidemark.reader.archive.Validity;
import dev.tidemark.reader.keys.KeySlots;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.MapType;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static dev.tidemark.format.Errors.unsupported;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static java.util.Objects.requireNonNull;

/**
 * One row for each state that a key has had, from the table's last gap or replacement up to a pinned state: in its archive, its snapshots, and
 * what its tags and changelog can rebuild. A row is what {@link Version.AtInstant} gives from its {@link #VALID_FROM} up to, but not at, its
 * {@link #VALID_TO}.
 */
@Api
public final class KeyVersions
{
    /**
     * The snapshot that first showed the row, or the earliest one known if that is later.
     */
    public static final Field SNAPSHOT_ID = new Field(-11, "_snapshot_id", DataType.of(TypeKind.BIGINT));
    public static final Field VALID_FROM = new Field(-12, "_valid_from", DataType.of(TypeKind.TIMESTAMP_LTZ, 3));
    /**
     * Null for a row that is still current.
     */
    public static final Field VALID_TO = new Field(-13, "_valid_to", DataType.of(TypeKind.TIMESTAMP_LTZ, 3));
    /**
     * Whether the row was already there when the known history starts, so that its true start is not known.
     */
    @Internal
    public static final Field BEGAN_EARLIER = new Field(-14, "_began_earlier", DataType.of(TypeKind.BOOLEAN));

    private static final List<Field> LEADING_COLUMNS = List.of(SNAPSHOT_ID, VALID_FROM, VALID_TO);

    private final TableState last;
    private final boolean followsLatest;
    private final boolean marksStarts;
    private final Supplier<KeyScopes> scopes;
    // That of the last filter, which its tasks share
    private final AtomicReference<Map.Entry<TupleDomain<Integer>, HistoryRead>> planned = new AtomicReference<>();

    /**
     * @param last where the history ends; its schema gives the columns
     */
    public KeyVersions(TableState last)
    {
        this(last, false, false);
    }

    private KeyVersions(TableState last, boolean followsLatest, boolean marksStarts)
    {
        checkSupported(last);
        this.last = last;
        this.followsLatest = followsLatest;
        this.marksStarts = marksStarts;
        this.scopes = Suppliers.memoize(() -> new KeyScopes(last.table(), last.schema(), () -> true));
    }

    /**
     * The same with {@link #BEGAN_EARLIER} as the last column.
     *
     * @param followsLatest whether the state is simply the latest, so that a later one will do if it expires
     */
    @Internal
    public static KeyVersions markingStarts(TableState last, boolean followsLatest)
    {
        return new KeyVersions(last, followsLatest, true);
    }

    /**
     * {@link #SNAPSHOT_ID}, {@link #VALID_FROM} and {@link #VALID_TO}, then the columns of the table whose types are supported.
     */
    public List<Field> columns()
    {
        return Stream.concat(columnsOf(last.schema()).stream(), Stream.of(BEGAN_EARLIER).filter(_ -> marksStarts)).toList();
    }

    @Internal
    public static void checkSupported(TableState state)
    {
        if (!state.schema().hasPrimaryKey()) {
            throw unsupported("Table %s has no primary key, so its rows have no versions. Use $changes or table_diff", state.table());
        }
        HistoryRead.checkSupported(state);
    }

    @Internal
    public static List<Field> columnsOf(TableSchema schema)
    {
        return Stream.concat(LEADING_COLUMNS.stream(), ReadSupport.readableColumns(schema).stream()).toList();
    }

    /**
     * Refuses a filter on the times that only versions from before the known history could pass.
     *
     * @param filter by field id. Only its part on the primary key and the times is used, and the caller must apply all of it again.
     */
    public List<Task> plan(TupleDomain<Integer> filter)
    {
        if (last.snapshot().isEmpty()) {
            return List.of();
        }
        HistoryRead read = newRead(filter);
        planned.set(Map.entry(filter, read));
        HistoryPlan plan = read.plan();
        CoveredSteps steps = plan.steps();
        List<Step> ends = LongStream.of(steps.first(), steps.last()).distinct().mapToObj(steps::step)
                .map(step -> new Step(step.snapshot().id(), step.snapshot().timeMillis(), step.schema().id(), steps.timeOf(step.number())))
                .toList();
        return plan.buckets().stream().map(scopes.get()::widestScope).distinct().map(scope -> new Task(scope, ends)).toList();
    }

    /**
     * Pages of {@link #columns()}.
     */
    public PageStream read(SplitReader reader, Task task, TupleDomain<Integer> filter, AggregatedMemoryContext memory)
    {
        HistoryRead read = requireNonNull(planned.updateAndGet(known ->
                known != null && known.getKey().equals(filter) ? known : Map.entry(filter, newRead(filter)))).getValue();
        return new KeyHistoryPages(last, read, task.scope()::holds, HistoryRead.keyFilter(last.schema(), filter), new Rows(), memory);
    }

    private HistoryRead newRead(TupleDomain<Integer> filter)
    {
        HistoryRead.Span from = HistoryRead.span(filter, VALID_FROM);
        HistoryRead.Span to = HistoryRead.span(filter, VALID_TO);
        return new HistoryRead(last, followsLatest, (state, steps) -> {
            steps.checkCovers(Math.min(from.greatest(), LongMath.saturatedSubtract(to.greatest(), 1)));
            long base = steps.lastAt(from.beforeLeast());
            if (storedStartsAreTrue(steps)) {
                base = Math.max(base, Math.min(steps.lastAt(to.beforeLeast()), steps.lastArchived()));
            }
            return HistoryPlan.of(
                    state, steps, Math.max(base, steps.first()), steps.lastAt(to.greatest()), HistoryRead.keyFilter(state.schema(), filter), false);
        });
    }

    // A version that the archive has can be the sequel of an equal one: in another bucket, in an earlier era, with another value in a dropped column,
    // or with a map that a compaction has put in another order
    private boolean storedStartsAreTrue(CoveredSteps steps)
    {
        return steps.first() <= steps.lastArchived() && scopes.get().keysStayInBuckets() && steps.archive().filter(archive ->
                archive.state().eraOf(steps.lastArchived()) <= steps.first()
                        && ArchiveSchemas.values(archive.log().layoutOf(steps.lastArchived())).stream().allMatch(column -> last.schema().fieldById(column.id())
                        .filter(_ -> steps.step(steps.lastArchived()).schema().id() == last.schema().id())
                        .filter(field -> !holdsMaps(field.type().storedType()))
                        .isPresent())).isPresent();
    }

    private static boolean holdsMaps(Type type)
    {
        return type instanceof MapType || type.getTypeParameters().stream().anyMatch(KeyVersions::holdsMaps);
    }

    /**
     * The history of one scope. Jackson can carry it.
     *
     * @param steps the first and the last state of the history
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

    private final class Rows
            implements KeyHistoryPages.Output
    {
        private final RowOutput output = new RowOutput(LEADING_COLUMNS, ReadSupport.readableColumns(last.schema()), List.of(BEGAN_EARLIER));
        private final int[] channels = KeySlots.sequence(columns().size());

        @Override
        public boolean wantsOnlyChanges()
        {
            return false;
        }

        @Override
        public void add(HistoryPlan plan, long step, VersionSweep.@Nullable Held before, VersionSweep.@Nullable Held after)
        {
            if (before == null || step <= plan.base()) {
                return;
            }
            CoveredSteps steps = plan.steps();
            long from = Math.max(before.from(), steps.first());
            Long to = step == Validity.OPEN ? null : (Long) packDateTimeWithZone(steps.timeOf(step), UTC_KEY);
            output.add(before.page, before.position, steps.snapshotIdOf(from), packDateTimeWithZone(steps.timeOf(from), UTC_KEY), to);
            BOOLEAN.writeBoolean(output.trailing(0), from == steps.first() && !steps.startsAtOrigin());
        }

        @Override
        public boolean isFull()
        {
            return output.isFull();
        }

        @Override
        public SourcePage flush()
        {
            return SourcePage.create(output.flush().getColumns(channels));
        }
    }
}
