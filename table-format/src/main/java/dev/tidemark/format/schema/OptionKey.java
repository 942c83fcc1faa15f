package dev.tidemark.format.schema;

import dev.tidemark.Internal;
import io.trino.spi.TrinoException;

import java.util.Optional;
import java.util.function.BiFunction;

/**
 * One of the {@link OptionKeys}. It reads its value from a table's options, as in {@code OptionKeys.WRITE_ONLY.get(schema)}.
 *
 * @param <T> the type of the value, which is an {@code Optional} if there is no default
 * @param kind see {@link OptionType#kind()}
 */
@Internal
public record OptionKey<T>(String key, String kind, Optional<String> defaultValue, BiFunction<String, Options, T> reader)
{
    public T get(Options options)
    {
        return reader.apply(key, options);
    }

    public T get(TableSchema schema)
    {
        return get(schema.options());
    }

    /**
     * Takes a value that does not parse for one that is not set. It is for checking definitions, where one rule reports such a value and the
     * others must still run, so that a table which has it already can be altered.
     */
    public T orDefault(Options options)
    {
        try {
            return get(options);
        }
        catch (TrinoException _) {
            return get(Options.EMPTY);
        }
    }

    /**
     * The value as a constant of an enum that is private to the code which obeys the option.
     */
    public <E extends Enum<E>> E get(Options options, Class<E> constants)
    {
        OptionType<E> type = OptionType.constantOf(constants);
        return options.parse(key, type).orElseGet(() -> type.parse(key, defaultValue.orElseThrow()));
    }

    public boolean isSet(Options options)
    {
        return options.contains(key);
    }

    /**
     * The option of one column: {@code fields.*.distinct} becomes {@code fields.price.distinct}.
     */
    public OptionKey<T> of(String column)
    {
        return new OptionKey<>(key.replace("*", column), kind, defaultValue, reader);
    }

    @Override
    public String toString()
    {
        return key;
    }
}
