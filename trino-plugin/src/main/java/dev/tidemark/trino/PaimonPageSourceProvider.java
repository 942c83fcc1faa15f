package dev.tidemark.trino;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.inject.Inject;
import dev.tidemark.Internal;
import dev.tidemark.catalogs.CatalogFactory;
import dev.tidemark.format.memory.MemoryBudget;
import dev.tidemark.reader.PageChain;
import dev.tidemark.reader.ReadOptions;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.history.KeyScope;
import dev.tidemark.reader.history.TableDiff;
import dev.tidemark.reader.plan.Split;
import dev.tidemark.trino.BoundedPools.ForRewrites;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import dev.tidemark.trino.procedure.ArchiveSplit;
import dev.tidemark.trino.procedure.Archiving;
import dev.tidemark.trino.procedure.RewriteSource;
import dev.tidemark.trino.procedure.RewriteSplit;
import dev.tidemark.trino.read.Filters;
import dev.tidemark.trino.read.KeyScopeSplit;
import dev.tidemark.trino.read.PaimonPageSource;
import dev.tidemark.trino.read.PaimonSplit;
import dev.tidemark.trino.read.Projection;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorPageSourceProvider;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorTableCredentials;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.DynamicFilter;
import io.trino.spi.connector.EmptyPageSource;
import io.trino.spi.connector.MemoryContext;
import io.trino.spi.predicate.TupleDomain;

import java.time.Clock;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;

import static java.util.Objects.requireNonNull;

@Internal
public final class PaimonPageSourceProvider
        implements ConnectorPageSourceProvider
{
    private final CatalogFactory catalogs;
    private final SplitReader reader;
    private final ExecutorService executor;

    @Inject
    public PaimonPageSourceProvider(CatalogFactory catalogs, SplitReader reader, @ForRewrites ExecutorService executor)
    {
        this.executor = requireNonNull(executor, "executor is null");
        this.catalogs = requireNonNull(catalogs, "catalogs is null");
        this.reader = requireNonNull(reader, "reader is null");
    }

    @Override
    public ConnectorPageSource createPageSource(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorSplit split,
            ConnectorTableHandle table,
            Optional<ConnectorTableCredentials> tableCredentials,
            List<ColumnHandle> columns,
            DynamicFilter dynamicFilter,
            MemoryContext memoryContext)
    {
        PaimonTableHandle handle = (PaimonTableHandle) table;
        TableState state = handle.table().open(catalogs.create(session.getIdentity()));
        // A dynamic filter only ever narrows, so this is within the filter that the split was planned with
        TupleDomain<Integer> filter = Filters.toStored(handle.schema(), handle.allFilters().intersect(Filters.cast(dynamicFilter.getCurrentPredicate())));
        if (filter.isNone()) {
            return new EmptyPageSource();
        }
        List<PaimonColumnHandle> wanted = Lists.transform(columns, PaimonColumnHandle.class::cast);
        AggregatedMemoryContext memory = MemoryBudget.NODE.open(state.table().name(), memoryContext);
        if (split instanceof RewriteSplit rewrite) {
            return new RewriteSource(() -> rewrite.run(state.table(), memory), memory, executor);
        }
        if (split instanceof ArchiveSplit archive) {
            return new RewriteSource(() -> new Archiving(state.table(), Clock.systemUTC()).run(archive, memory), memory, executor);
        }
        if (handle.scan() instanceof Scan.Difference(TableDiff diff, boolean onlyNewRows)) {
            TupleDomain<Integer> keys = Filters.onKey(handle.schema(), filter);
            Iterator<KeyScope> scopes = Iterators.singletonIterator(((KeyScopeSplit) split).scope());
            PageChain pages = new PageChain(state, scopes, scope -> diff.read(state.table(), reader, scope, keys, onlyNewRows, memory));
            return new PaimonPageSource(pages, Projection.from(state, diff.columns(), wanted), memory);
        }
        Projection projection = Projection.of(state, wanted);
        Iterator<Split> splits = Iterators.singletonIterator(((PaimonSplit) split).split());
        return new PaimonPageSource(PageChain.ofSplits(reader, state, splits, projection.fields(), filter, ReadOptions.DEFAULT, memory), projection, memory);
    }
}
