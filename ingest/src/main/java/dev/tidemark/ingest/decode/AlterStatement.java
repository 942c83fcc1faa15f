package dev.tidemark.ingest.decode;

import dev.tidemark.format.type.DataType;
import dev.tidemark.ingest.event.Event;
import dev.tidemark.ingest.event.Origin;

import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

/**
 * Finds in an {@code ALTER TABLE} what no list of columns can tell: renames, drops, and the values that old rows get.
 */
final class AlterStatement
{
    private static final Pattern TOKEN = Pattern.compile(
            "(?<comment>/\\*.*?\\*/|(?:-- "
                    + "|#)[^\\n]*+)|`(?:[^`]++|``)*+`|\"(?:[^\"]++|\"\")*+\"|'(?:[^'\\\\]++|\\\\.|'')*+'|-?\\d++(?:\\.\\d++)?(?![\\p{L}_$])|[\\p{L}\\p{N}_$]++|\\S",
            Pattern.DOTALL);
    private static final Pattern NUMBER_TYPE = Pattern.compile("(TINY|SMALL|MEDIUM|BIG)?INT|INTEGER|DECIMAL|NUMERIC|FLOAT|DOUBLE|REAL|BOOL|BOOLEAN");
    private static final Pattern TEXT_TYPE = Pattern.compile("(VAR)?CHAR|(TINY|MEDIUM|LONG)?TEXT");
    private static final Set<String> NOT_COLUMNS = Set.of(
            "INDEX", "KEY", "PRIMARY", "FOREIGN", "CHECK", "CONSTRAINT", "PARTITION", "UNIQUE", "FULLTEXT", "SPATIAL", "SYSTEM", "PERIOD");
    private static final String RENAMED = "got its name by a rename";

    private final Map<String, String> renamed = new LinkedHashMap<>();
    private final List<String> dropped = new ArrayList<>();
    private final Map<String, Event.Fill> filled = new LinkedHashMap<>();

    private Optional<String> unlogged = Optional.empty();

    private AlterStatement() {}

    static Event.Define parse(Origin origin, String sql)
    {
        AlterStatement statement = new AlterStatement();
        Deque<String> tokens = new ArrayDeque<>();
        for (Matcher matcher = TOKEN.matcher(sql); matcher.find(); ) {
            if (matcher.group("comment") == null) {
                tokens.add(matcher.group());
            }
        }
        if (skip(tokens, "RENAME")) {
            statement.unlogged = Optional.of(RENAMED);
        }
        else if (skip(tokens, "ALTER")) {
            skip(tokens, "ONLINE");
            skip(tokens, "IGNORE");
            if (skip(tokens, "TABLE")) {
                skipCondition(tokens);
                do {
                    name(tokens);
                }
                while (skip(tokens, "."));
                while (!tokens.isEmpty()) {
                    statement.read(nextClause(tokens));
                }
            }
        }
        return new Event.Define(origin, statement.renamed, statement.dropped, statement.filled, statement.unlogged);
    }

    private void read(Deque<String> clause)
    {
        String opening = clause.stream().limit(2).collect(joining(" ")).toUpperCase(ENGLISH);
        if (opening.matches("(TRUNCATE|DROP|EXCHANGE|DISCARD|IMPORT) (PARTITION|TABLESPACE)")) {
            unlogged = Optional.of("ran " + opening);
        }
        else if (opening.matches("RENAME (?!(COLUMN|INDEX|KEY)$).*")) {
            unlogged = Optional.of(RENAMED);
        }
        else if (skip(clause, "RENAME") && skip(clause, "COLUMN")) {
            skipCondition(clause);
            String from = name(clause);
            skip(clause, "TO");
            rename(from, name(clause));
        }
        else if (skip(clause, "CHANGE") && isColumn(clause)) {
            rename(name(clause), name(clause));
        }
        else if (skip(clause, "DROP") && isColumn(clause)) {
            dropped.add(name(clause));
        }
        else if (skip(clause, "ADD") && isColumn(clause)) {
            skip(clause, "(");
            while (!clause.isEmpty()) {
                Deque<String> column = nextClause(clause);
                readDefault(name(column), column);
            }
        }
    }

    private void readDefault(String name, Deque<String> definition)
    {
        DataType declared = MySqlTypes.of(String.join(" ", definition).replaceAll(" ?([(,]) | (\\))", "$1$2").replaceFirst("(?is) (default|comment) .*", ""));
        String type = name(definition).toUpperCase(ENGLISH);
        String words = " " + String.join(" ", definition).toUpperCase(ENGLISH) + " ";
        while (!definition.isEmpty() && !skip(definition, "DEFAULT")) {
            definition.removeFirst();
        }
        if (skip(definition, "NULL")) {
            return;
        }
        // A timestamp's literal is in the session's zone, and a binary one is not Base64
        boolean plain = NUMBER_TYPE.matcher(type).matches() || TEXT_TYPE.matcher(type).matches();
        if (!definition.isEmpty()) {
            filled.put(name, new Event.Fill(
                    declared, plain || Set.of("ENUM", "DATE", "DATETIME", "TIME").contains(type) ? literal(definition) : Optional.empty()));
        }
        else if (words.contains(" AS ( ") || words.contains(" AUTO_INCREMENT ")) {
            filled.put(name, new Event.Fill(declared, Optional.empty()));
        }
        else if (words.contains(" NOT NULL ")) {
            filled.put(name, new Event.Fill(declared, plain ? Optional.of(TEXT_TYPE.matcher(type).matches() ? "" : 0L) : Optional.empty()));
        }
    }

    private static Optional<Object> literal(Deque<String> tokens)
    {
        String token = tokens.removeFirst();
        if (token.length() > 1 && token.startsWith("'") && !token.contains("\\")) {
            return Optional.of(token.substring(1, token.length() - 1).replace("''", "'"));
        }
        if (token.equalsIgnoreCase("TRUE") || token.equalsIgnoreCase("FALSE")) {
            return Optional.of(token.equalsIgnoreCase("TRUE") ? 1L : 0L);
        }
        return token.matches("-?\\d{1,65}(\\.\\d{1,30})?") ? Optional.of(new BigDecimal(token)) : Optional.empty();
    }

    private void rename(String from, String to)
    {
        if (!from.equals(to)) {
            renamed.put(from, to);
        }
    }

    private static boolean isColumn(Deque<String> clause)
    {
        boolean column = skip(clause, "COLUMN") || (!clause.isEmpty() && !NOT_COLUMNS.contains(clause.getFirst().toUpperCase(ENGLISH)));
        skipCondition(clause);
        return column;
    }

    /**
     * The tokens up to the next comma outside brackets.
     */
    private static Deque<String> nextClause(Deque<String> tokens)
    {
        Deque<String> clause = new ArrayDeque<>();
        int depth = 0;
        while (!tokens.isEmpty() && !(depth <= 0 && skip(tokens, ","))) {
            clause.add(tokens.removeFirst());
            if (clause.getLast().equals("(")) {
                depth++;
            }
            else if (clause.getLast().equals(")")) {
                depth--;
            }
        }
        return clause;
    }

    private static void skipCondition(Deque<String> tokens)
    {
        if (skip(tokens, "IF")) {
            skip(tokens, "NOT");
            skip(tokens, "EXISTS");
        }
    }

    private static boolean skip(Deque<String> tokens, String word)
    {
        boolean matches = word.equalsIgnoreCase(tokens.peekFirst());
        if (matches) {
            tokens.removeFirst();
        }
        return matches;
    }

    private static String name(Deque<String> tokens)
    {
        String token = requireNonNullElse(tokens.pollFirst(), "");
        if (token.length() > 1 && (token.startsWith("`") || token.startsWith("\""))) {
            String quote = token.substring(0, 1);
            return token.substring(1, token.length() - 1).replace(quote + quote, quote);
        }
        return token;
    }
}
