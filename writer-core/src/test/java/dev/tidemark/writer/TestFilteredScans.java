package dev.tidemark.writer;

import dev.tidemark.format.file.ColumnCache;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.MergeCache;
import dev.tidemark.reader.ReadOptions;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.testing.Seeds;
import dev.tidemark.testing.Warehouse;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.Type;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static io.trino.spi.type.BigintType.BIGINT;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Random filters on tables of several batches, with the caches off, cramped and roomy. A scan may give rows that fail the filter, but no row that is not live.
 */
final class TestFilteredScans
{
    private static final int KEYS = 20_000;
    private static final String COLUMNS = "id BIGINT, small INT, wide BIGINT, share DOUBLE, status STRING, note STRING, tiny SMALLINT";
    private static final List<Double> ODD_DOUBLES = List.of(Double.NaN, 0.0, -0.0, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY);

    private final Random random = Seeds.random();

    @ParameterizedTest
    @ValueSource(strings = {"deduplicate", "partial-update"})
    void testFiltersLoseNoRow(String engine)
    {
        WrittenTable table = create(engine);
        List<List<Object>> all = TableRows.uncached(table.table()).rows();
        Set<List<Object>> live = Set.copyOf(all);
        TableState state = TableState.resolve(table.table(), Version.LATEST);
        List<Field> fields = state.schema().fields();
        List<MergeCache> merges = List.of(new MergeCache(0), new MergeCache(16 << 20));
        List<ColumnCache> columns = List.of(ColumnCache.OFF, new ColumnCache(300_000), new ColumnCache(16 << 20));
        for (int query = 0; query < 18; query++) {
            Map<Integer, Domain> domains = new HashMap<>();
            random.ints(random.nextInt(1, 4), 0, fields.size()).forEach(id -> domains.put(id, domain(fields.get(id), all)));
            PlanOptions plan = random.nextBoolean() ? PlanOptions.DEFAULT : new PlanOptions(200_000, false);
            List<List<Object>> found = new TableRows(table.table(), merges.get(query % 2), columns.get(query % 3), plan, ReadOptions.DEFAULT)
                    .rows(state, fields, TupleDomain.withColumnDomains(domains));
            assertThat(live.containsAll(found)).as("only live rows for %s", domains).isTrue();
            TableRows.assertSameRows(domains.toString(), matching(found, domains), matching(all, domains));
        }
        assertThat(columns.subList(1, 3)).allMatch(cache -> cache.hits() > 0);
    }

    @Test
    void testNarrowFiltersAreAppliedInTheScan()
    {
        TableRows reader = new TableRows(create("deduplicate").table());
        TableState state = TableState.resolve(reader.table(), Version.LATEST);
        List<Object> row = reader.rows().stream()
                .filter(values -> values.stream().allMatch(Objects::nonNull) && (double) values.get(3) > 0).findFirst().orElseThrow();
        for (Field field : state.schema().fields()) {
            Type type = field.type().storedType();
            TupleDomain<Integer> filter = TupleDomain.withColumnDomains(
                    Map.of(field.id(), Domain.singleValue(type, PlainValues.toNative(type, row.get(field.id())))));
            // Nulls and NaN may be left to the caller
            assertThat(reader.rows(state, state.schema().fields(), filter)).as(field.name()).contains(row).hasSizeLessThan(KEYS / 5);
        }
    }

    @Test
    void testMergeUnderAWideFilterOnTheKeyIsCached()
    {
        for (String engine : List.of("deduplicate", "partial-update")) {
            TableRows reader = new TableRows(create(engine).table());
            TableState state = TableState.resolve(reader.table(), Version.LATEST);
            Domain upperHalf = Domain.create(ValueSet.ofRanges(Range.greaterThanOrEqual(BIGINT, KEYS / 2L)), false);
            for (int run = 0; run < 2; run++) {
                assertThat(reader.rows(state, state.schema().trimmedKey(), TupleDomain.withColumnDomains(Map.of(0, upperHalf)))).hasSize(KEYS / 2);
            }
            assertThat(reader.cache().hits()).as(engine).isEqualTo(1);
        }
    }

    private WrittenTable create(String engine)
    {
        WrittenTable table = new WrittenTable(Warehouse.inMemory().create(
                "orders", COLUMNS, "primary-key=id", "bucket=1", "write-only=true", "merge-engine=" + engine, "parquet.page.row.count.limit=3000"));
        table.with(LongStream.range(0, KEYS).mapToObj(this::row).toList());
        return table.with(random.longs(KEYS / 3, 0, KEYS).mapToObj(this::row).toList());
    }

    private Change row(long id)
    {
        return Change.insert(
                id,
                orNull(random.nextInt(-100, 100)),
                random.nextInt(500) == 0 ? Long.MIN_VALUE : random.nextLong() >> random.nextInt(Long.SIZE),
                random.nextInt(50) == 0 ? ODD_DOUBLES.get(random.nextInt(ODD_DOUBLES.size())) : orNull(random.nextInt(-50, 50) / 10.0),
                orNull("status " + random.nextInt(12)),
                orNull(Long.toString(random.nextLong())),
                random.nextInt(300));
    }

    private Object orNull(Object value)
    {
        return random.nextInt(20) == 0 ? null : value;
    }

    private Domain domain(Field field, List<List<Object>> rows)
    {
        Type type = field.type().storedType();
        List<Object> bounds = Stream.generate(() -> rows.get(random.nextInt(rows.size())).get(field.id()))
                .filter(value -> value != null && !value.equals(Double.NaN))
                .map(value -> PlainValues.toNative(type, value))
                .limit(List.of(2, 5, 300).get(random.nextInt(3)))
                .toList();
        ValueSet above = ValueSet.ofRanges(Range.greaterThan(type, bounds.getFirst()));
        ValueSet below = ValueSet.ofRanges(random.nextBoolean() ? Range.lessThan(type, bounds.getLast()) : Range.lessThanOrEqual(type, bounds.getLast()));
        ValueSet values = switch (random.nextInt(6)) {
            case 0 -> above;
            case 1 -> above.intersect(below);
            case 2 -> above.union(below);
            case 3 -> ValueSet.copyOf(type, bounds).complement();
            default -> ValueSet.copyOf(type, bounds);
        };
        return Domain.create(values, values.isNone() || random.nextInt(4) == 0);
    }

    private static List<List<Object>> matching(List<List<Object>> rows, Map<Integer, Domain> domains)
    {
        return rows.stream().filter(row -> domains.entrySet().stream().allMatch(entry -> {
            Object value = row.get(entry.getKey());
            return !Objects.equals(value, Double.NaN) && entry.getValue().includesNullableValue(PlainValues.toNative(entry.getValue().getType(), value));
        })).toList();
    }
}
