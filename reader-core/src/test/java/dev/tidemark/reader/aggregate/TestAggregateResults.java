package dev.tidemark.reader.aggregate;

import org.junit.jupiter.api.Test;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;

import static dev.tidemark.reader.aggregate.AggregateFunction.BOOL_AND;
import static dev.tidemark.reader.aggregate.AggregateFunction.BOOL_OR;
import static dev.tidemark.reader.aggregate.AggregateFunction.COLLECT;
import static dev.tidemark.reader.aggregate.AggregateFunction.LISTAGG;
import static dev.tidemark.reader.aggregate.AggregateFunction.MERGE_MAP;
import static dev.tidemark.reader.aggregate.AggregateFunction.MERGE_MAP_WITH_KEYTIME;
import static dev.tidemark.reader.aggregate.AggregateFunction.NESTED_PARTIAL_UPDATE;
import static dev.tidemark.reader.aggregate.AggregateFunction.NESTED_UPDATE;
import static dev.tidemark.reader.aggregate.AggregateFunction.PRODUCT;
import static dev.tidemark.reader.aggregate.AggregateFunction.SUM;
import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * What the functions that compute a value give. {@code TestSortedMerge} has those that pick one.
 */
final class TestAggregateResults
{
    private static final String PARTS = "ARRAY<ROW<id INT, a INT, b INT>>";

    @Test
    void testNumbers()
    {
        assertThat(AggregatedColumn.of(PRODUCT, "INT").add(2, null, 3)).isEqualTo(6L);
        assertThat(AggregatedColumn.of(PRODUCT, "DECIMAL(5, 2)").add(new BigDecimal("1.15"), new BigDecimal("0.5"))).isEqualTo(new BigDecimal("0.58"));
        assertThatThrownBy(() -> AggregatedColumn.of(PRODUCT, "TINYINT").add(16, 8)).hasMessageContainingAll("'product' of column 'v'", "overflow");

        BigDecimal greatest = new BigDecimal("9".repeat(20));
        assertThat(AggregatedColumn.of(SUM, "DECIMAL(20, 0)").add(greatest, -1)).isEqualTo(greatest.subtract(BigDecimal.ONE));
        assertThat(AggregatedColumn.of(SUM, "DECIMAL(20, 0)").add(greatest, 1)).isNull();
    }

    @Test
    void testBooleans()
    {
        assertThat(AggregatedColumn.of(BOOL_AND, "BOOLEAN").add(true, null, true)).isEqualTo(true);
        assertThat(AggregatedColumn.of(BOOL_AND, "BOOLEAN").add(true, false, true)).isEqualTo(false);
        assertThat(AggregatedColumn.of(BOOL_OR, "BOOLEAN").add(false, null, false)).isEqualTo(false);
        assertThat(AggregatedColumn.of(BOOL_OR, "BOOLEAN").add(false, true, false)).isEqualTo(true);
    }

    @Test
    void testListagg()
    {
        assertThat(AggregatedColumn.of(LISTAGG, "STRING").add("a", null, " ", "b", "a")).isEqualTo("a,b,a");
        assertThat(AggregatedColumn.of(LISTAGG, "STRING", "distinct=true", "list-agg-delimiter=|").add("a|b", "c|a")).isEqualTo("a|b|c");
    }

    @Test
    void testCollect()
    {
        assertThat(AggregatedColumn.of(COLLECT, "ARRAY<INT>").add(row(2, 1), null, row(2, 3))).isEqualTo(row(2, 1, 2, 3));
        assertThat(AggregatedColumn.of(COLLECT, "ARRAY<INT>", "distinct=true").add(row(2, 1), row(2, 3))).isEqualTo(row(2, 1, 3));
        assertThat(AggregatedColumn.of(COLLECT, "ARRAY<INT>").fold(insert(row(2, 1, 2)), delete(row(2, 9)))).isEqualTo(row(1, 2));
    }

    @Test
    void testMaps()
    {
        AggregatedColumn merged = AggregatedColumn.of(MERGE_MAP, "MAP<STRING, STRING>");
        assertThat(merged.add(Map.of("a", "old", "b", "old"), Map.of("b", "new"))).isEqualTo(Map.of("a", "old", "b", "new"));
        assertThat(merged.fold(insert(Map.of("a", "old", "b", "old")), delete(Map.of("b", "other")))).isEqualTo(Map.of("a", "old"));

        assertThat(AggregatedColumn.of(MERGE_MAP_WITH_KEYTIME, "MAP<STRING, ROW<n INT, at STRING>>")
                .add(Map.of("a", row(1, "09:00"), "b", row(1, "09:00")), Map.of("a", row(2, "08:00"), "b", row(2, "10:00"))))
                .isEqualTo(Map.of("a", row(1, "09:00"), "b", row(2, "10:00")));
    }

    @Test
    void testNestedTables()
    {
        Object[] inputs = {List.of(row(1, 5, 7), row(2, 5, 7)), List.of(row(1, 4, null), row(3, 6, 8))};
        assertThat(AggregatedColumn.of(NESTED_UPDATE, PARTS, "count-limit=3").add(inputs)).isEqualTo(List.of(row(1, 5, 7), row(2, 5, 7), row(1, 4, null)));
        assertThat(AggregatedColumn.of(NESTED_UPDATE, PARTS, "nested-key=id").add(inputs)).isEqualTo(List.of(row(1, 4, null), row(2, 5, 7), row(3, 6, 8)));
        assertThat(AggregatedColumn.of(NESTED_UPDATE, PARTS, "nested-key=id", "nested-sequence-field=a").add(inputs))
                .isEqualTo(List.of(row(1, 5, 7), row(2, 5, 7), row(3, 6, 8)));
        assertThat(AggregatedColumn.of(NESTED_PARTIAL_UPDATE, PARTS, "nested-key=id").add(inputs)).isEqualTo(List.of(row(1, 4, 7), row(2, 5, 7), row(3, 6, 8)));
    }

    @Test
    void testWrongDefinitionNamesWhatIsNeeded()
    {
        assertThatThrownBy(() -> AggregatedColumn.of(COLLECT, "INT").add(1, 2)).hasMessageContaining("'collect' of column 'v' needs an ARRAY");
        assertThatThrownBy(() -> AggregatedColumn.of(NESTED_PARTIAL_UPDATE, PARTS).add(List.of(), List.of())).hasMessageContaining("fields.v.nested-key");
    }
}
