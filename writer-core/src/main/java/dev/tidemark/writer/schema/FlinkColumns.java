package dev.tidemark.writer.schema;

import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.DataType.ArrayOf;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.DataType.MapOf;
import dev.tidemark.format.type.DataType.RowOf;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import io.trino.spi.TrinoException;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static dev.tidemark.format.Errors.error;
import static dev.tidemark.writer.schema.TypeParts.is;
import static dev.tidemark.writer.schema.TypeParts.isText;
import static dev.tidemark.writer.schema.TypeParts.isTimestamp;
import static io.trino.spi.StandardErrorCode.COLUMN_ALREADY_EXISTS;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

/**
 * The computed and metadata columns and the watermark, which Flink keeps in options. In {@code schema.2.name} and {@code schema.2.expr},
 * 2 is the place among all of Flink's columns; the stored columns fill the other places in their order.
 * <p>
 * The places follow added and dropped columns. Expressions are Flink's SQL and are not rewritten: a change that would break one
 * is refused, as Flink refuses it.
 */
final class FlinkColumns
{
    private static final String PREFIX = "schema.";
    private static final String WATERMARK = PREFIX + "watermark";
    private static final String ROWTIME = WATERMARK + ".0.rowtime";
    private static final String STRATEGY = WATERMARK + ".0.strategy.expr";
    private static final Pattern COLUMN = Pattern.compile("schema\\.(0|[1-9]\\d{0,8})\\.(name|data-type|expr|metadata|virtual|comment)");
    // A text literal, a quoted name, or a word. A name before an opening bracket is a function's.
    private static final Pattern TOKEN = Pattern.compile("'[^']*+'|(?:`((?:[^`]++|``)*+)`|([\\p{L}_$][\\p{L}\\p{N}_$]*+))(\\s*\\()?");

    private FlinkColumns() {}

    /**
     * The options after one change of the columns.
     */
    static Options follow(Options options, List<Field> before, List<Field> after)
    {
        before.forEach(old -> checkUses(options, old, after.stream().filter(field -> field.id() == old.id()).findFirst()));
        SortedMap<Integer, Map<String, String>> described = described(options);
        if (described.isEmpty()) {
            return options;
        }
        // A field id, or the settings of a column that is not stored. Early releases of Flink's connector described stored columns too, which none reads.
        List<Object> columns = new ArrayList<>(ids(before));
        described.forEach((place, settings) -> {
            boolean stored = before.stream().anyMatch(field -> field.name().equals(settings.get("name")));
            if (!stored) {
                checkFree(after, settings.getOrDefault("name", ""), place);
            }
            if (!stored || hasSource(settings)) {
                columns.add(Math.min(place, columns.size()), settings);
            }
        });
        List<Integer> ids = ids(after);
        columns.removeIf(column -> column instanceof Integer id && !ids.contains(id));
        for (int index = 0; index < ids.size(); index++) {
            if (!columns.contains(ids.get(index))) {
                columns.add(index == 0 ? 0 : index == ids.size() - 1 ? columns.size() : columns.indexOf(ids.get(index - 1)) + 1, ids.get(index));
            }
        }

        Map<String, String> result = new LinkedHashMap<>(options.asMap());
        described.forEach((place, settings) -> settings.keySet().forEach(setting -> result.remove(PREFIX + place + "." + setting)));
        for (int place = 0; place < columns.size(); place++) {
            if (columns.get(place) instanceof Map<?, ?> settings) {
                for (Map.Entry<?, ?> setting : settings.entrySet()) {
                    result.put(PREFIX + place + "." + setting.getKey(), (String) setting.getValue());
                }
            }
        }
        return Options.of(result);
    }

    static void validate(TableSchema schema, Violations rules)
    {
        Options options = schema.options();
        SortedMap<Integer, Map<String, String>> added = described(options);
        added.values().removeIf(settings -> schema.field(settings.getOrDefault("name", "")).isPresent());
        added.forEach((place, settings) -> {
            String name = settings.getOrDefault("name", "");
            rules.require(place < schema.fields().size() + added.size(), "option 'schema.%s.name' puts Flink's column '%s' beyond the last place", place, name);
            rules.require(hasSource(settings), "Flink's column '%s' needs 'schema.N.expr' or 'schema.N.metadata' beside its 'schema.N.name'", name);
        });
        if (options.asMap().keySet().stream().anyMatch(key -> key.startsWith(WATERMARK))) {
            String rowtime = options.get(ROWTIME).orElse("");
            rules.require(options.contains(STRATEGY), "Flink's watermark needs '%s'", STRATEGY);
            boolean known = schema.field(rowtime).isPresent() || added.values().stream().anyMatch(settings -> rowtime.equals(settings.get("name")));
            rules.require(known, "'%s' names '%s', which is not a column of the table", ROWTIME, rowtime);
        }
    }

    // By place; only what has a name is a column
    private static SortedMap<Integer, Map<String, String>> described(Options options)
    {
        SortedMap<Integer, Map<String, String>> columns = new TreeMap<>();
        options.asMap().forEach((key, value) -> {
            Matcher column = COLUMN.matcher(key);
            if (column.matches()) {
                columns.computeIfAbsent(Integer.parseInt(column.group(1)), _ -> new LinkedHashMap<>()).put(column.group(2), value);
            }
        });
        columns.values().removeIf(settings -> !settings.containsKey("name"));
        return columns;
    }

    private static boolean hasSource(Map<String, String> settings)
    {
        return settings.containsKey("expr") || settings.containsKey("metadata");
    }

    private static void checkFree(List<Field> fields, String name, int place)
    {
        if (fields.stream().anyMatch(field -> field.name().equals(name))) {
            throw error(COLUMN_ALREADY_EXISTS, "Column '%s' already exists for Flink, which has it from the option 'schema.%s.name'", name, place);
        }
    }

    private static void checkUses(Options options, Field old, Optional<Field> now)
    {
        if (now.filter(field -> field.name().equals(old.name()) && field.type().equals(old.type())).isPresent()) {
            return;
        }
        new TreeMap<>(options.asMap()).forEach((key, value) -> {
            boolean isExpression = key.startsWith(PREFIX) && key.endsWith(".expr");
            Set<String> names = isExpression ? names(value) : key.equals(ROWTIME) ? Set.of(value) : Set.of();
            if (!names.contains(old.name())) {
                return;
            }
            // Flink takes a watermark only on milliseconds or less, and a computed column may hand its precision on
            boolean timesRows = key.startsWith(WATERMARK) || options.get(key.replaceFirst("expr$", "name")).equals(options.get(ROWTIME));
            if (now.filter(field -> field.name().equals(old.name()) && servesAlike(old.type(), field.type(), names, timesRows)).isEmpty()) {
                throw new TrinoException(
                        NOT_SUPPORTED,
                        "Cannot change column '%s' in this way: Flink's option '%s' = '%s' uses it. Drop or change that computed column or watermark first"
                                .formatted(old.name(), key, value));
            }
        });
    }

    /**
     * Whether an expression that mentions some names, and was valid on the old type, is valid on the new one.
     */
    private static boolean servesAlike(DataType from, DataType to, Set<String> names, boolean timesRows)
    {
        return switch (from) {
            case Atomic old when to instanceof Atomic now -> old.withNullable(true).equals(now.withNullable(true))
                    || (isText(old) && isText(now))
                    || (isInteger(old) && isInteger(now))
                    || (is(old, TypeKind.FLOAT) && is(now, TypeKind.DOUBLE))
                    || (old.kind() == now.kind() && !(timesRows && isTimestamp(now) && now.size() > 3));
            case ArrayOf old when to instanceof ArrayOf now -> servesAlike(old.element(), now.element(), names, timesRows);
            case MapOf old when to instanceof MapOf now -> servesAlike(old.value(), now.value(), names, timesRows);
            case RowOf old when to instanceof RowOf now -> old.fields().stream()
                    .filter(member -> names.contains(member.name()))
                    .allMatch(member -> now.fields().stream()
                            .anyMatch(same -> same.name().equals(member.name()) && servesAlike(member.type(), same.type(), names, timesRows)));
            default -> from.withNullable(true).equals(to.withNullable(true));
        };
    }

    private static boolean isInteger(DataType type)
    {
        return is(type, TypeKind.TINYINT, TypeKind.SMALLINT, TypeKind.INT, TypeKind.BIGINT);
    }

    private static Set<String> names(String expression)
    {
        return TOKEN.matcher(expression).results()
                .filter(token -> token.group(3) == null && !token.group().startsWith("'"))
                .map(token -> token.group(1) == null ? token.group(2) : token.group(1).replace("``", "`"))
                .collect(toImmutableSet());
    }

    private static List<Integer> ids(List<Field> fields)
    {
        return fields.stream().map(Field::id).toList();
    }
}
