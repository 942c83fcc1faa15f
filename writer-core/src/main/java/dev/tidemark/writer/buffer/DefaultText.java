package dev.tidemark.writer.buffer;

import com.google.common.base.CharMatcher;
import dev.tidemark.Internal;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.DataType.ArrayOf;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.DataType.MapOf;
import dev.tidemark.format.type.DataType.MultisetOf;
import dev.tidemark.format.type.DataType.RowOf;
import dev.tidemark.format.type.DataType.Unsupported;
import dev.tidemark.format.type.TypeJson;
import dev.tidemark.reader.evolution.Casts;
import io.trino.spi.block.ArrayBlockBuilder;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.MapBlockBuilder;
import io.trino.spi.block.RowBlockBuilder;
import io.trino.spi.block.ValueBlock;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static com.google.common.base.Preconditions.checkArgument;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.type.TypeUtils.writeNativeValue;

/**
 * Reads the text that Paimon keeps as a column's default. An array is {@code [1, 2]} or {@code ARRAY(1, 2)}, a map {@code {a -> 1}} or
 * {@code MAP(a, 1)}, and a row {@code {1, a}} or {@code STRUCT(1, a)}. Only the quotes around the whole text are removed.
 */
@Internal
public final class DefaultText
{
    private static final Pattern ENTRY = Pattern.compile("(.+?)\\s*->\\s*(.+)");
    private static final String NULL = "null";

    private DefaultText() {}

    /**
     * @return one value of the stored type
     * @throws RuntimeException that says why the text is no such value
     */
    public static ValueBlock parse(DataType type, String text)
    {
        checkArgument(
                type instanceof Atomic || CharMatcher.anyOf("\"\\").matchesNoneOf(text),
                "Paimon 2.0 and 2.1 read double quotes and backslashes in it differently");
        checkCastExists(type);
        BlockBuilder value = type.storedType().createBlockBuilder(null, 1);
        write(type, text.length() > 1 && text.startsWith("'") && text.endsWith("'") ? text.substring(1, text.length() - 1) : text, value);
        return value.buildValueBlock();
    }

    // Paimon looks up the casts of all parts first, so even an empty array needs one for its elements
    private static void checkCastExists(DataType type)
    {
        switch (type) {
            case Atomic atomic when Casts.find(DataType.STRING, atomic).isPresent() -> {}
            case ArrayOf array -> checkCastExists(array.element());
            case MapOf map -> List.of(map.key(), map.value()).forEach(DefaultText::checkCastExists);
            case RowOf row -> row.fields().forEach(member -> checkCastExists(member.type()));
            case Atomic _, MultisetOf _, Unsupported _ -> throw new IllegalArgumentException("Paimon has no text for a " + TypeJson.describe(type));
        }
    }

    private static void write(DataType type, String text, BlockBuilder output)
    {
        switch (type) {
            case ArrayOf array -> {
                List<String> elements = items(text, "[", "]").or(() -> arguments(text, "ARRAY")).orElseThrow(() -> malformed(text, "[a, b]"));
                ((ArrayBlockBuilder) output).buildEntry(builder -> elements.forEach(element -> writeItem(array.element(), element, builder)));
            }
            case MapOf _ when text.trim().equalsIgnoreCase(NULL) -> output.appendNull();
            case MapOf map -> writeMap(map, text, (MapBlockBuilder) output);
            case RowOf row -> {
                List<String> given = items(text, "{", "}").or(() -> arguments(text, "STRUCT")).orElseThrow(() -> malformed(text, "{a, b}"));
                List<String> members = given.isEmpty() ? Collections.nCopies(row.fields().size(), NULL) : given;
                checkArgument(members.size() == row.fields().size(), "%s has %s values for %s fields", text, members.size(), row.fields().size());
                ((RowBlockBuilder) output).buildEntry(builders -> {
                    for (int member = 0; member < members.size(); member++) {
                        writeItem(row.fields().get(member).type(), members.get(member), builders.get(member));
                    }
                });
            }
            case Atomic atomic -> writeNativeValue(type.storedType(), output, Casts.find(DataType.STRING, atomic).orElseThrow().apply(utf8Slice(text)));
            case MultisetOf _, Unsupported _ -> throw new IllegalStateException("No cast to " + type);
        }
    }

    private static void writeMap(MapOf map, String text, MapBlockBuilder output)
    {
        List<String> keysAndValues = items(text, "{", "}")
                .map(entries -> entries.stream().flatMap(entry -> keyAndValue(entry).stream()).toList())
                .or(() -> arguments(text, "MAP").filter(items -> items.size() % 2 == 0))
                .orElseThrow(() -> malformed(text, "{key -> value}"));
        Map<String, String> entries = new LinkedHashMap<>();
        for (int item = 0; item < keysAndValues.size(); item += 2) {
            checkArgument(!keysAndValues.get(item).equals(NULL), "%s has a null key", text);
            entries.put(keysAndValues.get(item), keysAndValues.get(item + 1));
        }
        output.strict().buildEntry((keys, values) -> entries.forEach((key, value) -> {
            write(map.key(), key, keys);
            writeItem(map.value(), value, values);
        }));
    }

    private static void writeItem(DataType type, String text, BlockBuilder output)
    {
        if (text.equals(NULL)) {
            output.appendNull();
        }
        else {
            write(type, text, output);
        }
    }

    private static List<String> keyAndValue(String entry)
    {
        Matcher matcher = ENTRY.matcher(entry);
        if (!matcher.matches()) {
            throw malformed(entry, "key -> value");
        }
        return List.of(matcher.group(1).trim(), matcher.group(2).trim());
    }

    private static Optional<List<String>> arguments(String text, String function)
    {
        String call = text.trim();
        return call.regionMatches(true, 0, function, 0, function.length()) ? items(call.substring(function.length()), "(", ")") : Optional.empty();
    }

    /**
     * The items between two brackets, split at the commas that are in no further brackets; empty if the text has other brackets.
     */
    private static Optional<List<String>> items(String text, String open, String close)
    {
        String whole = text.trim();
        if (!whole.startsWith(open) || !whole.endsWith(close) || CharMatcher.anyOf("\r\n").matchesAnyOf(whole)) {
            return Optional.empty();
        }
        String inside = whole.substring(1, whole.length() - 1).trim();
        List<String> items = new ArrayList<>();
        int depth = 0;
        int start = 0;
        for (int index = 0; index < inside.length(); index++) {
            switch (inside.charAt(index)) {
                case '[', '{', '(' -> depth++;
                case ']', '}', ')' -> depth = Math.max(0, depth - 1);
                case ',' -> {
                    if (depth == 0) {
                        items.add(inside.substring(start, index).trim());
                        start = index + 1;
                    }
                }
                default -> {}
            }
        }
        if (!inside.isEmpty()) {
            items.add(inside.substring(start).trim());
        }
        checkArgument(!items.contains(""), "%s has an empty item", text);
        return Optional.of(items);
    }

    private static IllegalArgumentException malformed(String text, String form)
    {
        return new IllegalArgumentException("%s is not of the form %s".formatted(text, form));
    }
}
