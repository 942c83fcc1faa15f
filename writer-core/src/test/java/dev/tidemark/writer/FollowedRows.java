package dev.tidemark.writer;

import com.google.common.base.Splitter;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.tidemark.reader.changes.Changes;
import io.trino.spi.type.Type;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

import static io.trino.spi.type.TypeUtils.readNativeValue;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Applies the changes of a {@link NumberTable} to a copy of its rows. A change that does not fit the copy fails, so none can be lost or
 * repeated unnoticed.
 */
final class FollowedRows
{
    private final Multiset<String> rows = HashMultiset.create();
    private final List<Integer> upsertKey;

    /**
     * @param upsertKey the columns by which a new row may replace an old one unannounced; empty if every old row has to be retracted
     */
    FollowedRows(List<String> start, List<Integer> upsertKey)
    {
        start.forEach(row -> rows.add(trim(row)));
        this.upsertKey = upsertKey;
    }

    /**
     * Lines such as {@code 4 +U 1,5}: the snapshot, the kind and the row.
     */
    static List<String> lines(Changes changes)
    {
        List<Type> types = changes.columns().stream().map(column -> column.type().storedType()).toList();
        List<String> lines = new ArrayList<>();
        changes.forEach((kind, page, position) -> lines.add("%s %s %s".formatted(
                changes.snapshot().id(),
                kind.symbol(),
                IntStream.range(0, types.size())
                        .mapToObj(column -> String.valueOf(readNativeValue(types.get(column), page.getBlock(column), position)))
                        .collect(joining(",")))));
        return lines;
    }

    void apply(Changes changes)
    {
        for (String line : lines(changes)) {
            List<String> parts = Splitter.on(' ').splitToList(line);
            String row = trim(parts.getLast());
            boolean adds = parts.get(1).startsWith("+");
            if (!upsertKey.isEmpty()) {
                assertThat(adds && rows.contains(row)).as("%s is repeated", line).isFalse();
                rows.removeIf(old -> keyOf(old).equals(keyOf(row)));
            }
            if (adds) {
                rows.add(row);
            }
            else if (upsertKey.isEmpty()) {
                assertThat(rows.remove(row)).as("%s retracts a row that is there", line).isTrue();
            }
        }
    }

    void check(String description, List<String> expected)
    {
        TableRows.assertSameRows(description, List.copyOf(rows), expected.stream().map(FollowedRows::trim).toList());
    }

    private List<String> keyOf(String row)
    {
        return upsertKey.stream().map(Splitter.on(',').splitToList(row)::get).toList();
    }

    // Columns that are added later are null in older rows
    private static String trim(String row)
    {
        return row.replaceFirst("(,null)+$", "");
    }
}
