package dev.tidemark.writer;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.history.KeyVersions;
import dev.tidemark.reader.history.TableChanges;
import io.trino.spi.predicate.TupleDomain;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * What a reader saw of a {@link NumberTable} at some instants, to hold its history against.
 */
public final class RecordedHistory
{
    private final NumberTable table;
    private final NavigableMap<Instant, List<String>> seen = new TreeMap<>();

    public RecordedHistory(NumberTable table)
    {
        this.table = table;
    }

    /**
     * What has been seen so far, for a copy of the table.
     */
    public RecordedHistory of(NumberTable copy)
    {
        RecordedHistory history = new RecordedHistory(copy);
        history.seen.putAll(seen);
        return history;
    }

    public void record()
    {
        seen.put(table.clock().instant(), table.rows());
    }

    public List<Instant> instants()
    {
        return List.copyOf(seen.keySet());
    }

    public void forgetBefore(Instant instant)
    {
        seen.headMap(instant).clear();
    }

    public void check(Instant instant)
    {
        TableRows.assertSameRows("the state at " + instant, table.rows(new Version.AtInstant(instant)), seen.floorEntry(instant).getValue());
    }

    /**
     * Checks every instant, the changes and, if the table has a key, the versions. No column may have been dropped.
     */
    public void checkAll()
    {
        seen.keySet().forEach(this::check);
        checkHistoryTables();
    }

    public void checkHistoryTables()
    {
        TableState latest = TableState.resolve(table.table(), Version.LATEST);
        checkChanges(latest);
        if (latest.schema().hasPrimaryKey()) {
            checkVersions(latest);
        }
    }

    private void checkChanges(TableState latest)
    {
        TableChanges history = new TableChanges(latest, false);
        int width = latest.schema().fields().size();
        List<List<String>> changes = NumberTable.read(
                        history.columns().subList(0, width + 3), List.of(history), (all, memory) -> all.read(TupleDomain.all(), memory))
                .stream().map(Splitter.on(',')::splitToList).toList();
        seen.forEach((instant, rows) -> {
            Instant previous = seen.lowerKey(instant);
            if (previous == null) {
                return;
            }
            List<String> came = new ArrayList<>(widen(seen.get(previous), width));
            List<String> left = new ArrayList<>(widen(rows, width));
            changes.stream()
                    .filter(change -> previous.toEpochMilli() < millis(change.getLast()) && millis(change.getLast()) <= instant.toEpochMilli())
                    .forEach(change -> (Set.of("insert", "update_after").contains(change.getFirst()) ? came : left)
                            .add(String.join(",", change.subList(1, width + 1))));
            TableRows.assertSameRows("the changes up to " + instant, came, left);
        });
    }

    private void checkVersions(TableState latest)
    {
        KeyVersions history = new KeyVersions(latest);
        List<List<String>> versions = NumberTable.read(
                        history.columns(),
                        history.plan(TupleDomain.all()),
                        (task, memory) ->
                                history.read(NumberTable.reader(), task, TupleDomain.all(), memory))
                .stream().map(Splitter.on(',').limit(4)::splitToList).toList();
        seen.forEach((instant, rows) -> TableRows.assertSameRows(
                "the versions at " + instant,
                versions.stream()
                        .filter(parts -> millis(parts.get(1)) <= instant.toEpochMilli() && instant.toEpochMilli() < millis(parts.get(2)))
                        .map(List::getLast)
                        .toList(),
                widen(rows, latest.schema().fields().size())));
    }

    private static List<String> widen(List<String> rows, int width)
    {
        return rows.stream().map(row -> row + ",null".repeat(width - 1 - CharMatcher.is(',').countIn(row))).toList();
    }

    private static long millis(String instant)
    {
        return instant.equals("null") ? Long.MAX_VALUE : Instant.parse(instant).toEpochMilli();
    }
}
