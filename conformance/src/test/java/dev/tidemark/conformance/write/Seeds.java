package dev.tidemark.conformance.write;

import org.junit.jupiter.api.DynamicTest;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static org.junit.jupiter.api.DynamicTest.dynamicTest;

/**
 * Runs a property for a few seeds. {@code -Dtidemark.seeds=500} tries more, and {@code -Dtidemark.first-seed} others.
 */
public final class Seeds
{
    private Seeds() {}

    public interface Property
    {
        /**
         * @param log what was done so far, which a failure reports
         */
        void check(int seed, Random random, List<String> log)
                throws Exception;
    }

    /**
     * Whether the seeds are not the test's own.
     */
    static boolean areChosen()
    {
        return System.getProperty("tidemark.seeds") != null || System.getProperty("tidemark.first-seed") != null;
    }

    static String describe(int defaultCount)
    {
        return "seeds %s to %s".formatted(seeds(defaultCount).min().orElseThrow(), seeds(defaultCount).max().orElseThrow());
    }

    /**
     * The same as {@link #forSeeds}, on a thread for each core. All seeds start at once, and each test waits for its own.
     */
    static Stream<DynamicTest> forSeedsInParallel(int defaultCount, Property property)
    {
        ExecutorService threads = Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());
        List<DynamicTest> tests = new ArrayList<>();
        for (int seed : seeds(defaultCount).toArray()) {
            Future<?> outcome = threads.submit(() -> check(seed, property));
            tests.add(dynamicTest("seed " + seed, () -> {
                try {
                    outcome.get();
                }
                catch (ExecutionException e) {
                    throw e.getCause();
                }
            }));
        }
        threads.shutdown();
        return tests.stream();
    }

    public static Stream<DynamicTest> forSeeds(int defaultCount, Property property)
    {
        return seeds(defaultCount).mapToObj(seed -> dynamicTest("seed " + seed, () -> check(seed, property)));
    }

    private static IntStream seeds(int defaultCount)
    {
        int first = Integer.getInteger("tidemark.first-seed", 0);
        return IntStream.range(first, first + Integer.getInteger("tidemark.seeds", defaultCount));
    }

    private static void check(int seed, Property property)
    {
        List<String> log = new ArrayList<>();
        try {
            property.check(seed, new Random(new SplittableRandom(seed).nextLong()), log);
        }
        catch (Exception | AssertionError e) {
            throw new AssertionError("seed %s: %s%n%s".formatted(seed, e, String.join("\n", log)), e);
        }
    }
}
