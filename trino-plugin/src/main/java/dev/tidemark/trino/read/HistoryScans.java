package dev.tidemark.trino.read;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterators;
import dev.tidemark.Internal;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.PageChain;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.history.AskedInstants;
import dev.tidemark.reader.history.KeyVersions;
import dev.tidemark.reader.history.Trend;
import dev.tidemark.reader.history.TrendTask;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import dev.tidemark.trino.read.PaimonSplitSource.Planned;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.plugin.base.metrics.LongCount;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.metrics.Metrics;
import io.trino.spi.predicate.TupleDomain;
import org.jspecify.annotations.Nullable;

import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/**
 * Plans and reads the scans of {@code table_versions} and {@code table_trend}. An instance serves one scan, whose splits share its plan.
 */
@Internal
public final class HistoryScans
{
    private @Nullable KeyVersions versions;

    public static Planned plan(PaimonTableHandle table, Scan.Versions scan, TableState state, TupleDomain<PaimonColumnHandle> dynamicFilter)
    {
        TupleDomain<Integer> filter = versionsFilter(table, dynamicFilter);
        List<KeyVersions.Task> tasks = filter.isNone() ? List.of() : KeyVersions.markingStarts(state, scan.followsLatest()).plan(filter);
        Metrics metrics = new Metrics(ImmutableMap.of("bucketsRead", new LongCount(tasks.size())));
        return new Planned(tasks.stream().map(task -> new KeyScopeSplit(task.scope())).iterator(), () -> metrics);
    }

    public static Planned plan(
            PaimonTableHandle table,
            Trend trend,
            AskedInstants asked,
            TupleDomain<PaimonColumnHandle> dynamicFilter,
            PlanOptions options)
    {
        return stage(trend.plan(asked, Filters.toStored(table.fields(), table.allFilters().intersect(dynamicFilter)), options), new AtomicLong());
    }

    public ConnectorPageSource read(
            SplitReader reader,
            PaimonTableHandle table,
            Scan.Versions scan,
            TableState state,
            KeyScopeSplit split,
            List<PaimonColumnHandle> columns,
            TupleDomain<PaimonColumnHandle> dynamicFilter,
            AggregatedMemoryContext memory)
    {
        KeyVersions shared = versions(state, scan);
        TupleDomain<Integer> filter = versionsFilter(table, dynamicFilter);
        Iterator<KeyVersions.Task> tasks = Iterators.singletonIterator(new KeyVersions.Task(split.scope(), List.of()));
        PageChain pages = new PageChain(state, tasks, task -> shared.read(reader, task, filter, memory));
        return new PaimonPageSource(pages, Projection.from(state, shared.columns(), columns), memory);
    }

    public static ConnectorPageSource read(
            SplitReader reader,
            ConnectorSession session,
            Scan.AtBoundaries scan,
            TableState state,
            TrendSplit split,
            List<PaimonColumnHandle> columns,
            TupleDomain<Integer> filter,
            AggregatedMemoryContext memory)
    {
        List<Field> fields = state.schema().fields().stream().filter(field -> columns.stream().anyMatch(column -> column.fieldId() == field.id())).toList();
        PageChain pages = scan.on(state).read(reader, split.task(), session.getTimeZoneKey().getZoneId(), fields, filter, memory);
        return new PaimonPageSource(pages, Projection.from(state, ImmutableList.<Field>builder().addAll(fields).add(Trend.AS_OF).build(), columns), memory);
    }

    private synchronized KeyVersions versions(TableState state, Scan.Versions scan)
    {
        if (versions == null) {
            versions = KeyVersions.markingStarts(state, scan.followsLatest());
        }
        return versions;
    }

    // A filter on the times can be refused, which must not depend on whether a dynamic filter comes in time
    private static TupleDomain<Integer> versionsFilter(PaimonTableHandle table, TupleDomain<PaimonColumnHandle> dynamicFilter)
    {
        return Filters.toStored(table.fields(), table.allFilters()).intersect(Filters.onKey(table.schema(), Filters.toStored(table.schema(), dynamicFilter)));
    }

    private static Planned stage(Iterator<Iterator<TrendTask>> stages, AtomicLong files)
    {
        Supplier<Metrics> metrics = () -> new Metrics(ImmutableMap.of("filesScanned", new LongCount(files.get())));
        if (!stages.hasNext()) {
            return new Planned(Collections.emptyIterator(), metrics);
        }
        Iterator<TrendSplit> splits = Iterators.transform(stages.next(), task -> {
            files.addAndGet(task.files().size());
            return new TrendSplit(task);
        });
        return new Planned(splits, metrics, List.of(), Optional.of(() -> stage(stages, files)));
    }
}
