package dev.tidemark.reader.aggregate;

import com.google.common.base.Splitter;
import dev.tidemark.format.schema.OptionKey;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.DataType.RowOf;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import io.trino.spi.TrinoException;

import java.util.List;
import java.util.Optional;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_DEFINITION;

/**
 * What a table says about one aggregated column: its function, its type and its {@code fields.<name>.*} options.
 */
record Declaration(AggregateFunction function, Field field, Options options)
{
    String name(OptionKey<?> option)
    {
        return option.of(field.name()).key();
    }

    <T> T get(OptionKey<T> option)
    {
        return option.of(field.name()).get(options);
    }

    /**
     * The positions of the members of a row that an option lists.
     */
    List<Integer> members(OptionKey<Optional<String>> option, RowOf row)
    {
        List<String> names = row.fields().stream().map(Field::name).toList();
        return get(option).stream()
                .flatMap(Splitter.on(',').trimResults()::splitToStream)
                .map(name -> {
                    if (!names.contains(name)) {
                        throw invalid("option '%s' to name some of %s, not '%s'".formatted(name(option), names, name));
                    }
                    return names.indexOf(name);
                })
                .collect(toImmutableList());
    }

    Atomic requireKind(TypeKind... kinds)
    {
        if (field.type() instanceof Atomic atomic && List.of(kinds).contains(atomic.kind())) {
            return atomic;
        }
        throw invalid("a type among " + List.of(kinds));
    }

    TrinoException invalid(String need)
    {
        return error(PAIMON_INVALID_DEFINITION, "Aggregate function '%s' of column '%s' needs %s", function, field.name(), need);
    }
}
