package dev.tidemark.benchmarks;

import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import dev.tidemark.benchmarks.Samples.Timed;
import io.trino.testing.QueryRunner;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

import static com.google.common.base.Preconditions.checkState;
import static java.util.stream.Collectors.joining;

/**
 * Questions in SQL about the past of a {@link Workload}. Each call asks about another time or key, and checks the answer against the workload.
 */
final class HistoryQueries
{
    private final QueryRunner trino;
    private final Workload workload;
    private final SplittableRandom random = new SplittableRandom(1);
    private final String sums;

    HistoryQueries(QueryRunner trino, Workload workload)
    {
        this.trino = trino;
        this.workload = workload;
        this.sums = IntStream.range(0, workload.values()).mapToObj(column -> ", sum(v" + column + ")").collect(joining("", "count(*), sum(k)", ""));
    }

    Callable<Timed> today()
    {
        List<List<Object>> expected = stateAt(workload.lastCommit());
        return () -> execute("SELECT %s FROM %s".formatted(sums, workload.tableName()), expected);
    }

    /**
     * Scans at instants from one time before the last commit up to another. The answers are worked out beforehand, since that takes longer for a
     * longer history, and a query that follows such a pause is slower.
     */
    Callable<Timed> instants(Duration oldest, Duration newest, int calls)
    {
        Deque<Callable<Timed>> scans = new ArrayDeque<>();
        for (int call = 0; call < calls; call++) {
            Instant instant = draw(oldest, newest);
            String sql = "SELECT %s FROM %s FOR TIMESTAMP AS OF %s".formatted(sums, workload.tableName(), literal(instant));
            List<List<Object>> expected = stateAt(workload.commitAt(instant));
            scans.add(() -> execute(sql, expected));
        }
        return () -> scans.removeFirst().call();
    }

    Callable<Timed> versions()
    {
        return () -> {
            int key = workload.hot() ? 0 : random.nextInt(workload.keys());
            int[] commits = IntStream.rangeClosed(0, workload.lastCommit()).filter(commit -> Ints.contains(workload.keysOf(commit), key)).toArray();
            long[] totals = new long[workload.values() + 2];
            Arrays.stream(commits).forEach(commit -> add(totals, key, commit));
            List<Object> expected = new ArrayList<>(Longs.asList(totals));
            expected.add(Arrays.stream(commits).mapToLong(commit -> workload.timeOf(commit).getEpochSecond()).sum());
            expected.add(Arrays.stream(commits).skip(1).mapToLong(commit -> workload.timeOf(commit).getEpochSecond()).sum());
            String times = "sum(CAST(to_unixtime(_valid_from) AS bigint)), coalesce(sum(CAST(to_unixtime(_valid_to) AS bigint)), 0)";
            return execute("SELECT %s, %s FROM \"%s$versions\" WHERE k = %s".formatted(sums, times, workload.tableName(), key), List.of(expected));
        };
    }

    /**
     * The changes of an hour, or of one commit if that is longer, that ends from one time before the last commit up to another.
     */
    Callable<Timed> changes(Duration oldest, Duration newest)
    {
        return () -> {
            int last = workload.commitAt(draw(oldest, newest));
            int base = last - Math.ceilDiv(60, workload.minutesPerCommit());
            int[] writers = workload.writersAt(base);
            long[] totals = new long[workload.values() + 2];
            for (int commit = base + 1; commit <= last; commit++) {
                for (int key : workload.keysOf(commit)) {
                    if (writers[key] != commit) {
                        add(totals, key, writers[key]);
                        add(totals, key, commit);
                        writers[key] = commit;
                    }
                }
            }
            String sql = "SELECT %s FROM \"%s$changes\" WHERE _commit_time > %s AND _commit_time <= %s"
                    .formatted(sums, workload.tableName(), literal(workload.timeOf(base)), literal(workload.timeOf(last)));
            return execute(sql, List.of(List.copyOf(Longs.asList(totals))));
        };
    }

    private Instant draw(Duration oldest, Duration newest)
    {
        return workload.timeOf(workload.lastCommit()).minusSeconds(random.nextLong(newest.toSeconds(), oldest.toSeconds() + 1));
    }

    private List<List<Object>> stateAt(int commit)
    {
        int[] writers = workload.writersAt(commit);
        long[] totals = new long[workload.values() + 2];
        for (int key = 0; key < writers.length; key++) {
            add(totals, key, writers[key]);
        }
        return List.of(List.copyOf(Longs.asList(totals)));
    }

    private void add(long[] totals, int key, int commit)
    {
        totals[0]++;
        totals[1] += key;
        for (int column = 0; column < workload.values(); column++) {
            totals[column + 2] += workload.value(key, commit, column);
        }
    }

    private Timed execute(String sql, List<List<Object>> expected)
    {
        Timed timed = SqlServer.execute(trino, sql);
        checkState(timed.result().equals(expected), "%s gave %s, and not %s", sql, timed.result(), expected);
        return timed;
    }

    static String literal(Instant instant)
    {
        return "TIMESTAMP '%1$tF %1$tT UTC'".formatted(instant.atOffset(ZoneOffset.UTC));
    }
}
