package dev.tidemark.ingest.condition;

import dev.tidemark.ingest.Setting;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.Identifier;
import io.trino.sql.tree.InListExpression;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.NodeLocation;
import io.trino.sql.tree.Predicate;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Advice for a condition whose quotes a shell has eaten: {@code 'status = ''up'''} arrives as {@code status = up}.
 */
final class Quoting
{
    private static final String RULE = "A shell drops single quotes within single quotes, even doubled ones, so put the condition in double quotes";

    static final String ADVICE = "%s: %s \"status = 'up'\"".formatted(RULE, Setting.BECOMES);

    private Quoting() {}

    /**
     * The flag as it would be written if the unknown names that something is compared with are meant as text. Empty if there are none.
     */
    static Optional<String> adviceOn(String text, Expression condition, Columns columns)
    {
        List<Identifier> words = comparedWords(condition).filter(word -> !columns.has(word.getValue())).toList();
        if (words.isEmpty()) {
            return Optional.empty();
        }
        String[] lines = text.split("\n", -1);
        for (Identifier word : words.reversed()) {
            NodeLocation place = word.getLocation().orElseThrow();
            String line = lines[place.getLineNumber() - 1];
            int start = line.offsetByCodePoints(0, place.getColumnNumber() - 1);
            lines[place.getLineNumber() - 1] = new StringBuilder(line).insert(start + word.getValue().length(), '\'').insert(start, '\'').toString();
        }
        String quoted = String.join("\n", lines).replaceAll("[\"$`\\\\]", "\\\\$0");
        return Optional.of("If text is meant, it needs single quotes. %s: %s \"%s\"".formatted(RULE, Setting.BECOMES, quoted));
    }

    private static Stream<Identifier> comparedWords(Node node)
    {
        boolean compares = node instanceof Predicate || node instanceof InListExpression;
        return node.getChildren().stream()
                .flatMap(child -> compares && child instanceof Identifier word && !word.isDelimited() ? Stream.of(word) : comparedWords(child));
    }
}
