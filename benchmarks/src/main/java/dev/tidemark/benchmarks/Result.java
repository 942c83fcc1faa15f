package dev.tidemark.benchmarks;

import com.google.common.collect.ListMultimap;
import com.google.common.math.Quantiles;

import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * The timed rounds of one query on one shape.
 */
record Result(Shape shape, Query query, long rows, ListMultimap<Contender, Clock> samples)
{
    boolean has(Contender contender)
    {
        return samples.containsKey(contender);
    }

    double median(Contender contender, ToDoubleFunction<Clock> time)
    {
        return Quantiles.median().compute(times(contender, time));
    }

    /**
     * Half the interquartile range, as a share of the median.
     */
    double spread(Contender contender, ToDoubleFunction<Clock> time)
    {
        List<Double> times = times(contender, time);
        return (Quantiles.quartiles().index(3).compute(times) - Quantiles.quartiles().index(1).compute(times)) / 2 / median(contender, time);
    }

    /**
     * How many times less CPU the contender needs than Paimon's reader.
     */
    double speedup(Contender contender)
    {
        return median(Contender.PAIMON, Clock::cpu) / median(contender, Clock::cpu);
    }

    private List<Double> times(Contender contender, ToDoubleFunction<Clock> time)
    {
        return samples.get(contender).stream().map(time::applyAsDouble).toList();
    }
}
