package dev.tidemark.writer;

import dev.tidemark.format.file.FileFormat;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Warehouse;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Booleans in every role that a column can have. Trino 483 holds them in a {@code ByteArrayBlock} and later releases in a
 * {@code BitArrayBlock}, so code that casts the block still compiles there and then throws. The blocks here come from the type's own builder.
 */
final class TestBooleanColumns
{
    private final Warehouse warehouse = Warehouse.inMemory();

    @ParameterizedTest
    @ValueSource(strings = {"bucket=1", "bucket=3", "bucket=-1", "bucket=1 deletion-vectors.enabled=true", "bucket=1 changelog-producer=lookup"})
    void testPrimaryKey(String options)
    {
        WrittenTable table = create("k BOOLEAN, v BOOLEAN", "primary-key=k " + options)
                .with(insert(true, true), insert(false, true), insert(true, null))
                .with(insert(false, false));
        table.assertRows(List.of(row(false, false), row(true, null)));
        assertThat(rowsWhere(table, 0, false)).containsExactly(row(false, false));

        table.with(delete(false, false)).assertRows(List.of(row(true, null)));
        table.compact().assertRows(List.of(row(true, null)));
    }

    // 150 rows cross two words of a bit array, and end inside a third
    @ParameterizedTest
    @EnumSource(FileFormat.class)
    void testPartOfAKeyAndValues(FileFormat format)
    {
        List<Change> first = IntStream.range(0, 150).mapToObj(n -> insert(n / 2, n % 2 == 0, n % 3 == 0, row(n % 5 == 0, null))).toList();
        List<Change> second = IntStream.range(0, 150).mapToObj(n -> insert(n / 2, n % 2 == 0, n % 7 == 0 ? n % 3 != 0 : null, null)).toList();
        List<List<Object>> merged = IntStream.range(0, 150).mapToObj(n -> row(n / 2, n % 2 == 0, (n % 3 == 0) != (n % 7 == 0), row(n % 5 == 0, null))).toList();

        WrittenTable table = create(
                "id INT, k BOOLEAN, v BOOLEAN, list ARRAY<BOOLEAN>", "primary-key=id,k bucket=1 merge-engine=partial-update file.format=" + format.suffix());
        table.with(first).with(second).assertRows(merged);
        table.compact().assertRows(merged);
        assertThat(rowsWhere(table, 2, true)).containsAll(merged.stream().filter(row -> row.get(2).equals(true)).toList());
    }

    @Test
    void testPartitionKey()
    {
        WrittenTable table = create("p BOOLEAN, v BOOLEAN", "partition=p").with(insert(true, false), insert(false, true), insert(null, true));
        table.assertRows(List.of(row(true, false), row(false, true), row(null, true)));
        assertThat(rowsWhere(table, 0, false)).containsExactly(row(false, true));
        assertThat(table.files()).extracting(file -> table.table().paths(table.schema()).relativeBucketDirectory(file.partition(), 0))
                .containsExactlyInAnyOrder("p=true/bucket-0", "p=false/bucket-0", "p=__DEFAULT_PARTITION__/bucket-0");
    }

    @Test
    void testKeyMovesBetweenPartitions()
    {
        create("k BOOLEAN, p BOOLEAN", "primary-key=k partition=p")
                .with(insert(true, true), insert(false, true))
                .with(insert(true, false))
                .assertRows(List.of(row(true, false), row(false, true)));
    }

    @Test
    void testSequenceField()
    {
        create("k INT, done BOOLEAN, n INT", "primary-key=k bucket=1 sequence.field=done")
                .with(insert(1, true, 1), insert(2, false, 1))
                .with(insert(1, false, 2), insert(2, true, 2))
                .assertRows(List.of(row(1, true, 1), row(2, true, 2)));
    }

    @Test
    void testAggregates()
    {
        String functions = "fields.every.aggregate-function=bool_and fields.some.aggregate-function=bool_or";
        WrittenTable table = create("k INT, every BOOLEAN, some BOOLEAN", "primary-key=k bucket=1 merge-engine=aggregation " + functions)
                .with(insert(1, true, false), insert(2, true, false), insert(2, null, null))
                .with(insert(1, false, true), insert(2, true, false));
        List<List<Object>> rows = List.of(row(1, false, true), row(2, true, false));
        table.assertRows(rows);
        table.compact().assertRows(rows);
    }

    private WrittenTable create(String columns, String options)
    {
        return new WrittenTable(warehouse.create("flags", columns, options.split(" ")));
    }

    private static List<List<Object>> rowsWhere(WrittenTable table, int column, boolean value)
    {
        TableState state = TableState.resolve(table.table(), Version.LATEST);
        TupleDomain<Integer> filter = TupleDomain.withColumnDomains(Map.of(column, Domain.singleValue(BOOLEAN, value)));
        return new TableRows(table.table()).rows(state, state.schema().fields(), filter);
    }
}
