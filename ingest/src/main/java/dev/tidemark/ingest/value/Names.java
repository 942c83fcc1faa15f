package dev.tidemark.ingest.value;

import com.google.common.base.CharMatcher;
import dev.tidemark.Internal;
import dev.tidemark.format.type.Field;

import java.text.Normalizer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static java.util.Locale.ENGLISH;

/**
 * Matches the names in an event or a header to fields: exactly if possible, else without regard to case, spaces, hyphens and underscores.
 */
@Internal
public final class Names
{
    public static final int UNKNOWN = -1;

    private static final int MAX_REMEMBERED = 10_000;
    private static final CharMatcher SEPARATORS = CharMatcher.whitespace().or(CharMatcher.anyOf("_-"));

    private final Map<String, Integer> exact = new HashMap<>();
    private final Map<String, Integer> caseless = new HashMap<>();
    private final Map<String, Integer> loose = new HashMap<>();

    public Names(List<String> names)
    {
        for (int index = 0; index < names.size(); index++) {
            exact.put(names.get(index), index);
            // A spelling that fits two fields fits neither
            caseless.merge(names.get(index).toLowerCase(ENGLISH), index, (_, _) -> UNKNOWN);
            loose.merge(loosen(names.get(index)), index, (_, _) -> UNKNOWN);
        }
    }

    public static Names of(List<Field> fields)
    {
        return new Names(fields.stream().map(Field::name).toList());
    }

    public int indexOf(String name)
    {
        Integer known = exact.get(name);
        if (known != null) {
            return known;
        }
        int index = caseless.getOrDefault(name.toLowerCase(ENGLISH), loose.getOrDefault(loosen(name), UNKNOWN));
        if (exact.size() < MAX_REMEMBERED && name.length() < 256) {
            exact.put(name, index);
        }
        return index;
    }

    public boolean contains(String name)
    {
        return indexOf(name) != UNKNOWN;
    }

    /**
     * @param items in the order of the names
     */
    public <T> Optional<T> find(String name, List<T> items)
    {
        int index = indexOf(name);
        return index == UNKNOWN ? Optional.empty() : Optional.of(items.get(index));
    }

    private static String loosen(String name)
    {
        // A leading underscore sets a name apart: _id is not id
        return (name.startsWith("_") ? "_" : "") + SEPARATORS.removeFrom(Normalizer.normalize(name, Normalizer.Form.NFC)).toLowerCase(ENGLISH);
    }
}
