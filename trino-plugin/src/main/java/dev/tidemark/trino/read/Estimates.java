package dev.tidemark.trino.read;

import dev.tidemark.Internal;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.reader.plan.TableEstimate;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.config.PaimonSessionProperties;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.statistics.ColumnStatistics;
import io.trino.spi.statistics.DoubleRange;
import io.trino.spi.statistics.Estimate;
import io.trino.spi.statistics.StatsUtil;
import io.trino.spi.statistics.TableStatistics;
import io.trino.spi.type.FixedWidthType;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Gives the optimizer the estimates that manifests and {@code ANALYZE} allow.
 */
@Internal
public final class Estimates
{
    private final Map<PaimonTableHandle, TableStatistics> known = new ConcurrentHashMap<>();

    public TableStatistics of(ConnectorSession session, Tables tables, PaimonTableHandle handle)
    {
        if (!(handle.scan() instanceof Scan.Rows rows) || !PaimonSessionProperties.isStatisticsEnabled(session)) {
            return TableStatistics.empty();
        }
        // Trino applies the other filters to the estimate itself
        PaimonTableHandle partitions = new PaimonTableHandle(handle.name(), handle.table(), rows, handle.partitionFilter(), TupleDomain.all());
        return known.computeIfAbsent(
                partitions, _ -> estimate(tables.state(handle.table()), Filters.toStored(handle.schema(), handle.partitionFilter()), rows));
    }

    private static TableStatistics estimate(TableState state, TupleDomain<Integer> filter, Scan.Rows rows)
    {
        List<Field> fields = ReadSupport.readableColumns(state.schema());
        TableEstimate estimate = TableEstimate.of(state, filter, new PlanOptions(PlanOptions.DEFAULT.splitBytes(), rows.readOptimized()), fields);
        TableStatistics.Builder statistics = TableStatistics.builder().setRowCount(Estimate.of(estimate.rows()));
        for (Field field : fields) {
            TableEstimate.Column column = estimate.columns().get(field.id());
            if (column != null) {
                statistics.setColumnStatistics(PaimonColumnHandle.of(field), column(field.type().storedType(), column, estimate.rows()));
            }
        }
        return statistics.build();
    }

    private static ColumnStatistics column(Type type, TableEstimate.Column column, double rows)
    {
        ColumnStatistics.Builder statistics = ColumnStatistics.builder();
        column.nullFraction().ifPresent(fraction -> statistics.setNullsFraction(Estimate.of(fraction)));
        column.distinctValues().ifPresent(count -> statistics.setDistinctValuesCount(Estimate.of(count)));
        if (!(type instanceof FixedWidthType)) {
            column.averageLength().ifPresent(length -> statistics.setDataSize(Estimate.of(length * rows * (1 - column.nullFraction().orElse(0)))));
        }
        double min = number(type, column.min());
        double max = number(type, column.max());
        if (min <= max) {
            statistics.setRange(new DoubleRange(min, max));
        }
        return statistics.build();
    }

    private static double number(Type type, Optional<Object> value)
    {
        return value.map(bound -> StatsUtil.toStatsRepresentation(type, bound).orElse(Double.NaN)).orElse(Double.NaN);
    }
}
