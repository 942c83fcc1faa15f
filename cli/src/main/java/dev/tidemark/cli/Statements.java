package dev.tidemark.cli;

import com.google.common.base.CharMatcher;
import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;

import java.util.List;

/**
 * A script cut at the semicolons that are outside quotes and comments.
 *
 * @param rest what follows the last semicolon; empty if that is only space and comments
 */
@Internal
public record Statements(List<String> complete, String rest)
{
    private static final CharMatcher LINE_END = CharMatcher.anyOf("\r\n");

    public static Statements split(String script)
    {
        ImmutableList.Builder<String> complete = ImmutableList.builder();
        int start = 0;
        int position = 0;
        boolean hasText = false;
        while (position < script.length()) {
            char character = script.charAt(position);
            if (script.startsWith("--", position)) {
                int end = LINE_END.indexIn(script, position);
                position = end < 0 ? script.length() : end + 1;
            }
            else if (script.startsWith("/*", position)) {
                hasText |= script.indexOf("*/", position + 2) < 0;
                position = after(script, "*/", position + 2);
            }
            else if (character == '\'' || character == '"') {
                hasText = true;
                position = after(script, String.valueOf(character), position + 1);
            }
            else if (character == ';') {
                if (hasText) {
                    complete.add(script.substring(start, position).strip());
                }
                hasText = false;
                position++;
                start = position;
            }
            else {
                hasText |= !Character.isWhitespace(character);
                position++;
            }
        }
        return new Statements(complete.build(), hasText ? script.substring(start) : "");
    }

    /**
     * The statements of a script that has ended, whose last one needs no semicolon.
     */
    public List<String> all()
    {
        return rest.isEmpty() ? complete : ImmutableList.<String>builder().addAll(complete).add(rest.strip()).build();
    }

    private static int after(String script, String end, int from)
    {
        int position = script.indexOf(end, from);
        return position < 0 ? script.length() : position + end.length();
    }
}
