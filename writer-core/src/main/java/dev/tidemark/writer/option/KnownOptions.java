package dev.tidemark.writer.option;

import com.google.common.base.Splitter;
import com.google.common.collect.BiMap;
import com.google.common.collect.ImmutableBiMap;
import dev.tidemark.Internal;
import dev.tidemark.format.schema.OptionTable;
import dev.tidemark.format.schema.OptionType;
import dev.tidemark.format.schema.TableOption;
import io.trino.spi.TrinoException;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.INVALID_TABLE_PROPERTY;
import static java.util.Locale.ENGLISH;

/**
 * The options of Paimon that are table properties under their own names, with {@code .} and {@code -} as {@code _}. Tidemark's own drop their prefix.
 */
@Internal
public final class KnownOptions
{
    private static final BiMap<String, String> KEYS_BY_PROPERTY = OptionTable.rows().stream()
            .filter(TableOption::property)
            .map(TableOption::key)
            .collect(ImmutableBiMap.toImmutableBiMap(key -> key.replaceFirst("^tidemark\\.", "").replaceAll("[.-]", "_").toLowerCase(ENGLISH), key -> key));

    private KnownOptions() {}

    /**
     * Options as a command line gives them, under Paimon's names or as table properties. Empty values stay empty.
     */
    public static Map<String, String> resolve(Map<String, String> given)
    {
        Map<String, String> options = new LinkedHashMap<>();
        given.forEach((name, value) -> {
            String key = KEYS_BY_PROPERTY.getOrDefault(name, name);
            if (key.equals("path") || OptionTable.find(key).isEmpty()) {
                throw error(INVALID_TABLE_PROPERTY, "'%s' is not an option of Paimon, such as 'merge-engine' or 'fields.<column>.aggregate-function'", name);
            }
            options.put(key, value.isEmpty() ? value : normalize(key, value));
        });
        return options;
    }

    public static Map<String, String> keysByProperty()
    {
        return KEYS_BY_PROPERTY;
    }

    public static Optional<String> property(String key)
    {
        return Optional.ofNullable(KEYS_BY_PROPERTY.inverse().get(key));
    }

    /**
     * Checks that Paimon can parse a value. A constant may be spelled as in Java, and is returned as Paimon spells it.
     */
    public static String normalize(String key, String value)
    {
        String kind = OptionTable.find(key).map(TableOption::kind).orElse("text");
        Optional<OptionType<?>> type = OptionType.ofKind(kind);
        if (type.isEmpty()) {
            return constant(key, value, Splitter.on('|').splitToList(kind));
        }
        try {
            type.get().parse(key, value);
        }
        catch (TrinoException e) {
            throw new TrinoException(INVALID_TABLE_PROPERTY, e.getMessage(), e);
        }
        // Paimon allows blanks around a size or a duration, but not around these
        return Set.of("boolean", "int", "long").contains(kind) ? value.strip() : value;
    }

    private static String constant(String key, String value, List<String> allowed)
    {
        return allowed.stream()
                .filter(constant -> constant.replace('_', '-').equalsIgnoreCase(value.replace('_', '-')))
                .findFirst()
                .orElseThrow(() -> error(INVALID_TABLE_PROPERTY, "Option '%s' cannot be '%s'. It is one of: %s", key, value, String.join(", ", allowed)));
    }
}
