package dev.tidemark.trino;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterators;
import com.google.inject.Inject;
import dev.tidemark.Internal;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.history.KeyScope;
import dev.tidemark.reader.plan.LazySplits;
import dev.tidemark.reader.plan.Plan;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.reader.plan.Planner;
import dev.tidemark.reader.plan.Split;
import dev.tidemark.trino.catalog.Transactions;
import dev.tidemark.trino.config.PaimonSessionProperties;
import dev.tidemark.trino.handle.HiddenColumns;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import dev.tidemark.trino.procedure.Archiving;
import dev.tidemark.trino.procedure.RewriteSplit;
import dev.tidemark.trino.read.Filters;
import dev.tidemark.trino.read.KeyScopeSplit;
import dev.tidemark.trino.read.PaimonSplitSource;
import dev.tidemark.trino.read.PaimonSplitSource.Planned;
import dev.tidemark.trino.read.PartitionFilter;
import dev.tidemark.trino.read.PlannedSplits;
import io.trino.plugin.base.metrics.LongCount;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorExpressionEvaluator;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplitManager;
import io.trino.spi.connector.ConnectorSplitSource;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.Constraint;
import io.trino.spi.metrics.Metrics;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;

import java.time.Clock;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.function.Predicate;

import static io.trino.spi.type.IntegerType.INTEGER;
import static java.util.Objects.requireNonNull;

@Internal
public final class PaimonSplitManager
        implements ConnectorSplitManager
{
    private final Transactions transactions;
    private final ConnectorExpressionEvaluator evaluator;
    private final ExecutorService executor;

    @Inject
    public PaimonSplitManager(Transactions transactions, ConnectorExpressionEvaluator evaluator, ExecutorService executor)
    {
        this.transactions = requireNonNull(transactions, "transactions is null");
        this.evaluator = requireNonNull(evaluator, "evaluator is null");
        this.executor = requireNonNull(executor, "executor is null");
    }

    @Override
    public ConnectorSplitSource getSplits(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorTableHandle table,
            Set<ColumnHandle> dynamicFilterColumns,
            Constraint constraint)
    {
        PaimonTableHandle handle = (PaimonTableHandle) table;
        TableState state = transactions.tables(transaction, session).state(handle.table());
        boolean prunable = dynamicFilterColumns.stream().anyMatch(column -> Filters.isPushable(handle.schema(), (PaimonColumnHandle) column));
        PartitionFilter partitions = new PartitionFilter(handle, constraint, session, evaluator);
        return new PaimonSplitSource(
                dynamicFilter -> plan(session, handle, state, partitions, dynamicFilter),
                prunable ? PaimonSessionProperties.dynamicFilteringWaitTimeout(session).toMillis() : 0,
                handle.scan() instanceof Scan.Rewrite || handle.scan() instanceof Scan.Archiving,
                executor);
    }

    private static Planned plan(
            ConnectorSession session,
            PaimonTableHandle handle,
            TableState state,
            PartitionFilter partitions,
            TupleDomain<PaimonColumnHandle> dynamicFilter)
    {
        TupleDomain<Integer> filter = Filters.toStored(handle.schema(), handle.allFilters().intersect(dynamicFilter));
        long splitBytes = PaimonSessionProperties.targetSplitSize(session).toBytes();
        Domain buckets = handle.filter().getDomain(HiddenColumns.BUCKET, INTEGER);
        Predicate<Split> wanted = split -> partitions.test(split.partition()) && buckets.includesNullableValue((long) split.bucket());
        try {
            return switch (handle.scan()) {
                case Scan.Rows rows -> {
                    LazySplits splits = new LazySplits(state, filter, new PlanOptions(splitBytes, rows.readOptimized()));
                    yield PlannedSplits.of(session, splits, splits.fileCount(), wanted);
                }
                case Scan.Changes changes -> {
                    Plan plan = Planner.changes(state.table(), changes.range(), filter, new PlanOptions(splitBytes, false));
                    yield PlannedSplits.of(session, plan.splits().iterator(), plan.filesSkipped() + plan.filesScanned(), wanted);
                }
                case Scan.Rewrite(OptionalInt count) -> new Planned(RewriteSplit.plan(state.table(), partitions, count).iterator(), () -> Metrics.EMPTY);
                case Scan.Archiving _ -> new Archiving(state.table(), Clock.systemUTC()).plan();
                case Scan.Difference difference -> {
                    List<KeyScope> scopes = filter.isNone() ? List.of() : difference.diff().plan(state.table(), Filters.onKey(handle.schema(), filter));
                    Metrics metrics = new Metrics(ImmutableMap.of("keyRangesCompared", new LongCount(scopes.size())));
                    yield new Planned(Iterators.transform(scopes.iterator(), KeyScopeSplit::new), () -> metrics);
                }
            };
        }
        catch (RuntimeException e) {
            throw state.explain(e);
        }
    }
}
