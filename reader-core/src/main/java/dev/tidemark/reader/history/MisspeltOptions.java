package dev.tidemark.reader.history;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.tidemark.format.schema.OptionTable;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.lang.Math.abs;
import static java.lang.Math.min;
import static java.util.Comparator.comparingInt;
import static java.util.Locale.ROOT;

/**
 * Finds the option that a key was meant to be. Paimon keeps any key, so a slip such as {@code snapshot.time-retaned} silently leaves the default in force.
 */
final class MisspeltOptions
{
    private static final CharMatcher SEPARATORS = CharMatcher.anyOf("._- ");

    private MisspeltOptions() {}

    /**
     * Empty for an option of Paimon, and for a key that is far from all of them.
     */
    static Optional<String> meant(String key)
    {
        // A family such as parquet.* takes every key, so its members can still be slips
        if (OptionTable.find(key).filter(row -> !row.key().endsWith("*")).isPresent()) {
            return Optional.empty();
        }
        List<String> parts = Splitter.on('.').splitToList(key);
        String column = parts.size() > 2 ? parts.get(1) : "*";
        String typed = fold(key);
        return OptionTable.rows().stream()
                .filter(row -> !row.key().endsWith("*"))
                .flatMap(row -> Stream.concat(Stream.of(row.key().replace("*", column)), row.aliases().stream().filter(alias -> alias.contains("."))))
                .filter(known -> abs(known.length() - key.length()) <= allowedSlips(known) && slips(fold(known), typed) <= allowedSlips(known))
                .min(comparingInt(known -> slips(fold(known), typed)));
    }

    // A short key, such as 'type', is one letter away from many ordinary words
    private static int allowedSlips(String known)
    {
        return min(2, known.length() / 6);
    }

    private static String fold(String key)
    {
        return SEPARATORS.replaceFrom(key.toLowerCase(ROOT), '.');
    }

    /**
     * The least number of characters to add, remove, change or swap with a neighbour.
     */
    private static int slips(String from, String to)
    {
        int[][] costs = new int[from.length() + 1][to.length() + 1];
        costs[0] = IntStream.rangeClosed(0, to.length()).toArray();
        for (int row = 1; row <= from.length(); row++) {
            costs[row][0] = row;
            for (int column = 1; column <= to.length(); column++) {
                int changed = costs[row - 1][column - 1] + (from.charAt(row - 1) == to.charAt(column - 1) ? 0 : 1);
                int cost = min(changed, 1 + min(costs[row - 1][column], costs[row][column - 1]));
                boolean swapped = row > 1 && column > 1 && from.charAt(row - 1) == to.charAt(column - 2) && from.charAt(row - 2) == to.charAt(column - 1);
                costs[row][column] = swapped ? min(cost, 1 + costs[row - 2][column - 2]) : cost;
            }
        }
        return costs[from.length()][to.length()];
    }
}
