package dev.tidemark.format.schema;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.tidemark.Api;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static java.util.Locale.ROOT;

/**
 * Table options as text. A value that does not parse is an error that names the option.
 * An option that is not set is looked for under its older keys, as Paimon does; {@link #asMap()} has the keys as they are stored.
 */
@Api
public record Options(Map<String, String> asMap)
{
    public static final Options EMPTY = new Options(Map.of());

    public Options
    {
        asMap = ImmutableMap.copyOf(asMap);
    }

    public static Options of(Map<String, String> values)
    {
        return new Options(values);
    }

    /**
     * The spelling of an enum constant in an option, such as {@code first-row}.
     */
    public static String spelling(Enum<?> value)
    {
        return value.name().toLowerCase(ROOT).replace('_', '-');
    }

    public Options with(String key, String value)
    {
        return new Options(ImmutableMap.<String, String>builder().putAll(asMap).put(key, value).buildKeepingLast());
    }

    /**
     * Removes the older keys of the option too.
     */
    public Options without(String key)
    {
        List<String> aliases = OptionTable.aliases(key);
        return new Options(Maps.filterKeys(asMap, other -> !key.equals(other) && !aliases.contains(other)));
    }

    public boolean contains(String key)
    {
        return asMap.containsKey(storedKey(key));
    }

    public Optional<String> get(String key)
    {
        return Optional.ofNullable(asMap.get(storedKey(key)));
    }

    public boolean getBoolean(String key, boolean defaultValue)
    {
        return parse(key, OptionType.BOOLEAN).orElse(defaultValue);
    }

    public int getInt(String key, int defaultValue)
    {
        return parse(key, OptionType.INT).orElse(defaultValue);
    }

    public long getLong(String key, long defaultValue)
    {
        return parse(key, OptionType.LONG).orElse(defaultValue);
    }

    public double getDouble(String key, double defaultValue)
    {
        return parse(key, OptionType.DOUBLE).orElse(defaultValue);
    }

    /**
     * A size in bytes.
     */
    public long getSize(String key, long defaultValue)
    {
        return parse(key, OptionType.SIZE).orElse(defaultValue);
    }

    public Optional<Duration> getDuration(String key)
    {
        return parse(key, OptionType.DURATION);
    }

    public Duration getDuration(String key, Duration defaultValue)
    {
        return getDuration(key).orElse(defaultValue);
    }

    public <E extends Enum<E>> E getEnum(String key, E defaultValue)
    {
        return parse(key, OptionType.constantOf(defaultValue.getDeclaringClass())).orElse(defaultValue);
    }

    /**
     * The items between commas, without blanks around them; empty if the option is not set.
     */
    public List<String> getList(String key)
    {
        return parse(key, OptionType.LIST).orElse(List.of());
    }

    /**
     * The key that holds the option: its own, unless only an older one is set.
     */
    String storedKey(String key)
    {
        if (!asMap.containsKey(key)) {
            for (String alias : OptionTable.aliases(key)) {
                if (asMap.containsKey(alias)) {
                    return alias;
                }
            }
        }
        return key;
    }

    <T> Optional<T> parse(String key, OptionType<T> type)
    {
        String stored = storedKey(key);
        return Optional.ofNullable(asMap.get(stored)).map(text -> type.parse(stored, text));
    }
}
