package dev.tidemark.reader.aggregate;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.type.TypeKind;
import io.airlift.slice.Slice;
import org.jspecify.annotations.Nullable;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;

import static io.airlift.slice.Slices.utf8Slice;

final class ListAggregation
        implements Fold
{
    // A string, and its entry in a collection
    private static final int PART_BYTES = 104;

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
        if (state instanceof Text open) {
            return open.add(addition);
        }
        String list = text(state);
        if (list.isBlank()) {
            return input;
        }
        return (distinct ? new DistinctTokens(list) : new Parts(list)).add(addition);
    }

    private static String text(@Nullable Object value)
    {
        return value == null ? "" : ((Slice) value).toStringUtf8();
    }

    /**
     * A list that is not blank.
     */
    private abstract static class Text
            implements OpenState
    {
        // Of all that was ever added
        private long bytes;

        abstract Object add(String addition);

        abstract Object addFirst(String first);

        @Override
        public Object addBefore(@Nullable Object input)
        {
            String first = text(input);
            return first.isBlank() ? this : addFirst(first);
        }

        String counted(String part)
        {
            bytes += PART_BYTES + part.length();
            return part;
        }

        @Override
        public long retainedBytes()
        {
            return bytes;
        }
    }

    private final class Parts
            extends Text
    {
        private final Deque<String> parts = new ArrayDeque<>(4);

        Parts(String first)
        {
            parts.add(counted(first));
        }

        @Override
        Object add(String addition)
        {
            parts.addLast(counted(addition));
            return this;
        }

        @Override
        Object addFirst(String first)
        {
            parts.addFirst(counted(first));
            return this;
        }

        @Override
        public Object toValue()
        {
            return utf8Slice(String.join(delimiter, parts));
        }
    }

    /**
     * The first input as it came, with its blanks and repeats, and then the tokens that it lacks.
     */
    private final class DistinctTokens
            extends Text
    {
        private final SequencedSet<String> later = new LinkedHashSet<>();
        private String head = "";
        private SequencedSet<String> headTokens = new LinkedHashSet<>();
        // Whether splitting the value would give back the tokens that it is joined of
        private boolean separable = !delimiter.isEmpty();

        DistinctTokens(String first)
        {
            setHead(first);
        }

        @Override
        Object add(String addition)
        {
            for (String token : splitter.split(addition)) {
                if (!token.isBlank() && !headTokens.contains(token) && later.add(token)) {
                    checkEnd(counted(token));
                }
            }
            return separable ? this : toValue();
        }

        @Override
        Object addFirst(String first)
        {
            headTokens.reversed().forEach(later::addFirst);
            setHead(first);
            headTokens.forEach(later::remove);
            return separable ? this : toValue();
        }

        private void setHead(String first)
        {
            head = counted(first);
            headTokens = new LinkedHashSet<>();
            for (String token : splitter.split(first)) {
                checkEnd(token);
                if (!token.isBlank()) {
                    headTokens.add(counted(token));
                }
            }
        }

        /**
         * With the delimiter {@code ||}, the tokens {@code a|} and {@code b} come apart as {@code a} and {@code |b}, which is how Paimon goes on.
         */
        private void checkEnd(String token)
        {
            separable &= delimiter.length() == 1 || (token + delimiter).indexOf(delimiter) == token.length();
        }

        @Override
        public Object toValue()
        {
            return utf8Slice(String.join(delimiter, Iterables.concat(List.of(head), later)));
        }
    }
}
