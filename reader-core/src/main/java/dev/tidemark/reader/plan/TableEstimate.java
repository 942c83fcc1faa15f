package dev.tidemark.reader.plan;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.Api;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.TableState;
import io.trino.spi.predicate.TupleDomain;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * Figures for a query planner. All are estimates: never answer a query from them.
 *
 * @param bytes the size of the files to read
 * @param columns by field id
 */
@Api
public record TableEstimate(double rows, long bytes, Map<Integer, Column> columns)
{
    public TableEstimate
    {
        columns = ImmutableMap.copyOf(columns);
    }

    /**
     * @param filter prunes files, and is not applied within them
     * @param columns those to estimate; each costs a pass over the files' statistics
     */
    public static TableEstimate of(TableState state, TupleDomain<Integer> filter, PlanOptions options, List<Field> columns)
    {
        return Estimator.of(state, filter, options.readOptimized()).estimate(columns, false);
    }

    /**
     * @param min a native value of the stored type; like {@code max}, absent unless every file has one
     */
    public record Column(
            OptionalDouble nullFraction,
            OptionalDouble distinctValues,
            OptionalDouble averageLength,
            Optional<Object> min,
            Optional<Object> max) {}
}
