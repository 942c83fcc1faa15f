package dev.tidemark.cli;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.StateCopy;
import dev.tidemark.format.snapshot.Tag;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.history.HistoryHealth;
import dev.tidemark.reader.history.TableHealth;
import dev.tidemark.reader.history.TableHealth.Bucket;
import io.airlift.units.DataSize;

import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

import static java.lang.Math.max;
import static java.lang.Math.toIntExact;
import static java.util.Comparator.comparingInt;
import static java.util.Locale.ENGLISH;

/**
 * A table's health, levels and timeline as text.
 */
final class TableReport
{
    private static final int BAR_WIDTH = 40;
    private static final int MAX_BUCKETS = 16;
    private static final int MAX_SNAPSHOTS = 20;
    private static final String SUMMARY = "%14s  %9s  %4s  %12s  %-26s  %4s  %s";

    private final PrintWriter out;
    private final DateTimeFormatter times;

    TableReport(PrintWriter out, ZoneId zone)
    {
        this.out = out;
        this.times = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss xxx", ENGLISH).withZone(zone);
    }

    void print(Table table, Instant now, boolean everything)
    {
        TableState state = TableState.resolve(table, Version.LATEST);
        TableHealth health = TableHealth.of(state, now);
        printHealth(table, health, HistoryHealth.of(table, now));
        printLevels(health.buckets(), everything ? Integer.MAX_VALUE : MAX_BUCKETS);
        printTimeline(table, everything);
        out.flush();
    }

    static String summaryHeader()
    {
        return SUMMARY.formatted("Live rows", "Size", "Runs", "Last commit", "Answers since", "Gaps", "Table");
    }

    /**
     * One line under {@link #summaryHeader}, and one for each piece of advice.
     */
    void printSummary(Table table, Instant now)
    {
        TableHealth health = TableHealth.of(TableState.resolve(table, Version.LATEST), now);
        line(SUMMARY,
                String.format(ENGLISH, "%,d", health.liveRows()),
                DataSize.succinctBytes(health.buckets().stream().mapToLong(Bucket::bytes).sum()),
                health.maxSortedRuns(),
                health.lastCommitAge().map(age -> duration(age) + " ago").orElse("none"),
                health.earliestInstant().map(times::format).orElse("none"),
                HistoryHealth.of(table, now).gaps().size(),
                table.name());
        health.advice().forEach(advice -> line("    %s", advice));
        out.flush();
    }

    /**
     * The first snapshot, and the last few or all.
     */
    static NavigableMap<Long, Snapshot> shownSnapshots(Table table, List<Long> ids, boolean everything)
    {
        NavigableMap<Long, Snapshot> shown = new TreeMap<>();
        Stream.concat(ids.stream().limit(1), ids.stream().skip(everything ? 0 : max(0, ids.size() - MAX_SNAPSHOTS)))
                .flatMap(id -> table.snapshots().find(id).stream())
                .forEach(snapshot -> shown.put(snapshot.id(), snapshot));
        return shown;
    }

    private void printHealth(Table table, TableHealth health, HistoryHealth history)
    {
        line("Table %s", table.name());
        figure("Age of the last commit", health.lastCommitAge().map(TableReport::duration));
        figure("Watermark lag", health.watermarkLag().map(TableReport::duration));
        figure("Most sorted runs in a bucket", Optional.of(health.maxSortedRuns()));
        figure("Live rows", Optional.of(String.format(ENGLISH, "%,d", health.liveRows())));
        figure("Stored rows per live row", ratio(health.storedRowsPerLiveRow()));
        figure("Bucket skew", ratio(health.bucketSkew()));
        figure("Compacted per byte written", ratio(health.compactedBytesPerByteWritten()));
        figure("Earliest answerable instant", health.earliestInstant().map(times::format));
        figure("Gaps in the history", Optional.of(history.gaps().size()).filter(count -> count > 0));
        history.gaps().forEach(gap -> line("    %s to %s", times.format(gap.from()), times.format(gap.until())));
        figure("Not archived yet", history.lag().map(lag -> count(lag.commits(), "commit") + (lag.commits() == 0 ? "" : ", for " + duration(lag.time()))));
        figure("History archive", history.size().map(size -> DataSize.succinctBytes(size.bytes()) + " in " + count(size.files(), "file")));
        line("%nAdvice");
        (health.advice().isEmpty() ? List.of("None.") : health.advice()).forEach(advice -> line("  %s", advice));
    }

    private void printLevels(List<Bucket> buckets, int limit)
    {
        line("%nLevels (a bar's length is its bytes)");
        List<Bucket> shown = buckets.size() <= limit
                ? buckets
                : buckets.stream().sorted(comparingInt(Bucket::sortedRuns).thenComparingLong(Bucket::bytes).reversed()).limit(limit).toList();
        long largest = max(1, shown.stream().flatMap(bucket -> bucket.levels().values().stream()).mapToLong(TableReport::bytes).max().orElse(0));
        for (Bucket bucket : shown) {
            line("  %sbucket %s: %s", bucket.partition().isEmpty() ? "" : bucket.partition() + " ", bucket.bucket(), count(bucket.sortedRuns(), "sorted run"));
            bucket.levels().forEach((level, files) -> line(
                    "    L%-2s %-" + BAR_WIDTH + "s %s, %s, %s",
                    level,
                    "█".repeat(toIntExact(Math.ceilDiv(bytes(files) * BAR_WIDTH, largest))),
                    count(files.size(), "file"),
                    count(files.stream().mapToLong(DataFile::rowCount).sum(), "row"),
                    DataSize.succinctBytes(bytes(files))));
        }
        if (buckets.isEmpty()) {
            line("  No files.");
        }
        else if (shown.size() < buckets.size()) {
            line("  These have the most sorted runs of %s buckets; --all shows the rest.", buckets.size());
        }
    }

    private void printTimeline(Table table, boolean everything)
    {
        line("%nTimeline (● snapshot, ◆ tagged, ◇ kept by its tag alone)");
        List<Long> ids = table.snapshots().ids();
        NavigableMap<Long, Snapshot> shown = shownSnapshots(table, ids, everything);
        ListMultimap<Long, String> tags = ArrayListMultimap.create();
        for (Tag tag : table.tags().all()) {
            if (StateCopy.isCopy(tag.snapshot())) {
                line("  ◇ %s  %6d  %-9s  %s", times.format(tag.snapshot().time()), StateCopy.shownId(tag.snapshot()), "ARCHIVED", tag.name());
                continue;
            }
            shown.putIfAbsent(tag.snapshot().id(), tag.snapshot());
            tags.put(tag.snapshot().id(), tag.name());
        }

        NavigableSet<Long> kept = new TreeSet<>(ids);
        for (Snapshot snapshot : shown.values()) {
            Long previous = shown.lowerKey(snapshot.id());
            if (previous != null && previous + 1 < snapshot.id()) {
                int hidden = kept.subSet(previous, false, snapshot.id(), false).size();
                line("  ┆ %s", hidden == 0 ? count(snapshot.id() - previous - 1, "expired snapshot") : count(hidden, "more snapshot"));
            }
            List<String> names = tags.get(snapshot.id());
            String tagMark = kept.contains(snapshot.id()) ? "◆" : "◇";
            line("  %s %s  %6d  %-9s  %s",
                    names.isEmpty() ? "●" : tagMark,
                    times.format(Instant.ofEpochMilli(snapshot.timeMillis())),
                    snapshot.id(),
                    snapshot.commitKind(),
                    String.join(", ", names));
        }
        if (shown.isEmpty()) {
            line("  No commits.");
        }
    }

    private void figure(String name, Optional<?> value)
    {
        line("  %-30s %s", name, value.map(String::valueOf).orElse("none"));
    }

    private void line(String format, Object... arguments)
    {
        Object[] printable = Stream.of(arguments).map(argument -> argument instanceof Number ? argument : ResultTable.printable(argument.toString())).toArray();
        out.println(String.format(ENGLISH, format, printable).stripTrailing());
    }

    private static Optional<String> ratio(OptionalDouble value)
    {
        return value.stream().mapToObj(number -> String.format(ENGLISH, "%.2f", number)).findFirst();
    }

    private static String duration(Duration duration)
    {
        return (duration.isNegative() ? "-" : "") + io.airlift.units.Duration.succinctDuration((double) duration.abs().toMillis(), TimeUnit.MILLISECONDS);
    }

    private static String count(long count, String noun)
    {
        return String.format(ENGLISH, "%,d %s%s", count, noun, count == 1 ? "" : "s");
    }

    static long bytes(List<DataFile> files)
    {
        return files.stream().mapToLong(DataFile::fileSize).sum();
    }
}
