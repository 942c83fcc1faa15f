package dev.tidemark.trino.system;

import dev.tidemark.format.memory.MemoryBudget;
import dev.tidemark.reader.PageChain;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.history.KeyVersions;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.read.Filters;
import dev.tidemark.trino.read.PaimonPageSource;
import dev.tidemark.trino.read.Projection;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.predicate.TupleDomain;

import java.util.List;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Objects.requireNonNull;

/**
 * {@code $versions}: each state of each key, with the time for which it held.
 */
final class VersionsTable
        implements SystemContent
{
    private final SplitReader reader;
    private final TableState state;
    private final KeyVersions versions;
    private final List<PaimonColumnHandle> columns;

    VersionsTable(SplitReader reader, TableState state)
    {
        this.reader = requireNonNull(reader, "reader is null");
        this.state = requireNonNull(state, "state is null");
        this.versions = new KeyVersions(state);
        this.columns = versions.columns().stream().map(PaimonColumnHandle::of).collect(toImmutableList());
    }

    @Override
    public List<ColumnMetadata> columns()
    {
        return columns.stream().map(column -> new ColumnMetadata(column.name(), column.type())).collect(toImmutableList());
    }

    @Override
    public ConnectorPageSource read(TupleDomain<Integer> constraint)
    {
        TupleDomain<Integer> filter = Filters.toStored(state.schema(), constraint.transformKeys(columns::get));
        // Trino gives a system table no memory context, and does not ask its page source
        AggregatedMemoryContext memory = MemoryBudget.NODE.open(state.table().name());
        PageChain pages = new PageChain(state, versions.plan(filter).iterator(), task -> versions.read(reader, task, filter, memory));
        return new PaimonPageSource(pages, Projection.from(state, versions.columns(), columns), memory);
    }
}
