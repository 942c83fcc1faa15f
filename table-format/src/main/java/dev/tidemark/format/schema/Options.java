package dev.tidemark.format.schema;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.spi.TrinoException;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_DEFINITION;
import static java.util.Locale.ROOT;
import static java.util.stream.Collectors.joining;

/**
 * Table options as text, and Paimon's ways of spelling their values. A value that does not parse is an error that names the option.
 * An option that is not set is looked for under its older keys, as Paimon does; {@link #asMap()} has the keys as they are stored.
 */
public record Options(Map<String, String> asMap)
{
    public static final Options EMPTY = new Options(Map.of());

    private static final Pattern QUANTITY = Pattern.compile("(\\d+)\\s*(\\S*)");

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
        return parse(key, "true or false", text -> switch (text) {
            case "true" -> true;
            case "false" -> false;
            default -> throw new IllegalArgumentException();
        }).orElse(defaultValue);
    }

    public int getInt(String key, int defaultValue)
    {
        return parse(key, "a whole number", Integer::parseInt).orElse(defaultValue);
    }

    public long getLong(String key, long defaultValue)
    {
        return parse(key, "a whole number", Long::parseLong).orElse(defaultValue);
    }

    public double getDouble(String key, double defaultValue)
    {
        return parse(key, "a number", Double::parseDouble).orElse(defaultValue);
    }

    /**
     * A size in bytes.
     */
    public long getSize(String key, long defaultValue)
    {
        return parse(key, "a size such as '128 mb'", Options::parseSize).orElse(defaultValue);
    }

    public Optional<Duration> getDuration(String key)
    {
        return parse(key, "a duration such as '30 s', '10 min', '8 h' or '7 d'", Options::parseDuration);
    }

    public Duration getDuration(String key, Duration defaultValue)
    {
        return getDuration(key).orElse(defaultValue);
    }

    public <E extends Enum<E>> E getEnum(String key, E defaultValue)
    {
        List<E> constants = List.of(defaultValue.getDeclaringClass().getEnumConstants());
        return parse(key, "one of " + constants.stream().map(Options::spelling).collect(joining(", ")), text -> constants.stream()
                .filter(constant -> spelling(constant).equals(text.replace('_', '-')))
                .findFirst()
                .orElseThrow(IllegalArgumentException::new))
                .orElse(defaultValue);
    }

    /**
     * The items between commas, without blanks around them; empty if the option is not set.
     */
    public List<String> getList(String key)
    {
        return Splitter.on(',').trimResults().omitEmptyStrings().splitToList(get(key).orElse(""));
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

    private <T> Optional<T> parse(String key, String expected, Function<String, T> parser)
    {
        try {
            return get(key).map(text -> parser.apply(text.strip().toLowerCase(ROOT)));
        }
        catch (IllegalArgumentException | ArithmeticException e) {
            throw new TrinoException(PAIMON_INVALID_DEFINITION, "Option '%s' is '%s', but must be %s".formatted(storedKey(key), get(key).orElseThrow(), expected), e);
        }
    }

    private static long parseSize(String text)
    {
        Matcher quantity = quantity(text);
        int shift = switch (quantity.group(2)) {
            case "", "b", "bytes" -> 0;
            case "k", "kb", "kibibytes" -> 10;
            case "m", "mb", "mebibytes" -> 20;
            case "g", "gb", "gibibytes" -> 30;
            case "t", "tb", "tebibytes" -> 40;
            default -> throw new IllegalArgumentException();
        };
        return Math.multiplyExact(Long.parseLong(quantity.group(1)), 1L << shift);
    }

    private static Duration parseDuration(String text)
    {
        Matcher quantity = quantity(text);
        ChronoUnit unit = switch (quantity.group(2)) {
            case "d", "day", "days" -> ChronoUnit.DAYS;
            case "h", "hour", "hours" -> ChronoUnit.HOURS;
            case "m", "min", "minute", "minutes" -> ChronoUnit.MINUTES;
            case "s", "sec", "secs", "second", "seconds" -> ChronoUnit.SECONDS;
            case "", "ms", "milli", "millis", "millisecond", "milliseconds" -> ChronoUnit.MILLIS;
            case "µs", "micro", "micros", "microsecond", "microseconds" -> ChronoUnit.MICROS;
            case "ns", "nano", "nanos", "nanosecond", "nanoseconds" -> ChronoUnit.NANOS;
            default -> throw new IllegalArgumentException();
        };
        return Duration.of(Long.parseLong(quantity.group(1)), unit);
    }

    private static Matcher quantity(String text)
    {
        Matcher matcher = QUANTITY.matcher(text);
        checkArgument(matcher.matches());
        return matcher;
    }
}
