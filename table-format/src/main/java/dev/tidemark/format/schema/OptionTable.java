package dev.tidemark.format.schema;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Sets;
import com.google.common.io.Resources;
import dev.tidemark.Internal;
import dev.tidemark.format.schema.TableOption.Condition;
import dev.tidemark.format.schema.TableOption.Handling;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Locale.ROOT;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

/**
 * Every option that Paimon may store in a table, classed as obeyed, harmless or refused. The rows come from {@link OptionKeys}
 * and {@code options.txt}. A key that is in no row is the user's own, such as {@code owner.team}, and is kept without a meaning.
 */
@Internal
public final class OptionTable
{
    private static final List<TableOption> ROWS = load();
    private static final ListMultimap<String, TableOption> BY_KEY = byKey();
    private static final List<Family> FAMILIES = ROWS.stream().filter(TableOption::isFamily).map(Family::of).collect(toImmutableList());

    private OptionTable() {}

    public static List<TableOption> rows()
    {
        return ROWS;
    }

    /**
     * The row of a key, of an alias, or of a member of a family.
     */
    public static Optional<TableOption> find(String key)
    {
        return matching(key).findFirst();
    }

    /**
     * The keys, as the schema stores them, whose values call for a kind of refusal.
     *
     * @param branch the one that the schema belongs to
     */
    public static List<String> refused(TableSchema schema, String branch, Handling handling)
    {
        Options options = schema.options();
        return options.asMap().entrySet().stream()
                .filter(option -> matching(option.getKey())
                        .filter(row -> row.handling() == handling)
                        // An older key is ignored if the key that has replaced it is set too
                        .filter(row -> row.isFamily() || options.storedKey(row.key()).equals(option.getKey()))
                        .anyMatch(row -> row.refuses(option.getValue(), schema, branch)))
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }

    /**
     * The column that a key such as {@code fields.price.stats-mode} is about.
     */
    public static Optional<String> subject(String key)
    {
        return FAMILIES.stream().map(family -> family.pattern().matcher(key)).filter(Matcher::matches).findFirst().map(matcher -> matcher.group(1));
    }

    static List<String> aliases(String key)
    {
        for (TableOption row : BY_KEY.get(key)) {
            if (row.key().equals(key)) {
                return row.aliases();
            }
        }
        return List.of();
    }

    private static Stream<TableOption> matching(String key)
    {
        if (BY_KEY.containsKey(key)) {
            return BY_KEY.get(key).stream();
        }
        return FAMILIES.stream().filter(family -> family.pattern().matcher(key).matches()).map(Family::row);
    }

    private static ListMultimap<String, TableOption> byKey()
    {
        ImmutableListMultimap.Builder<String, TableOption> rows = ImmutableListMultimap.builder();
        ROWS.forEach(row -> rows.put(row.key(), row));
        ROWS.forEach(row -> row.aliases().forEach(alias -> rows.put(alias, row)));
        return rows.build();
    }

    private static List<TableOption> load()
    {
        Map<String, String> kinds = OptionKeys.all().stream().collect(toImmutableMap(OptionKey::key, OptionKey::kind));
        List<TableOption> rows = new ArrayList<>();
        boolean properties = false;
        try {
            for (String line : Resources.readLines(Resources.getResource(OptionTable.class, "options.txt"), UTF_8)) {
                if (line.startsWith("[")) {
                    properties = line.equals("[properties]");
                }
                else if (!line.isBlank() && !line.startsWith("#")) {
                    rows.add(parse(line, properties, kinds));
                }
            }
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Stream<TableOption> obeyed = Sets.difference(kinds.keySet(), rows.stream().map(TableOption::key).collect(toSet())).stream()
                .map(key -> new TableOption(key, Handling.OBEYED, requireNonNull(kinds.get(key)), List.of(), Condition.ALWAYS, List.of(), !key.contains("*")));
        return Stream.concat(obeyed, rows.stream()).collect(toImmutableList());
    }

    private static TableOption parse(String line, boolean property, Map<String, String> declared)
    {
        List<String> cells = Splitter.on(' ').omitEmptyStrings().trimResults().limit(4).splitToList(line);
        Map<String, String> details = cells.size() < 4 ? ImmutableMap.of() : Splitter.on(' ').withKeyValueSeparator('=').split(cells.get(3));
        Splitter items = Splitter.on('|').omitEmptyStrings();
        return new TableOption(
                cells.get(0),
                Handling.valueOf(constant(cells.get(1))),
                declared.getOrDefault(cells.get(0), cells.get(2)),
                items.splitToList(details.getOrDefault("unless", "")),
                Condition.valueOf(constant(details.getOrDefault("when", "always"))),
                items.splitToList(details.getOrDefault("alias", "")),
                property);
    }

    private static String constant(String spelling)
    {
        return spelling.toUpperCase(ROOT).replace('-', '_');
    }

    private record Family(TableOption row, Pattern pattern)
    {
        static Family of(TableOption row)
        {
            return new Family(row, Pattern.compile(Splitter.on('*').splitToStream(row.key()).map(Pattern::quote).collect(joining("(.+)")), Pattern.DOTALL));
        }
    }
}
