package dev.tidemark.trino.read;

import com.google.common.collect.Lists;
import com.google.inject.Inject;
import dev.tidemark.reader.ReadOptions;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.trino.catalog.CatalogFactory;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.handle.PaimonTableHandle;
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

import java.util.List;
import java.util.Optional;

import static io.trino.memory.context.AggregatedMemoryContext.newAggregatedMemoryContext;
import static java.util.Objects.requireNonNull;

public final class PaimonPageSourceProvider
        implements ConnectorPageSourceProvider
{
    private final CatalogFactory catalogs;
    private final SplitReader reader;

    @Inject
    public PaimonPageSourceProvider(CatalogFactory catalogs, SplitReader reader)
    {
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
        Projection projection = new Projection(state, Lists.transform(columns, PaimonColumnHandle.class::cast));
        return PaimonPageSource.ofSplits(reader, state, List.of(((PaimonSplit) split).split()), projection, filter, ReadOptions.DEFAULT, newAggregatedMemoryContext(memoryContext));
    }
}
