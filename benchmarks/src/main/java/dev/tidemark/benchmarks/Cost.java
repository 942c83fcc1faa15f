package dev.tidemark.benchmarks;

import dev.tidemark.benchmarks.Samples.Timed;

import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;

/**
 * One row of the part {@code costs}: a job that is timed at a small and at a large size.
 *
 * @param subject the job and its two sizes
 * @param target the most that the large job may take, in times the small one
 * @param time the clock that is compared
 */
record Cost(String subject, Callable<Timed> small, Callable<Timed> large, double target, ToDoubleFunction<Clock> time)
{
    static final int FACTOR = 10;
    /**
     * The target of a job whose cost must not follow the size.
     */
    static final double FLAT = 1.5;
    /**
     * The target of a job whose cost may follow the size, and no more.
     */
    static final double LINEAR = 12;

    /**
     * Makes the tables for one size, and gives the job, which is run many times.
     */
    interface Sized
    {
        Callable<Timed> prepare(int size)
                throws Exception;
    }

    /**
     * A job at a size and at ten times that.
     *
     * @param subject has a {@code %s} for the two sizes
     */
    static Cost tenfold(String subject, int size, double target, ToDoubleFunction<Clock> time, Sized job)
            throws Exception
    {
        String sizes = String.format(Locale.ROOT, "%,d and %,d", size, size * FACTOR);
        return new Cost(subject.replace("%s", sizes), job.prepare(size), job.prepare(size * FACTOR), target, time);
    }

    /**
     * Times work by the clocks of this process.
     */
    static Timed timed(Work work)
            throws Exception
    {
        Clock start = Clock.now();
        work.run();
        return new Timed(true, start.elapsed());
    }
}
