package dev.tidemark.reader.history;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.PageChain;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.TableState;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.TupleDomain;

import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Set;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_VERSION_NOT_FOUND;

/**
 * Each change that readers of a table saw, from its last gap or replacement up to a pinned state, with the commit that made it. An update
 * is two rows, as in {@link TableDiff}. In no particular order.
 */
@Internal
public final class TableChanges
{
    public static final Field COMMIT_TIME = new Field(-15, "_commit_time", DataType.of(TypeKind.TIMESTAMP_LTZ, 3));
    public static final Field CHANGED_COLUMNS = new Field(-16, "_changed_columns", new DataType.ArrayOf(DataType.STRING, true));
    public static final Field COMMITTED_BY = new Field(-17, "_committed_by", DataType.STRING);
    public static final Field QUERY_ID = new Field(-18, "_query_id", DataType.STRING);

    static final List<Field> TRAILING_COLUMNS = List.of(KeyVersions.SNAPSHOT_ID, COMMIT_TIME, CHANGED_COLUMNS, COMMITTED_BY, QUERY_ID);

    private final TableState last;
    private final boolean followsLatest;

    /**
     * @param last where the history ends; its schema gives the columns
     * @param followsLatest whether the state is simply the latest, so that a later one will do if it expires
     */
    public TableChanges(TableState last, boolean followsLatest)
    {
        HistoryRead.checkSupported(last);
        this.last = last;
        this.followsLatest = followsLatest;
    }

    /**
     * {@link TableDiff#CHANGE}, the columns of the table whose types are supported, {@link KeyVersions#SNAPSHOT_ID}, and the fields of this class.
     */
    public List<Field> columns()
    {
        return ImmutableList.<Field>builder().add(TableDiff.CHANGE).addAll(ReadSupport.readableColumns(last.schema())).addAll(TRAILING_COLUMNS).build();
    }

    /**
     * Pages of {@link #columns()}. Refuses a filter on the time that only changes from before the known history could pass.
     *
     * @param filter by field id. Only its part on the key, the partition, the time and the snapshot id is used, and the caller must apply all of it again.
     */
    public PageChain read(TupleDomain<Integer> filter, AggregatedMemoryContext memory)
    {
        return pages(new HistoryRead(last, followsLatest, (state, steps) -> plan(state, steps, filter)), filter, true, memory);
    }

    /**
     * The changes after a step of the archive, up to the archived state that this history ends with. The pages have {@link TableDiff#CHANGE},
     * the table's columns and the number of the step.
     *
     * @param base no gap or replacement follows it
     */
    public PageChain readAfterStep(long base, AggregatedMemoryContext memory)
    {
        HistoryRead read = new HistoryRead(last, false, (state, steps) -> {
            if (steps.archive().isEmpty() || base < steps.first() - (steps.startsAtOrigin() ? 1 : 0)) {
                throw passedBy(state.table());
            }
            return HistoryPlan.of(state, steps, base, steps.last(), TupleDomain.all(), true);
        });
        return pages(read, TupleDomain.all(), false, memory);
    }

    public static TrinoException passedBy(Table table)
    {
        return error(PAIMON_VERSION_NOT_FOUND, "The history of table %s no longer has the changes that come next: "
                + "their retention has passed, or it was dropped. Start again from the table's full state", table);
    }

    private PageChain pages(HistoryRead read, TupleDomain<Integer> filter, boolean described, AggregatedMemoryContext memory)
    {
        TupleDomain<Integer> keys = HistoryRead.keyFilter(last.schema(), filter);
        KeyScopes scopes = new KeyScopes(last.table(), last.schema(), () -> true);
        Set<BucketId> buckets = last.snapshot().isEmpty() ? Set.of() : read.plan().buckets();
        return new PageChain(last, buckets.stream().map(scopes::widestScope).distinct().iterator(), scope -> last.schema().hasPrimaryKey()
                ? new KeyHistoryPages(last, read, scope::holds, keys, new ChangeRows(last.schema(), described), memory)
                : new AppendChangePages(last, read, scope::holds, new ChangeRows(last.schema(), described), memory));
    }

    private static HistoryPlan plan(TableState state, CoveredSteps steps, TupleDomain<Integer> filter)
    {
        HistoryRead.Span times = HistoryRead.span(filter, COMMIT_TIME);
        HistoryRead.Span ids = HistoryRead.span(filter, KeyVersions.SNAPSHOT_ID);
        steps.checkCovers(times.greatest());
        // The rows of the first step are changes only if the table is known to have been empty before it
        long base = Math.max(steps.lastAt(times.beforeLeast()), steps.startsAtOrigin() ? steps.first() - 1 : steps.first());
        long end = steps.lastAt(times.greatest());
        if (!ids.isAll()) {
            LongSummaryStatistics found = steps.stepsOfSnapshots(ids.least(), ids.greatest());
            if (found.getCount() == 0) {
                steps.checkCoversSnapshots(ids.greatest());
            }
            base = Math.max(base, found.getMin() - 1);
            end = Math.min(end, found.getMax());
        }
        return HistoryPlan.of(state, steps, base, Math.max(end, 0), HistoryRead.keyFilter(state.schema(), filter), true);
    }
}
