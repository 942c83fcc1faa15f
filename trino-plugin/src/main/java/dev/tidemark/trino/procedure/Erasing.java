package dev.tidemark.trino.procedure;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import dev.tidemark.trino.handle.TableReference;
import dev.tidemark.trino.read.Filters;
import dev.tidemark.trino.read.PaimonSplitSource.Planned;
import dev.tidemark.trino.write.StatementAttempts;
import dev.tidemark.writer.erase.Eraser;
import io.trino.plugin.base.filter.UtcConstraintExtractor;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.Constraint;
import io.trino.spi.connector.ConstraintApplicationResult;
import io.trino.spi.expression.Constant;
import io.trino.spi.metrics.Metrics;
import io.trino.spi.predicate.TupleDomain;

import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

import static java.util.Objects.requireNonNull;

/**
 * The steps of {@code erase}, for the statements of one transaction. It has no splits: the coordinator does all the work, from the filter alone.
 * <p>
 * Trino runs a procedure only if the connector has taken over its whole {@code WHERE} clause. So the scan of such a statement, and of no other,
 * takes over every domain. Trino keeps what is not a domain, and then the statement is refused.
 */
@Internal
public final class Erasing
{
    private final Map<String, TableReference> tablesByQuery = new ConcurrentHashMap<>();

    void prepare(ConnectorSession session, Table table, PaimonTableHandle handle)
    {
        Eraser.checkErasable(table, handle.schema());
        tablesByQuery.put(session.getQueryId(), handle.table());
    }

    public boolean isTarget(ConnectorSession session, PaimonTableHandle table)
    {
        return table.table().equals(tablesByQuery.get(session.getQueryId())) && (table.scan() instanceof Scan.Rows || table.scan() instanceof Scan.Erasing);
    }

    public static Optional<ConstraintApplicationResult<ConnectorTableHandle>> applyFilter(PaimonTableHandle table, Constraint constraint)
    {
        UtcConstraintExtractor.ExtractionResult extracted = UtcConstraintExtractor.extractTupleDomain(constraint);
        TupleDomain<PaimonColumnHandle> domains = Filters.cast(extracted.tupleDomain());
        TupleDomain<PaimonColumnHandle> remaining = domains.filter((column, _) -> !Filters.isPushable(table.schema(), column));
        PaimonTableHandle pushed = table.withScan(new Scan.Erasing(remaining.isAll() && extracted.remainingExpression().equals(Constant.TRUE)))
                .withFilters(table.partitionFilter(), table.filter().intersect(domains.filter((column, _) -> Filters.isPushable(table.schema(), column))));
        if (pushed.equals(table)) {
            return Optional.empty();
        }
        TupleDomain<ColumnHandle> unenforced = remaining.transformKeys(ColumnHandle.class::cast);
        return Optional.of(new ConstraintApplicationResult<>(pushed, unenforced, extracted.remainingExpression(), false));
    }

    static PaimonTableHandle begin(Table table, PaimonTableHandle source)
    {
        if (source.scan() instanceof Scan.Erasing(boolean hasWholeFilter) && !hasWholeFilter) {
            throw Eraser.inexactFilter(table, source.schema());
        }
        Eraser.checkFilter(table, source.schema(), keys(source));
        return source.withScan(new Scan.Erasing(true));
    }

    public static Planned splits(PaimonTableHandle source)
    {
        return new Planned(List.<ConnectorSplit>of().iterator(), () -> Metrics.EMPTY, List.of(source));
    }

    /**
     * @param splits the note of {@link #splits}
     */
    static Map<String, Long> finish(Table table, Clock clock, StatementAttempts statement, Duration orphanAge, List<Object> splits)
    {
        PaimonTableHandle source = (PaimonTableHandle) requireNonNull(Iterables.getOnlyElement(splits));
        Eraser.Result result = statement.attempt(() -> new Eraser(table, clock, statement.author(), orphanAge).erase(source.schema(), keys(source)));
        return ImmutableMap.of(
                "erased_keys_count", result.keyCount(),
                "rewritten_files_count", result.rewrittenFiles(),
                "unread_files_count", result.unreadFiles());
    }

    private static TupleDomain<Integer> keys(PaimonTableHandle source)
    {
        return source.allFilters().transformKeys(PaimonColumnHandle::fieldId);
    }
}
