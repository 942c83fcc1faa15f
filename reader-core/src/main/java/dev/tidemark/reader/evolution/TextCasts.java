package dev.tidemark.reader.evolution;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import com.google.common.math.LongMath;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.TypeKind;
import io.airlift.slice.Slice;
import io.trino.spi.block.Block;
import io.trino.spi.block.SqlMap;
import io.trino.spi.block.SqlRow;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Strings.padEnd;
import static io.trino.spi.type.Timestamps.NANOSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_NANOSECOND;
import static io.trino.spi.type.TypeUtils.readNativeValue;
import static java.time.ZoneOffset.UTC;
import static java.util.Locale.ROOT;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

/**
 * How Paimon prints values as text and parses them back.
 */
final class TextCasts
{
    private static final Pattern INTEGER = Pattern.compile("([+-]?\\d+)(?:\\.\\d*)?");
    private static final Pattern DIGITS = Pattern.compile("-?\\d+");
    private static final Pattern DATE = Pattern.compile("(\\d+)-(\\d+)(?:-(\\d+))?(?: .*)?");
    private static final Pattern TIME = Pattern.compile("(\\d{1,2}):(\\d{1,2})(?::(\\d{1,2})(?:\\.(\\d{0,9}))?)?");
    private static final Pattern TIMESTAMP = Pattern.compile("(\\d{4})-(\\d{1,2})-(\\d{1,2})(?: (.+))?");
    private static final DateTimeFormatter SECONDS = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", ROOT);
    private static final DateTimeFormatter SECONDS_OF_DAY = DateTimeFormatter.ofPattern("HH:mm:ss", ROOT);

    private TextCasts() {}

    static Optional<Function<Object, String>> printer(DataType type)
    {
        return switch (type) {
            case Atomic atomic -> Optional.ofNullable(atomicPrinter(atomic));
            case DataType.ArrayOf array -> positionPrinter(array.element()).map(element -> value -> {
                Block elements = (Block) value;
                return join(elements.getPositionCount(), index -> element.print(elements, index), "[", "]");
            });
            case DataType.MapOf map -> positionPrinter(map.key()).flatMap(key -> positionPrinter(map.value()).map(item -> value -> {
                SqlMap entries = (SqlMap) value;
                int offset = entries.getRawOffset();
                IntFunction<String> keys = index -> key.print(entries.getRawKeyBlock(), offset + index);
                return join(entries.getSize(), index -> keys.apply(index) + " -> " + item.print(entries.getRawValueBlock(), offset + index), "{", "}");
            }));
            case DataType.RowOf row -> rowPrinter(row);
            case DataType.MultisetOf _, DataType.Unsupported _ -> Optional.empty();
        };
    }

    static Optional<Function<String, @Nullable Object>> parser(Atomic type)
    {
        return Optional.ofNullable(switch (type.kind()) {
            case BOOLEAN -> TextCasts::parseBoolean;
            case TINYINT, SMALLINT, INT, BIGINT -> text -> parseInteger(text, type);
            case FLOAT -> text -> Casts.toNumber(Float.parseFloat(text), type);
            case DOUBLE -> Double::parseDouble;
            case DECIMAL -> text -> Casts.toNumber(new BigDecimal(text), type);
            case DATE -> text -> DIGITS.matcher(text).matches() ? Integer.parseInt(text) : parseDate(text).toEpochDay();
            case TIME -> text -> PICOSECONDS_PER_MILLISECOND
                    * (DIGITS.matcher(text).matches() ? Integer.parseInt(text) : parseTime(text).toNanoOfDay() / NANOSECONDS_PER_MILLISECOND);
            case TIMESTAMP, TIMESTAMP_LTZ -> text -> TimeCasts.fromWallClock(parseWallClock(text, type), type);
            case CHAR, VARCHAR, BINARY, VARBINARY, VARIANT -> null;
        });
    }

    private static @Nullable Function<Object, String> atomicPrinter(Atomic type)
    {
        return switch (type.kind()) {
            case BOOLEAN, TINYINT, SMALLINT, INT, BIGINT, DOUBLE -> Object::toString;
            case FLOAT -> value -> Casts.number(value, type).toString();
            case DECIMAL -> value -> ((BigDecimal) Casts.number(value, type)).toPlainString();
            case CHAR, VARCHAR, BINARY, VARBINARY -> value -> ((Slice) value).toStringUtf8();
            case DATE -> value -> LocalDate.ofEpochDay((long) value).toString();
            case TIME -> value -> {
                LocalTime time = LocalTime.ofNanoOfDay((long) value / PICOSECONDS_PER_NANOSECOND);
                String fraction = fraction(time.getNano(), 1);
                return SECONDS_OF_DAY.format(time) + (type.size() == 0 ? "" : fraction.substring(0, Math.min(fraction.length(), type.size() + 1)));
            };
            case TIMESTAMP, TIMESTAMP_LTZ -> value -> {
                LocalDateTime time = LocalDateTime.ofInstant(TimeCasts.wallClock(value, type), UTC);
                return SECONDS.format(time) + fraction(time.getNano(), type.size());
            };
            case VARIANT -> null;
        };
    }

    private static String fraction(int nanos, int minimumDigits)
    {
        String digits = padEnd(CharMatcher.is('0').trimTrailingFrom(Strings.padStart(String.valueOf(nanos), 9, '0')), minimumDigits, '0');
        return digits.isEmpty() ? "" : "." + digits;
    }

    private static Optional<Function<Object, String>> rowPrinter(DataType.RowOf row)
    {
        List<PositionPrinter> members = row.fields().stream().flatMap(field -> positionPrinter(field.type()).stream()).toList();
        if (members.size() < row.fields().size()) {
            return Optional.empty();
        }
        return Optional.of(value -> {
            SqlRow values = (SqlRow) value;
            return join(members.size(), index -> members.get(index).print(values.getRawFieldBlock(index), values.getRawIndex()), "{", "}");
        });
    }

    private static Optional<PositionPrinter> positionPrinter(DataType type)
    {
        return printer(type).map(printer -> {
            Type stored = type.storedType();
            return (block, position) -> block.isNull(position) ? "null" : printer.apply(readNativeValue(stored, block, position));
        });
    }

    private static String join(int count, IntFunction<String> item, String prefix, String suffix)
    {
        return IntStream.range(0, count).mapToObj(item).collect(joining(", ", prefix, suffix));
    }

    private static boolean parseBoolean(String text)
    {
        return switch (text.toLowerCase(ROOT)) {
            case "t", "true", "y", "yes", "1" -> true;
            case "f", "false", "n", "no", "0" -> false;
            default -> throw new IllegalArgumentException("'%s' is not a boolean".formatted(text));
        };
    }

    private static long parseInteger(String text, Atomic type)
    {
        long value = Long.parseLong(match(INTEGER, text, "an integer").group(1));
        checkArgument(Long.valueOf(value).equals(Casts.toNumber(value, type)), "'%s' does not fit %s", text, type.kind());
        return value;
    }

    private static LocalDate parseDate(String text)
    {
        Matcher date = match(DATE, text, "a date");
        return LocalDate.of(number(date, 1, "0"), number(date, 2, "1"), number(date, 3, "1"));
    }

    private static LocalTime parseTime(String text)
    {
        Matcher time = match(TIME, text, "a time");
        int nanos = Integer.parseInt(padEnd(requireNonNullElse(time.group(4), ""), 9, '0'));
        return LocalTime.of(number(time, 1, "0"), number(time, 2, "0"), number(time, 3, "0"), nanos);
    }

    private static Instant parseWallClock(String text, Atomic type)
    {
        long unitNanos = LongMath.pow(10, 9 - type.size());
        if (type.kind() == TypeKind.TIMESTAMP && type.size() % 3 == 0 && DIGITS.matcher(text).matches()) {
            // A number counts units of the precision since 1970
            return Instant.EPOCH.plus(java.time.Duration.ofNanos(unitNanos).multipliedBy(Long.parseLong(text)));
        }
        Matcher timestamp = match(TIMESTAMP, text, "a timestamp");
        LocalTime time = timestamp.group(4) == null ? LocalTime.MIDNIGHT : parseTime(timestamp.group(4));
        // A day that the month lacks is taken for its last
        LocalDate date = LocalDate.of(number(timestamp, 1, "0"), 1, number(timestamp, 3, "1")).withMonth(number(timestamp, 2, "1"));
        return date.atTime(time.minusNanos(time.getNano() % unitNanos)).toInstant(UTC);
    }

    private static Matcher match(Pattern pattern, String text, String expected)
    {
        Matcher matcher = pattern.matcher(text);
        checkArgument(matcher.matches(), "'%s' is not %s", text, expected);
        return matcher;
    }

    private static int number(Matcher matcher, int group, String absent)
    {
        return Integer.parseInt(requireNonNullElse(matcher.group(group), absent));
    }

    private interface PositionPrinter
    {
        String print(Block block, int position);
    }
}
