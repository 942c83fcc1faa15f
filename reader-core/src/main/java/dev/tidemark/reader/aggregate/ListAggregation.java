package dev.tidemark.reader.aggregate;

import com.google.common.base.Splitter;
import com.google.common.collect.Sets;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.type.TypeKind;
import io.airlift.slice.Slice;
import org.jspecify.annotations.Nullable;

import java.util.Set;

import static io.airlift.slice.Slices.utf8Slice;

final class ListAggregation
        implements Fold
{
    private final String delimiter;
    private final Splitter splitter;
    private final boolean distinct;

    ListAggregation(Declaration declaration)
    {
        declaration.requireKind(TypeKind.VARCHAR);
        this.delimiter = declaration.get(OptionKeys.FIELD_LIST_AGG_DELIMITER);
        this.splitter = Splitter.on(delimiter.isEmpty() ? " " : delimiter);
        this.distinct = declaration.get(OptionKeys.FIELD_DISTINCT);
    }

    @Override
    public @Nullable Object add(@Nullable Object state, @Nullable Object input)
    {
        String addition = text(input);
        if (addition.isBlank()) {
            return state;
        }
        String list = text(state);
        if (list.isBlank()) {
            return input;
        }
        if (!distinct) {
            return utf8Slice(list + delimiter + addition);
        }

        Set<String> seen = Sets.newHashSet(splitter.split(list));
        StringBuilder result = new StringBuilder(list);
        for (String token : splitter.split(addition)) {
            if (!token.isBlank() && seen.add(token)) {
                result.append(delimiter).append(token);
            }
        }
        return utf8Slice(result.toString());
    }

    private static String text(@Nullable Object value)
    {
        return value == null ? "" : ((Slice) value).toStringUtf8();
    }
}
