package dev.tidemark.writer;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import dev.tidemark.format.Table;
import dev.tidemark.format.file.ColumnCache;
import dev.tidemark.format.memory.FlatSizes;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.MergeCache;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.ReadOptions;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.reader.plan.Planner;
import dev.tidemark.reader.plan.Split;
import dev.tidemark.testing.PlainValues;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.TupleDomain;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Reads a table into {@link PlainValues plain values}.
 */
public record TableRows(Table table, MergeCache cache, ColumnCache columnCache, PlanOptions planOptions, ReadOptions readOptions)
{
    public TableRows(Table table)
    {
        this(table, new MergeCache(16 << 20), new ColumnCache(16 << 20), PlanOptions.DEFAULT, ReadOptions.DEFAULT);
    }

    public static TableRows uncached(Table table)
    {
        return new TableRows(table, new MergeCache(0), ColumnCache.OFF, PlanOptions.DEFAULT, ReadOptions.DEFAULT);
    }

    public List<List<Object>> rows()
    {
        return rows(Version.LATEST);
    }

    public List<List<Object>> rows(Version version)
    {
        TableState state = TableState.resolve(table, version);
        return rows(state, state.schema().fields(), TupleDomain.all());
    }

    public List<List<Object>> columns(String... names)
    {
        TableState state = TableState.resolve(table, Version.LATEST);
        return rows(state, Stream.of(names).map(name -> state.schema().field(name).orElseThrow()).toList(), TupleDomain.all());
    }

    /**
     * The rows may include some that fail the filter.
     */
    public List<List<Object>> rows(TableState state, List<Field> columns, TupleDomain<Integer> filter)
    {
        List<List<Object>> rows = new ArrayList<>();
        read(state, columns, filter, page -> rows.addAll(PlainValues.rows(PlainValues.types(columns), page)));
        return rows;
    }

    /**
     * How large each page of one column is, once each row has its own value.
     */
    public List<Long> pageBytes(String column)
    {
        TableState state = TableState.resolve(table, Version.LATEST);
        List<Long> sizes = new ArrayList<>();
        read(state, List.of(state.schema().field(column).orElseThrow()), TupleDomain.all(), page -> sizes.add(FlatSizes.of(page.getBlock(0))));
        assertThat(sizes).isNotEmpty();
        return sizes;
    }

    /**
     * Reads a stream to its end, and closes it.
     */
    public static List<List<Object>> rows(List<Field> columns, PageStream pages)
    {
        List<List<Object>> rows = new ArrayList<>();
        drain(pages, page -> rows.addAll(PlainValues.rows(PlainValues.types(columns), page)));
        return rows;
    }

    public static void drain(PageStream pages, Consumer<Page> consumer)
    {
        try (pages) {
            for (SourcePage page = pages.nextPage(); page != null; page = pages.nextPage()) {
                consumer.accept(page.getPage());
            }
        }
    }

    public static <T> void assertSameRows(String what, Collection<T> actual, Collection<T> expected)
    {
        Multiset<T> found = HashMultiset.create(actual);
        Multiset<T> wanted = HashMultiset.create(expected);
        assertThat(found.equals(wanted))
                .withFailMessage(() -> "%s has %s rows instead of %s%nmissing: %s%nextra: %s"
                        .formatted(what, found.size(), wanted.size(), some(wanted, found), some(found, wanted)))
                .isTrue();
    }

    private void read(TableState state, List<Field> columns, TupleDomain<Integer> filter, Consumer<Page> consumer)
    {
        AggregatedMemoryContext memory = newSimpleAggregatedMemoryContext();
        SplitReader reader = new SplitReader(cache, columnCache);
        for (Split split : Planner.plan(state, filter, planOptions).splits()) {
            drain(reader.read(state.table(), state.schemaOf(split.branch()), split, columns, filter, readOptions, memory), consumer);
            assertThat(memory.getBytes()).as("memory held after a split").isZero();
        }
    }

    private static <T> List<T> some(Multiset<T> rows, Multiset<T> except)
    {
        return Multisets.difference(rows, except).stream().sorted(Comparator.comparing(Object::toString)).limit(4).toList();
    }
}
