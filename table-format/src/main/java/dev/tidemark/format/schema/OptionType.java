package dev.tidemark.format.schema;

import com.google.common.base.Splitter;
import dev.tidemark.Internal;
import io.trino.spi.TrinoException;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_DEFINITION;
import static java.util.Locale.ROOT;

/**
 * One of Paimon's ways to spell the value of an option.
 *
 * @param kind boolean, int, long, double, size, duration or text; else the allowed values, with {@code |} between them
 * @param expected what an error says that the value must be
 */
@Internal
public record OptionType<T>(String kind, String expected, Function<String, T> parser)
{
    private static final Pattern QUANTITY = Pattern.compile("(\\d+)\\s*(\\S*)");

    static final OptionType<Boolean> BOOLEAN = folded("boolean", "true or false", text -> {
        checkArgument(text.equals("true") || text.equals("false"));
        return text.equals("true");
    });
    static final OptionType<Integer> INT = folded("int", "a whole number", Integer::parseInt);
    static final OptionType<Long> LONG = folded("long", "a whole number", Long::parseLong);
    static final OptionType<Double> DOUBLE = folded("double", "a number", Double::parseDouble);
    static final OptionType<Long> SIZE = folded("size", "a size such as '128 mb'", OptionType::parseSize);
    static final OptionType<Duration> DURATION = folded("duration", "a duration such as '30 s', '10 min', '8 h' or '7 d'", OptionType::parseDuration);
    static final OptionType<String> TEXT = new OptionType<>("text", "text", text -> text);
    static final OptionType<List<String>> LIST = new OptionType<>("text", "a list", Splitter.on(',').trimResults().omitEmptyStrings()::splitToList);

    /**
     * Empty for a kind that lists its values.
     */
    public static Optional<OptionType<?>> ofKind(String kind)
    {
        return Stream.<OptionType<?>>of(BOOLEAN, INT, LONG, DOUBLE, SIZE, DURATION, TEXT).filter(type -> type.kind.equals(kind)).findFirst();
    }

    /**
     * Text that a definition is checked against, and that is read as it is stored.
     */
    static OptionType<String> oneOf(String values)
    {
        return new OptionType<>(values, values, text -> text);
    }

    static <E extends Enum<E>> OptionType<E> constantOf(Class<E> type)
    {
        List<String> values = Stream.of(type.getEnumConstants()).map(Options::spelling).toList();
        return folded(String.join("|", values), "one of " + String.join(", ", values), text -> Enum.valueOf(type, text.replace('-', '_').toUpperCase(ROOT)));
    }

    public T parse(String key, String text)
    {
        try {
            return parser.apply(text);
        }
        catch (IllegalArgumentException | ArithmeticException e) {
            throw new TrinoException(PAIMON_INVALID_DEFINITION, "Option '%s' is '%s', but must be %s".formatted(key, text, expected), e);
        }
    }

    private static <T> OptionType<T> folded(String kind, String expected, Function<String, T> parser)
    {
        return new OptionType<>(kind, expected, text -> parser.apply(text.strip().toLowerCase(ROOT)));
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
