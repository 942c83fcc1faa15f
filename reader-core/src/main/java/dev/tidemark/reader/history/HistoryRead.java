package dev.tidemark.reader.history;

import com.google.common.math.LongMath;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

import static dev.tidemark.format.Errors.unsupported;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_SNAPSHOT_EXPIRED;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateTimeEncoding.unpackMillisUtc;

/**
 * One query of a table's history. It is planned anew when files vanish under it, as they do all the time in a table that is being written.
 * With an archive the new plan gives the same rows. Without one it starts later, and further from the commits that are about to expire.
 */
final class HistoryRead
{
    private static final int MAX_ATTEMPTS = 20;

    private final boolean followsLatest;
    private final BiFunction<TableState, CoveredSteps, HistoryPlan> planner;
    private TableState state;
    private int attempts;
    private @Nullable HistoryPlan plan;

    /**
     * @param followsLatest whether a later state will do for an end if this one expires
     */
    HistoryRead(TableState state, boolean followsLatest, BiFunction<TableState, CoveredSteps, HistoryPlan> planner)
    {
        this.state = state;
        this.followsLatest = followsLatest;
        this.planner = planner;
    }

    static void checkSupported(TableState state)
    {
        state.otherBranch().ifPresent(other -> {
            throw unsupported("Table %s takes partitions from branch '%s', so its rows have no single history. Use table_diff", state.table(), other.name());
        });
    }

    /**
     * The part of a filter that may be applied before versions are compared. One on any other column would hide the row that ends a version.
     */
    static TupleDomain<Integer> keyFilter(TableSchema schema, TupleDomain<Integer> filter)
    {
        List<Field> key = schema.hasPrimaryKey() ? schema.primaryKeyFields() : schema.partitionFields();
        return filter.filter((id, _) -> key.stream().anyMatch(field -> field.id() == id));
    }

    /**
     * The least and the greatest value that a filter allows in a column of times or of numbers. Null counts as greater than all.
     */
    static Span span(TupleDomain<Integer> filter, Field column)
    {
        Type type = column.type().storedType();
        Domain domain = filter.isNone() ? Domain.all(type) : filter.getDomain(column.id(), type);
        if (domain.getValues().isNone()) {
            return new Span(Long.MAX_VALUE, Long.MAX_VALUE);
        }
        Range span = domain.getValues().getRanges().getSpan();
        Function<Object, Long> number = value -> type.equals(BIGINT) ? (long) value : unpackMillisUtc((long) value);
        long least = span.getLowValue().map(number).map(value -> span.isLowInclusive() ? value : LongMath.saturatedAdd(value, 1)).orElse(Long.MIN_VALUE);
        long greatest = span.getHighValue().filter(_ -> !domain.isNullAllowed()).map(number)
                .map(value -> span.isHighInclusive() ? value : LongMath.saturatedSubtract(value, 1))
                .orElse(Long.MAX_VALUE);
        return new Span(least, greatest);
    }

    record Span(long least, long greatest)
    {
        boolean isAll()
        {
            return least == Long.MIN_VALUE && greatest == Long.MAX_VALUE;
        }

        long beforeLeast()
        {
            return LongMath.saturatedSubtract(least, 1);
        }
    }

    synchronized HistoryPlan plan()
    {
        while (plan == null) {
            CoveredSteps steps = null;
            try {
                steps = CoveredSteps.upTo(state, Math.pow(0.7, attempts));
                plan = planner.apply(state, steps);
            }
            catch (TrinoException e) {
                recover(steps, e);
            }
        }
        return plan;
    }

    /**
     * Drops a plan that has failed because it is outdated. Any other failure is thrown.
     */
    synchronized void replan(HistoryPlan failed, TrinoException failure)
    {
        if (plan == null || plan.steps() == failed.steps()) {
            recover(failed.steps(), failure);
            plan = null;
        }
    }

    private void recover(@Nullable CoveredSteps steps, TrinoException failure)
    {
        boolean vanished = Storage.isMissingFile(failure) || failure.getErrorCode().equals(PAIMON_SNAPSHOT_EXPIRED.toErrorCode());
        if (!vanished || ++attempts > MAX_ATTEMPTS || (steps != null && !steps.isOutdated())) {
            throw state.explain(failure);
        }
        if (followsLatest && (steps == null || steps.archive().isEmpty())) {
            TableState latest = TableState.resolve(state.table(), Version.LATEST);
            state = latest.schema().equals(state.schema()) ? latest : state;
        }
    }
}
