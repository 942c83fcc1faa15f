package dev.tidemark.reader.aggregate;

import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.merge.SortedMerge;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.PlainValues;
import io.trino.spi.Page;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.testing.Change.row;

/**
 * One column of an {@code aggregation} table. Its values go through the real merge, as the records of one key.
 */
record AggregatedColumn(TableSchema schema)
{
    /**
     * @param options those of the column, without their prefix, such as {@code distinct=true}
     */
    static AggregatedColumn of(AggregateFunction function, String type, String... options)
    {
        Stream<String> ofColumn = Stream.concat(Stream.of("aggregate-function=" + function), Stream.of(options)).map(option -> "fields.v." + option);
        Stream<String> ofTable = Stream.of("primary-key=k", "merge-engine=aggregation");
        return new AggregatedColumn(Definitions.schema("k, v " + type, Stream.concat(ofTable, ofColumn).toArray(String[]::new)));
    }

    Object add(Object... values)
    {
        return fold(row(values).stream().map(value -> new Change(RowKind.INSERT, row(value))).toArray(Change[]::new));
    }

    /**
     * @param records each with one value, oldest first
     */
    Object fold(Change... records)
    {
        List<Field> layout = Stream.concat(schema.fields().stream(), Stream.of(Field.SEQUENCE_NUMBER, Field.VALUE_KIND)).toList();
        List<Type> types = PlainValues.types(layout);
        Page page = PlainValues.page(types, IntStream.range(0, records.length)
                .mapToObj(age -> row(1, records[age].values().getFirst(), age, records[age].kind().code()))
                .toList());
        return PlainValues.read(types.get(1), SortedMerge.ofRecords(schema, layout, page, _ -> {}).column(1), 0);
    }
}
