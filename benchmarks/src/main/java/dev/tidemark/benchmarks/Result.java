package dev.tidemark.benchmarks;

import com.google.common.collect.ListMultimap;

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

    Samples of(Contender contender)
    {
        return new Samples(samples.get(contender));
    }

    double median(Contender contender, ToDoubleFunction<Clock> time)
    {
        return of(contender).median(time);
    }

    /**
     * How many times less CPU the contender needs than Paimon's reader.
     */
    double speedup(Contender contender)
    {
        return median(Contender.PAIMON, Clock::cpu) / median(contender, Clock::cpu);
    }
}
