package dev.tidemark.benchmarks;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import dev.tidemark.benchmarks.Scan.Between;
import dev.tidemark.benchmarks.Scan.Condition;
import dev.tidemark.benchmarks.Scan.Equals;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.file.ColumnCache;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.MergeCache;
import dev.tidemark.reader.PageChain;
import dev.tidemark.reader.ReadOptions;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.plan.LazySplits;
import dev.tidemark.reader.plan.PlanOptions;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.concurrent.Callable;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;

/**
 * Tidemark's planner and split reader, as the connector calls them. A new one has empty caches.
 */
final class TidemarkReader
        implements Reader
{
    private static final long MERGE_CACHE_BYTES = 256L << 20;

    private final Storage storage;
    private final SplitReader splitReader;
    private final TableName name;
    private final String location;

    TidemarkReader(Warehouse warehouse, String table)
    {
        this(warehouse, table, false);
    }

    TidemarkReader(Warehouse warehouse, String table, boolean cachesColumns)
    {
        this(Storage.local(), "", warehouse, table, cachesColumns);
    }

    /**
     * @param root what the storage puts before a local path
     */
    TidemarkReader(Storage storage, String root, Warehouse warehouse, String table, boolean cachesColumns)
    {
        this.splitReader = new SplitReader(new MergeCache(MERGE_CACHE_BYTES), new ColumnCache(cachesColumns ? Heap.BYTES / 8 : 0));
        this.storage = storage;
        this.name = new TableName(Warehouse.DATABASE, table);
        this.location = root + warehouse.location(table);
    }

    List<Field> fields()
    {
        return new Table(storage, name, location).schemas().latest().fields();
    }

    @Override
    public Checksum read(Scan scan)
            throws Exception
    {
        return read(scan, Version.LATEST);
    }

    Checksum read(Scan scan, Version version)
            throws Exception
    {
        Checksum checksum = Checksum.EMPTY;
        for (Callable<Checksum> split : plan(scan, version)) {
            checksum = checksum.plus(split.call());
        }
        return checksum;
    }

    /**
     * One task for each split.
     */
    List<Callable<Checksum>> plan(Scan scan, Version version)
    {
        TableState state = TableState.resolve(new Table(storage, name, location), version);
        List<Field> fields = state.schema().fields();
        List<Field> columns = scan.columns().stream().map(column -> fields.get(column.ordinal())).toList();
        TupleDomain<Integer> filter = TupleDomain.withColumnDomains(scan.conditions().stream().collect(toImmutableMap(
                condition -> fields.get(condition.column().ordinal()).id(),
                condition -> domain(fields.get(condition.column().ordinal()).type().storedType(), condition))));

        return Lists.transform(ImmutableList.copyOf(new LazySplits(state, filter, PlanOptions.DEFAULT)), split -> () -> {
            PageConsumer consumer = new PageConsumer(scan);
            AggregatedMemoryContext memory = newSimpleAggregatedMemoryContext();
            PageChain.ofSplits(splitReader, state, List.of(split).iterator(), columns, filter, ReadOptions.DEFAULT, memory).forEach(consumer::accept);
            return consumer.checksum();
        });
    }

    private static Domain domain(Type type, Condition condition)
    {
        return switch (condition) {
            case Equals equals -> Domain.singleValue(type, utf8Slice(equals.text()));
            case Between between -> Domain.create(ValueSet.ofRanges(Range.range(type, between.low(), true, between.high(), true)), false);
        };
    }
}
