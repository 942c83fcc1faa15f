package dev.tidemark.writer.schema;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.schema.Options;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static java.util.stream.Collectors.joining;

/**
 * Keeps the options that name columns in step with renames and drops. {@link FlinkColumns} has those that hold Flink's SQL.
 */
final class ColumnOptions
{
    // Each has three groups: what comes before the columns, the columns, and the rest
    private static final Pattern ABOUT_COLUMNS = Pattern.compile("(fields\\.|file-index\\.[^.]+\\.|field\\.(?=[^.]+\\.vector-dim$))([^.]+)(\\..+)");
    private static final Pattern ABOUT_PARQUET_COLUMN = Pattern.compile("(parquet\\.[^#]+#)([^.]+)(.*)");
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
    private static final Set<String> OTHER_LISTS = Set.of(
            "changelog-producer.row-deduplicate-ignore-fields", "sink.clustering.by-columns", "clustering.columns");
    // These have rules of their own, or Paimon passes over a name in them that is no column
    private static final Set<String> UNCHECKED_LISTS = Set.of(
            "blob-field",
            "blob-descriptor-field",
            "blob.stored-descriptor-fields",
            "blob-view-field",
            "video-frame-field",
            "vector-field",
            "orc.bloom.filter.columns",
            "orc.column.encoding.direct");
    private static final Set<String> SHREDDING_SCHEMAS = Set.of("variant.shreddingSchema", "parquet.variant.shreddingSchema");

    private ColumnOptions() {}

    static Options renamed(Options options, String from, String to)
    {
        return rewrite(options, from, Optional.of(to));
    }

    static Options dropped(Options options, String column)
    {
        return rewrite(options, column, Optional.empty());
    }

    /**
     * An option that cannot do without the column.
     */
    static Optional<String> dependingOn(Options options, String column)
    {
        return options.asMap().keySet().stream()
                .filter(key -> (ESSENTIAL_LISTS.contains(key) && options.getList(key).contains(column))
                        || (key.endsWith(GROUP_SUFFIX) && subjects(key).contains(column)))
                .findFirst()
                .or(() -> pinning(options, column));
    }

    /**
     * An option under which Paimon lets the column have neither another name nor another type, since files were built for it.
     */
    static Optional<String> pinning(Options options, String column)
    {
        return IndexRules.KEY_INDEXES.stream().filter(key -> options.getList(key).contains(column)).findFirst();
    }

    /**
     * An option that names the column, in its key or in its value.
     */
    static Optional<String> naming(Options options, String column)
    {
        Map<String, String> rest = dropped(options, column).asMap();
        return options.asMap().entrySet().stream().filter(option -> !option.getValue().equals(rest.get(option.getKey()))).map(Map.Entry::getKey).findFirst();
    }

    /**
     * The columns that the key of an option is about.
     */
    static List<String> subjects(String key)
    {
        Matcher matcher = ABOUT_COLUMNS.matcher(key);
        return matcher.matches() ? Splitter.on(',').splitToList(matcher.group(2)) : List.of();
    }

    /**
     * Whether all that the option lists must be columns.
     */
    static boolean listsColumns(String key)
    {
        return ESSENTIAL_LISTS.contains(key) || OTHER_LISTS.contains(key) || LISTS_COLUMNS.matcher(key).matches();
    }

    /**
     * An index may name one key of a map, as in {@code attributes[colour]}.
     */
    static String withoutMapKey(String entry)
    {
        return entry.replaceFirst("(?s)\\[.*]$", "");
    }

    /**
     * @param to empty for a drop
     */
    private static Options rewrite(Options options, String from, Optional<String> to)
    {
        Map<String, String> result = new LinkedHashMap<>();
        options.asMap().forEach((key, value) -> {
            UnaryOperator<String> columnOf = entry ->
                    key.startsWith("file-index.") ? withoutMapKey(entry) : key.startsWith("orc.") ? entry.replaceFirst("\\..*", "") : entry;
            Matcher about = (key.startsWith("parquet.") ? ABOUT_PARQUET_COLUMN : ABOUT_COLUMNS).matcher(key);
            Optional<String> newKey = about.matches()
                    ? rewriteList(about.group(2), columnOf, from, to).map(columns -> about.group(1) + columns + about.group(3))
                    : Optional.of(key);
            Optional<String> newValue = Optional.of(value);
            if (listsColumns(key) || UNCHECKED_LISTS.contains(key)) {
                newValue = rewriteList(value, columnOf, from, to);
            }
            else if (SHREDDING_SCHEMAS.contains(key)) {
                newValue = rewriteRowType(value, from, to);
            }
            if (newKey.isPresent() && newValue.isPresent()) {
                result.put(newKey.get(), newValue.get());
            }
        });
        return Options.of(result);
    }

    /**
     * Empty if the last entry goes. A list without the column stays as it is.
     *
     * @param columnOf gives the column that an entry starts with
     */
    private static Optional<String> rewriteList(String list, UnaryOperator<String> columnOf, String from, Optional<String> to)
    {
        List<String> entries = Splitter.on(',').trimResults().omitEmptyStrings().splitToList(list);
        if (entries.stream().map(columnOf).noneMatch(from::equals)) {
            return Optional.of(list);
        }
        String rewritten = entries.stream()
                .flatMap(entry -> columnOf.apply(entry).equals(from) ? to.stream().map(name -> name + entry.substring(from.length())) : Stream.of(entry))
                .collect(joining(","));
        return rewritten.isEmpty() ? Optional.empty() : Optional.of(rewritten);
    }

    // The JSON of a ROW that has a field for each shredded column
    private static Optional<String> rewriteRowType(String json, String from, Optional<String> to)
    {
        JsonNode row;
        try {
            row = JsonObject.parseNode(json);
        }
        catch (IllegalArgumentException _) {
            return Optional.of(json);
        }
        for (Iterator<JsonNode> fields = row.path("fields").iterator(); fields.hasNext(); ) {
            if (fields.next() instanceof ObjectNode field && field.path("name").asText().equals(from)) {
                to.ifPresentOrElse(name -> field.put("name", name), fields::remove);
                return row.path("fields").isEmpty() ? Optional.empty() : Optional.of(row.toString());
            }
        }
        return Optional.of(json);
    }
}
