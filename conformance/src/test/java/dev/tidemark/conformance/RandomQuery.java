package dev.tidemark.conformance;

import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.testing.PlainValues;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.Type;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A seeded projection and filter. The filter's constants come from the table's history, so they often hit rows that are superseded.
 *
 * @param columns some may be ROWs pruned to a few members
 */
public record RandomQuery(List<Field> columns, TupleDomain<Integer> filter)
{
    static RandomQuery draw(Random random, List<Field> fields, Map<Field, List<Object>> seenValues)
    {
        Map<Integer, Domain> domains = new HashMap<>();
        List<Field> columns = new ArrayList<>();
        for (Field field : fields) {
            List<Object> values = seenValues.getOrDefault(field, List.of());
            boolean isKey = field.name().startsWith("k") || field.name().equals("p");
            if (field.type() instanceof DataType.Atomic && !values.isEmpty() && random.nextInt(isKey ? 3 : fields.size()) == 0) {
                domains.put(field.id(), domain(random, field.type().storedType(), values));
                columns.add(field);
            }
            else if (random.nextInt(3) == 0) {
                columns.add(field.type() instanceof DataType.RowOf row && random.nextBoolean()
                        ? field.withType(new DataType.RowOf(List.of(row.fields().get(random.nextInt(row.fields().size()))), row.nullable()))
                        : field);
            }
        }
        Collections.shuffle(columns, random);
        return new RandomQuery(columns, TupleDomain.withColumnDomains(domains));
    }

    /**
     * Projects whole rows.
     */
    List<List<Object>> project(List<Field> fields, List<List<Object>> rows)
    {
        return rows.stream().map(row -> project(fields, columns, row)).toList();
    }

    /**
     * Filters projected rows.
     */
    public List<List<Object>> matching(List<List<Object>> rows)
    {
        Map<Integer, Domain> domains = filter.getDomains().orElseThrow();
        return rows.stream()
                .filter(row -> IntStream.range(0, columns.size()).allMatch(column -> {
                    Domain domain = domains.get(columns.get(column).id());
                    return domain == null || domain.includesNullableValue(PlainValues.toNative(domain.getType(), row.get(column)));
                }))
                .toList();
    }

    @Override
    public String toString()
    {
        return "%s where %s".formatted(columns.stream().map(column -> column.name() + "#" + column.id()).toList(), filter);
    }

    private static List<Object> project(List<Field> from, List<Field> to, List<?> values)
    {
        List<Integer> ids = from.stream().map(Field::id).toList();
        List<Object> projected = new ArrayList<>();
        for (Field field : to) {
            int index = ids.indexOf(field.id());
            projected.add(field.type() instanceof DataType.RowOf row && values.get(index) instanceof List<?> members
                    ? project(((DataType.RowOf) from.get(index).type()).fields(), row.fields(), members)
                    : values.get(index));
        }
        return projected;
    }

    private static Domain domain(Random random, Type type, List<Object> values)
    {
        Supplier<Object> constant = () -> PlainValues.toNative(type, values.get(random.nextInt(values.size())));
        return switch (random.nextInt(9)) {
            case 0 -> Domain.onlyNull(type);
            case 1 -> Domain.notNull(type);
            case 2 -> Domain.create(ValueSet.ofRanges(Range.lessThanOrEqual(type, constant.get())), random.nextBoolean());
            case 3 -> Domain.create(ValueSet.ofRanges(Range.greaterThanOrEqual(type, constant.get())), false);
            case 4 -> Domain.singleValue(type, constant.get()).complement();
            case 5 -> Domain.multipleValues(type, Stream.generate(constant).limit(random.nextInt(2, 6)).toList());
            default -> Domain.singleValue(type, constant.get());
        };
    }
}
