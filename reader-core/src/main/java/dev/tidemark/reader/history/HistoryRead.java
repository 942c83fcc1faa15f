package dev.tidemark.reader.history;

import com.google.common.math.LongMath;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.TableState;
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
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateTimeEncoding.unpackMillisUtc;

/**
 * One query of a table's history, with the plan that its readers share.
 */
final class HistoryRead
{
    private final Replanning replanning;
    private final BiFunction<TableState, CoveredSteps, HistoryPlan> planner;
    private @Nullable HistoryPlan plan;

    /**
     * @param followsLatest whether a later state will do for an end if this one expires
     */
    HistoryRead(TableState state, boolean followsLatest, BiFunction<TableState, CoveredSteps, HistoryPlan> planner)
    {
        this.replanning = new Replanning(state, followsLatest, CoveredSteps.Reach.LAST_GAP);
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
        Span values = Span.of(domain.getValues().getRanges().getSpan());
        return domain.isNullAllowed() ? new Span(values.least(), Long.MAX_VALUE) : values;
    }

    record Span(long least, long greatest)
    {
        static Span of(Range range)
        {
            Function<Object, Long> number = value -> range.getType().equals(BIGINT) ? (long) value : unpackMillisUtc((long) value);
            return new Span(
                    range.getLowValue().map(number).map(low -> range.isLowInclusive() ? low : LongMath.saturatedAdd(low, 1)).orElse(Long.MIN_VALUE),
                    range.getHighValue().map(number).map(high -> range.isHighInclusive() ? high : LongMath.saturatedSubtract(high, 1)).orElse(Long.MAX_VALUE));
        }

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
        if (plan == null) {
            plan = replanning.plan(true, planner);
        }
        return plan;
    }

    /**
     * Drops a plan that has failed because it is outdated. Any other failure is thrown.
     */
    synchronized void replan(HistoryPlan failed, TrinoException failure)
    {
        if (plan == null || plan.steps() == failed.steps()) {
            replanning.recover(failed.steps(), failure);
            plan = null;
        }
    }
}
