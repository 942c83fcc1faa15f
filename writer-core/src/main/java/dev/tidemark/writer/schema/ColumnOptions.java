package dev.tidemark.writer.schema;

import com.google.common.base.Splitter;
import dev.tidemark.format.schema.Options;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Keeps the options that name columns in step with renames and drops.
 */
final class ColumnOptions
{
    private static final Pattern ABOUT_COLUMNS = Pattern.compile("(fields\\.|file-index\\.[^.]+\\.)([^.]+)(\\..+)");
    private static final Pattern LISTS_COLUMNS = Pattern.compile("fields\\..+\\.sequence-group|file-index\\.[^.]+\\.columns");
    private static final String GROUP_SUFFIX = ".sequence-group";
    // Without one of their columns these would mean something else
    private static final Set<String> ESSENTIAL_LISTS = Set.of(
            "bucket-key",
            "sequence.field",
            "rowkind.field",
            "upsert-key",
            "record-level.time-field",
            "partial-update.remove-record-on-sequence-group");
    private static final Set<String> OTHER_LISTS = Set.of("changelog-producer.row-deduplicate-ignore-fields", "sink.clustering.by-columns", "clustering.columns");

    private ColumnOptions() {}

    static Options renamed(Options options, String from, String to)
    {
        return rewrite(options, name -> Optional.of(name.equals(from) ? to : name));
    }

    static Options dropped(Options options, String column)
    {
        return rewrite(options, name -> Optional.of(name).filter(other -> !other.equals(column)));
    }

    /**
     * An option that cannot do without the column.
     */
    static Optional<String> dependingOn(Options options, String column)
    {
        return options.asMap().keySet().stream()
                .filter(key -> ESSENTIAL_LISTS.contains(key) ? options.getList(key).contains(column) : key.endsWith(GROUP_SUFFIX) && subjects(key).contains(column))
                .findFirst();
    }

    /**
     * The columns that the key of an option is about.
     */
    static List<String> subjects(String key)
    {
        Matcher matcher = ABOUT_COLUMNS.matcher(key);
        return matcher.matches() ? Splitter.on(',').splitToList(matcher.group(2)) : List.of();
    }

    static boolean listsColumns(String key)
    {
        return ESSENTIAL_LISTS.contains(key) || OTHER_LISTS.contains(key) || LISTS_COLUMNS.matcher(key).matches();
    }

    private static Options rewrite(Options options, Function<String, Optional<String>> names)
    {
        Map<String, String> result = new LinkedHashMap<>();
        options.asMap().forEach((key, value) -> {
            Matcher about = ABOUT_COLUMNS.matcher(key);
            Optional<String> newKey = about.matches() ? rewrite(subjects(key), names).map(columns -> about.group(1) + columns + about.group(3)) : Optional.of(key);
            Optional<String> newValue = listsColumns(key) ? rewrite(options.getList(key), names) : Optional.of(value);
            if (newKey.isPresent() && newValue.isPresent()) {
                result.put(newKey.get(), newValue.get());
            }
        });
        return Options.of(result);
    }

    private static Optional<String> rewrite(List<String> columns, Function<String, Optional<String>> names)
    {
        return columns.stream().map(names).flatMap(Optional::stream).reduce((left, right) -> left + "," + right);
    }
}
