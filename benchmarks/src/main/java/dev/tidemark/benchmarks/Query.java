package dev.tidemark.benchmarks;

import dev.tidemark.benchmarks.Scan.Between;
import dev.tidemark.benchmarks.Scan.Condition;
import dev.tidemark.benchmarks.Scan.Equals;
import org.apache.paimon.data.GenericRow;

import java.util.List;
import java.util.stream.Stream;

enum Query
{
    COUNT("count"),
    TWO("2 columns"),
    FILTER("1% value filter"),
    ALL("all columns"),
    LOOKUP("lookup by key");

    private static final int LOOKUPS = 10;

    private final String label;

    Query(String label)
    {
        this.label = label;
    }

    String label()
    {
        return label;
    }

    /**
     * The scans whose mean time is the query's time.
     */
    List<Scan> scans(Shape shape, long keys)
    {
        List<Column> two = List.of(Column.QUANTITY, Column.STATUS);
        List<Column> all = List.of(Column.values());
        return switch (this) {
            case COUNT -> List.of(new Scan(List.of(), List.of(), 1));
            case TWO -> List.of(new Scan(two, List.of(), 1));
            case FILTER -> List.of(new Scan(two, List.of(new Between(Column.QUANTITY, 0, shape.firstPercentileOfQuantity() - 1)), 1));
            case ALL -> List.of(new Scan(all, List.of(), 1));
            case LOOKUP -> {
                Orders orders = new Orders(shape, 2);
                yield Stream.generate(() -> orders.row(orders.random().nextLong(keys)))
                        .limit(LOOKUPS)
                        .map(row -> new Scan(all, shape.key().stream().map(column -> matching(column, row)).toList(), 1))
                        .toList();
            }
        };
    }

    private static Condition matching(Column column, GenericRow row)
    {
        Object value = row.getField(column.ordinal());
        return value instanceof Long number ? new Between(column, number, number) : new Equals(column, value.toString());
    }
}
