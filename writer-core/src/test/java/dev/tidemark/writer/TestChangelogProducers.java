package dev.tidemark.writer;

import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.ReadOptions;
import dev.tidemark.reader.plan.ChangeRange;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.reader.plan.Planner;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Warehouse;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.List;
import java.util.stream.Stream;

import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.updateAfter;
import static dev.tidemark.testing.Change.updateBefore;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * What a follower of a table is told about one write. Each table starts with the rows (1, 10), (2, 20) and (3, 30).
 */
final class TestChangelogProducers
{
    private static final Change[] WRITE = {insert(1, 11), insert(1, 12), insert(2, 20), delete(3, 0), insert(4, 40), delete(5, 0)};

    @Test
    void testWithoutAProducerTheWriteIsMerged()
    {
        assertThat(changes("changelog-producer=none", WRITE)).containsExactly(insert(1, 12), insert(2, 20), delete(3, 0), insert(4, 40), delete(5, 0));
    }

    @Test
    void testInputIsPassedOn()
    {
        assertThat(changes("changelog-producer=input", WRITE)).containsExactly(WRITE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"lookup", "lookup deletion-vectors.enabled=true", "full-compaction"})
    void testOldRowsAreLookedUp(String producer)
    {
        assertThat(changes("changelog-producer=" + producer, WRITE))
                .containsExactly(updateBefore(1, 10), updateAfter(1, 12), updateBefore(2, 20), updateAfter(2, 20), delete(3, 30), insert(4, 40));
        assertThat(changes("changelog-producer.row-deduplicate=true changelog-producer=" + producer, WRITE))
                .containsExactly(updateBefore(1, 10), updateAfter(1, 12), delete(3, 30), insert(4, 40));
    }

    @Test
    void testLookupTellsTheMergedRow()
    {
        assertThat(changes("changelog-producer=lookup merge-engine=aggregation fields.v.aggregate-function=sum", insert(1, 5), delete(2, 5)))
                .containsExactly(updateBefore(1, 10), updateAfter(1, 15), updateBefore(2, 20), updateAfter(2, 15));
        assertThat(changes("changelog-producer=lookup merge-engine=first-row", insert(1, 11), insert(4, 40))).containsExactly(insert(4, 40));
    }

    private static List<Change> changes(String options, Change... write)
    {
        WrittenTable table = new WrittenTable(Warehouse.inMemory().create("t", "k,v", ("primary-key=k bucket=1 " + options).split(" ")))
                .with(insert(1, 10), insert(2, 20), insert(3, 30));
        long before = latestId(table);
        table.write(write);
        ChangeRange range = ChangeRange.between(table.table(), ChangeRange.ScanMode.AUTO, before + "," + latestId(table));

        List<Field> columns = Stream.concat(Stream.of(Field.VALUE_KIND), table.schema().fields().stream()).toList();
        return Planner.changes(table.table(), (ChangeRange.Commits) range, TupleDomain.all(), PlanOptions.DEFAULT).splits().stream()
                .map(split -> NumberTable.reader()
                        .read(table.table(), table.schema(), split, columns, TupleDomain.all(), ReadOptions.DEFAULT, newSimpleAggregatedMemoryContext()))
                .flatMap(pages -> TableRows.rows(columns, pages).stream())
                .map(row -> new Change(RowKind.fromCode(((Long) row.getFirst()).intValue()), row.subList(1, row.size())))
                .toList();
    }

    private static long latestId(WrittenTable table)
    {
        return table.table().snapshots().latest().orElseThrow().id();
    }
}
