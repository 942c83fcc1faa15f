package dev.tidemark.trino.read;

import dev.tidemark.Internal;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.RebuildRules;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.history.AskedInstants;
import dev.tidemark.reader.plan.Estimator;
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

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Gives the optimizer the estimates that manifests, a sample of rows and {@code ANALYZE} allow.
 */
@Internal
public final class Estimates
{
    private final Map<PaimonTableHandle, Estimator> known = new ConcurrentHashMap<>();

    public TableStatistics of(ConnectorSession session, Tables tables, PaimonTableHandle handle)
    {
        if (!PaimonSessionProperties.isStatisticsEnabled(session)) {
            return TableStatistics.empty();
        }
        return switch (handle.scan()) {
            case Scan.Rows rows -> ofRows(tables, handle, rows, isWorthSampling(session, handle));
            case Scan.Versions _ -> ofVersions(tables, handle);
            case Scan.AtBoundaries trend -> ofTrend(session, tables, handle, trend);
            default -> TableStatistics.empty();
        };
    }

    // Only with a size does Trino put the versions on the side of a join that gets the dynamic filter
    private TableStatistics ofVersions(Tables tables, PaimonTableHandle handle)
    {
        TableStatistics last = ofRows(tables, handle, new Scan.Rows(false), false);
        TableState state = tables.state(handle.table());
        long archived = Archive.open(state.table()).stream().flatMap(archive -> archive.allFiles().stream()).mapToLong(file -> file.file().rowCount()).sum();
        long stored = state.snapshot().map(snapshot -> snapshot.totalRecordCount().orElse(0)).orElse(0L);
        return scaled(last, Math.max(last.getRowCount().getValue(), archived + stored)).build();
    }

    private TableStatistics ofTrend(ConnectorSession session, Tables tables, PaimonTableHandle handle, Scan.AtBoundaries trend)
    {
        TableStatistics last = ofRows(tables, handle, new Scan.Rows(false), false);
        long start = RebuildRules.earliestInstant(tables.table(handle.table()), handle.schema()).map(Instant::toEpochMilli).orElse(trend.endMillis());
        double instants = AskedInstants.of(trend.boundaries(session), AsOfFilter.domain(handle), _ -> true).estimate(start, trend.endMillis() + 1);
        ColumnStatistics asOf = ColumnStatistics.builder().setNullsFraction(Estimate.zero()).setDistinctValuesCount(Estimate.of(instants)).build();
        return scaled(last, last.getRowCount().getValue() * instants).setColumnStatistics(handle.columns().getLast(), asOf).build();
    }

    /**
     * More rows of the same kind. The least and greatest values are left out, since those of the past were others.
     */
    private static TableStatistics.Builder scaled(TableStatistics state, double rows)
    {
        double factor = rows / Math.max(1, state.getRowCount().getValue());
        TableStatistics.Builder statistics = TableStatistics.builder().setRowCount(Estimate.of(rows));
        state.getColumnStatistics().forEach((column, own) -> statistics.setColumnStatistics(column, new ColumnStatistics(
                own.getNullsFraction(),
                own.getDistinctValuesCount(),
                own.getDataSize().isUnknown() ? own.getDataSize() : Estimate.of(own.getDataSize().getValue() * factor),
                Optional.empty())));
        return statistics;
    }

    // A sample would cost more than a scan that reads only the ends of buckets
    private static boolean isWorthSampling(ConnectorSession session, PaimonTableHandle handle)
    {
        return PaimonSessionProperties.isSampledStatisticsEnabled(session) && handle.hints().columns().isPresent() && handle.hints().limit().isEmpty();
    }

    private TableStatistics ofRows(Tables tables, PaimonTableHandle handle, Scan.Rows rows, boolean sampled)
    {
        // Trino applies the other filters to the estimate itself
        Estimator estimator = known.computeIfAbsent(
                handle.withScan(rows).withFilters(handle.partitionFilter(), TupleDomain.all()),
                _ -> Estimator.of(tables.state(handle.table()), Filters.toStored(handle.schema(), handle.partitionFilter()), rows.readOptimized()));
        List<Field> fields = ReadSupport.readableColumns(handle.schema()).stream()
                .filter(field -> handle.hints().columns().map(ids -> ids.contains(field.id())).orElse(true))
                .toList();
        TableEstimate estimate = estimator.estimate(fields, sampled);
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
