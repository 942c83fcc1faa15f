package dev.tidemark.benchmarks;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.benchmarks.Samples.Timed;
import dev.tidemark.benchmarks.SimulatedDays.Day;
import dev.tidemark.format.Table;
import dev.tidemark.reader.TableScan;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import io.trino.spi.Page;
import io.trino.testing.QueryRunner;
import picocli.CommandLine.Option;

import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

import static com.google.common.base.Preconditions.checkState;
import static java.lang.Math.toIntExact;
import static java.lang.String.format;
import static java.util.Locale.ROOT;

/**
 * What the history archive costs to keep and to ask, each figure beside its target. Targets for queries are of wall time, which includes planning.
 */
final class HistoryBenchmark
{
    private static final int KEYS_DIVISOR = 50;
    private static final int VALUES = 7;
    private static final int WARMUPS = 25;
    private static final int ROUNDS_FACTOR = 5;
    private static final int FACTOR = 10;
    private static final int MINUTES_PER_LARGE_COMMIT = 120;
    // Days differ by whether they archive, and by how full their period is
    private static final int DAYS_OF_HEAP = 5;
    private static final int DAY_HOURS = 24;
    private static final int WEEK_HOURS = 7 * DAY_HOURS;
    private static final double SAME = 1.1;

    @Option(names = "--history-measures", split = ",", description = "What the part history measures")
    private Set<Measure> measures = EnumSet.allOf(Measure.class);

    @Option(names = "--history-days", description = "Simulated days of the part history, with a fiftieth of the keys")
    private int days = 30;

    @Option(names = "--history-minutes", description = "Simulated minutes between its commits: a divisor of 60")
    private int minutes = 1;

    enum Measure
    {
        QUERIES,
        GROWTH,
        SHAPES,
        TREND,
        TREND_SHAPES,
        ARCHIVING,
    }

    boolean isValid()
    {
        return !measures.isEmpty() && days >= 2 && minutes >= 1 && 60 % minutes == 0;
    }

    String run(Warehouse warehouse, int rounds)
            throws Exception
    {
        int keys = toIntExact(Math.ceilDiv(warehouse.keys(), KEYS_DIVISOR));
        Workload orders = new Workload("orders", keys, VALUES, 1, false, days, minutes, Map.of());
        List<Workload> shapes = List.of(
                new Workload("partitioned", keys, VALUES, 32, false, 3, 60, Map.of()),
                new Workload("wide", keys, 63, 1, false, 3, 60, Map.of()),
                new Workload("hot_key", keys, VALUES, 1, true, 3, 10, Map.of()),
                new Workload("vectors", keys, VALUES, 1, false, 2, 2, Map.of("deletion-vectors.enabled", "true")),
                new Workload("partial", keys, VALUES, 1, false, 2, 2, Map.of("merge-engine", "partial-update")));
        List<String> reports = new ArrayList<>();
        for (Measure measure : measures) {
            reports.add(switch (measure) {
                case QUERIES -> queries(warehouse, List.of(orders), true, rounds);
                case GROWTH -> growth(warehouse, keys, rounds);
                case SHAPES -> queries(warehouse, shapes, false, rounds);
                case TREND -> TrendBenchmark.run(warehouse, List.of(orders), WEEK_HOURS, rounds);
                case TREND_SHAPES -> TrendBenchmark.run(warehouse, shapes, DAY_HOURS, rounds);
                case ARCHIVING -> ArchivingBenchmark.run(warehouse, rounds);
            });
        }
        return String.join("\n", reports);
    }

    /**
     * @param judgesStorage whether the target for storage, which is that of one table, applies
     */
    private static String queries(Warehouse warehouse, List<Workload> workloads, boolean judgesStorage, int rounds)
            throws Exception
    {
        Map<Workload, List<Day>> diaries = new LinkedHashMap<>();
        for (Workload workload : workloads) {
            diaries.put(workload, SimulatedDays.prepare(warehouse, workload));
        }
        List<String> reports = new ArrayList<>();
        try (QueryRunner trino = SqlServer.start(warehouse)) {
            for (Map.Entry<Workload, List<Day>> entry : diaries.entrySet()) {
                Workload workload = entry.getKey();
                Targets targets = new Targets(format(ROOT, "`%s`: %,d keys, %,d commits", workload.tableName(), workload.keys(), workload.lastCommit()));
                // Until the first day has ended, the table's own snapshots pile up too
                List<Day> diary = entry.getValue().stream().filter(day -> day.number() > 0).toList();
                Day last = diary.getLast();
                double span = last.number() - diary.getFirst().number();
                double megabytes = (last.bytes() - diary.getFirst().bytes()) / 1e6 / span;
                double files = (last.files() - diary.getFirst().files()) / span;
                String growth = format(ROOT, "%.1f MB and %.1f files", megabytes, files);
                if (judgesStorage) {
                    targets.add("Growth in a day", growth, "20 MB and 20 files", megabytes <= 20 && files <= 20);
                }
                String times = ask(new HistoryQueries(trino, workload), workload, rounds, targets);
                reports.add(targets.markdown() + "\n" + times + format(
                        ROOT,
                        "%nThe table grew by %s a day, to %.0f MB in %,d files. A commit with its upkeep took %.1f CPU ms on the last day.%n",
                        growth,
                        last.bytes() / 1e6,
                        last.files(),
                        (double) last.cpuMillis() / workload.commitsPerDay()));
            }
        }
        return String.join("\n", reports);
    }

    private static String ask(HistoryQueries queries, Workload workload, int rounds, Targets targets)
            throws Exception
    {
        Duration all = Duration.ofDays(workload.days());
        Duration hour = Duration.ofHours(1);
        Duration halfDay = Duration.ofHours(12);
        int calls = WARMUPS + rounds * ROUNDS_FACTOR;
        Map<String, Callable<Timed>> tasks = ImmutableMap.of(
                "A scan of today", queries.today(),
                "A scan in the last hour", queries.instants(hour, Duration.ZERO, calls),
                "A scan in the 11 hours before", queries.instants(halfDay, hour, calls),
                "A scan at an earlier instant", queries.instants(all, halfDay, calls),
                "One key's `$versions`", queries.versions(),
                "The last hour of `$changes`", queries.changes(Duration.ZERO, Duration.ZERO),
                "An hour of `$changes` in the 11 before", queries.changes(halfDay, hour),
                "An earlier hour of `$changes`", queries.changes(all.minus(hour), halfDay));
        List<String> names = List.copyOf(tasks.keySet());
        List<Samples> samples = Samples.interleave(List.copyOf(tasks.values()), WARMUPS, rounds * ROUNDS_FACTOR, false);
        double today = samples.getFirst().median(Clock::wall);
        StringBuilder times = Report.header("SQL: median (times today's)", List.of("Wall ms", "CPU ms of its tasks"));
        for (int task = 0; task < names.size(); task++) {
            String name = names.get(task);
            Samples own = samples.get(task);
            times.append(Report.row(name, List.of(own.compare(samples.getFirst(), Clock::wall), own.compare(samples.getFirst(), Clock::cpu))));
            double wall = own.median(Clock::wall);
            String measured = format(ROOT, "%.0f ms, %.2f times today's", wall, wall / today);
            if (name.contains("$changes")) {
                targets.add(name, measured, "2 times", wall <= 2 * today);
            }
            else if (name.contains("$versions")) {
                targets.add(name, measured, "under 1 s, and 8 times", wall < 1000 && wall <= 8 * today);
            }
            else if (task > 0) {
                targets.add(name, measured, "4 times, or 100 ms more", wall <= 4 * today || wall <= today + 100);
            }
        }
        return times.toString();
    }

    private String growth(Warehouse warehouse, int keys, int rounds)
            throws Exception
    {
        Workload few = new Workload("orders", keys, VALUES, 1, false, days, MINUTES_PER_LARGE_COMMIT, Map.of());
        Workload many = new Workload("orders", keys, VALUES, 1, false, days * FACTOR, MINUTES_PER_LARGE_COMMIT, Map.of());
        Targets targets = new Targets("%s days against %s, with a commit every %s minutes".formatted(many.days(), few.days(), MINUTES_PER_LARGE_COMMIT));
        long writerOfFew = writerHeap(SimulatedDays.prepare(warehouse, few));
        long writerOfMany = writerHeap(SimulatedDays.prepare(warehouse, many));
        // The first read also loads classes
        long _ = readerHeap(warehouse, many);
        addSame(targets, "Live heap of a first scan at an instant, MB", readerHeap(warehouse, many) / 1e6, readerHeap(warehouse, few) / 1e6);
        addSame(targets, "Live heap of the writer, which archives, MB", writerOfMany / 1e6, writerOfFew / 1e6);
        try (QueryRunner trino = SqlServer.start(warehouse)) {
            // A difference of a tenth needs many rounds to stand out
            int timed = 6 * rounds * ROUNDS_FACTOR;
            List<Callable<Timed>> tasks = Stream.of(many, few)
                    .map(workload -> new HistoryQueries(trino, workload).instants(Duration.ofDays(workload.days()), Duration.ofDays(1), WARMUPS + timed))
                    .toList();
            List<Samples> samples = Samples.interleave(tasks, WARMUPS, timed, false);
            addSame(targets, "A scan at an instant, wall ms", samples.getFirst().median(Clock::wall), samples.getLast().median(Clock::wall));
            addSame(targets, "A scan at an instant, CPU ms of its tasks", samples.getFirst().median(Clock::cpu), samples.getLast().median(Clock::cpu));
        }
        return targets.markdown();
    }

    private static void addSame(Targets targets, String subject, double many, double few)
    {
        targets.add(subject, format(ROOT, "%.1f against %.1f, %.2f times", many, few, many / few), "the same, within a tenth", many <= SAME * few);
    }

    private static long writerHeap(List<Day> diary)
    {
        return diary.reversed().stream().limit(DAYS_OF_HEAP).mapToLong(Day::heap).max().orElseThrow();
    }

    /**
     * The most that a scan holds between its pages, with the metadata that it has put into an empty cache.
     */
    private static long readerHeap(Warehouse warehouse, Workload workload)
    {
        // What an earlier scan has left can take several collections to go, so the heap is also measured afterwards
        long before = Jvm.liveHeap();
        long held = heapDuringScan(warehouse, workload) - Math.min(before, Jvm.liveHeap());
        checkState(held > 0, "The heap of a scan of %s could not be measured", workload.tableName());
        return held;
    }

    private static long heapDuringScan(Warehouse warehouse, Workload workload)
    {
        AtomicLong most = new AtomicLong();
        Table table = warehouse.table(workload.tableName());
        TableScan.of(TableState.resolve(table, new Version.AtInstant(workload.timeOf(workload.commitsPerDay())))).forEachPage(page -> {
            Page _ = page.getPage();
            most.accumulateAndGet(Jvm.liveHeap(), Math::max);
        });
        return most.get();
    }
}
