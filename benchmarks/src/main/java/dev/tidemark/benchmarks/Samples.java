package dev.tidemark.benchmarks;

import com.google.common.math.Quantiles;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;

import static com.google.common.base.Preconditions.checkState;

/**
 * The timed rounds of one contender.
 */
record Samples(List<Clock> clocks)
{
    record Timed(Object result, Clock clock) {}

    /**
     * Runs the tasks in turn, starting each round with another. Each must give what the first gives, unless results may differ.
     */
    static List<Samples> interleave(List<Callable<Timed>> tasks, int warmups, int rounds, boolean sameResults)
            throws Exception
    {
        List<Samples> samples = tasks.stream().map(_ -> new Samples(new ArrayList<>())).toList();
        Set<Object> results = new HashSet<>();
        for (int round = 0; round < warmups + rounds; round++) {
            for (int turn = 0; turn < tasks.size(); turn++) {
                int task = (turn + round) % tasks.size();
                Timed timed = tasks.get(task).call();
                results.add(timed.result());
                if (round >= warmups) {
                    samples.get(task).clocks().add(timed.clock());
                }
            }
            checkState(!sameResults || results.size() == 1, "Results differ: %s", results);
        }
        return samples;
    }

    double median(ToDoubleFunction<Clock> time)
    {
        return Quantiles.median().compute(times(time));
    }

    /**
     * The median, and half the interquartile range as a share of it.
     */
    String describe(ToDoubleFunction<Clock> time)
    {
        double range = Quantiles.quartiles().index(3).compute(times(time)) - Quantiles.quartiles().index(1).compute(times(time));
        return "%s ±%d%%".formatted(Report.number(median(time)), Math.round(100 * range / 2 / median(time)));
    }

    String ratioTo(Samples other, ToDoubleFunction<Clock> time)
    {
        return String.format(Locale.ROOT, "%.2f", median(time) / other.median(time));
    }

    String compare(Samples baseline, ToDoubleFunction<Clock> time)
    {
        return "%s (%s)".formatted(describe(time), ratioTo(baseline, time));
    }

    private double[] times(ToDoubleFunction<Clock> time)
    {
        return clocks.stream().mapToDouble(time).toArray();
    }
}
