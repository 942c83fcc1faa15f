package dev.tidemark.testing;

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
 * Where every random test gets its seeds. They count from {@code -Dtidemark.first-seed}, which is 0 unless it is set, and
 * {@code -Dtidemark.seeds=500} tries more of them. Each test prints the flags that repeat it. {@code .ci/run} draws a new first seed for each run.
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
    public static boolean areChosen()
    {
        return System.getProperty("tidemark.seeds") != null || System.getProperty("tidemark.first-seed") != null;
    }

    /**
     * How many seeds or rounds to try.
     */
    public static int count(int defaultCount)
    {
        return Integer.getInteger("tidemark.seeds", defaultCount);
    }

    /**
     * The same as {@link #forSeeds}, on a thread for each core. All seeds start at once, and each test waits for its own.
     */
    public static Stream<DynamicTest> forSeedsInParallel(int defaultCount, Property property)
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

    /**
     * The same as {@link #forSeeds} within one test, which ends at the first seed that fails.
     */
    public static void repeat(int defaultCount, Property property)
    {
        seeds(defaultCount).forEach(seed -> check(seed, property));
    }

    /**
     * The source of chance for a test that needs only one. It prints the seed.
     */
    public static Random random()
    {
        System.out.printf("%s: -Dtidemark.first-seed=%s%n", caller(), first());
        return random(first());
    }

    /**
     * The source of chance for one seed. Neighbouring seeds are mixed, since {@code new Random(1)} and {@code new Random(2)} start almost alike.
     */
    public static Random random(int seed)
    {
        return new Random(new SplittableRandom(seed).nextLong());
    }

    public static IntStream seeds(int defaultCount)
    {
        int count = count(defaultCount);
        System.out.printf("%s: -Dtidemark.first-seed=%s -Dtidemark.seeds=%s%n", caller(), first(), count);
        return IntStream.range(first(), Math.addExact(first(), count));
    }

    private static String caller()
    {
        return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                .walk(frames -> frames.filter(frame -> frame.getDeclaringClass() != Seeds.class).findFirst())
                .orElseThrow()
                .getDeclaringClass()
                .getSimpleName();
    }

    private static int first()
    {
        return Integer.getInteger("tidemark.first-seed", 0);
    }

    private static void check(int seed, Property property)
    {
        List<String> log = new ArrayList<>();
        try {
            property.check(seed, random(seed), log);
        }
        catch (Exception | AssertionError e) {
            throw new AssertionError("-Dtidemark.first-seed=%s -Dtidemark.seeds=1: %s%n%s".formatted(seed, e, String.join("\n", log)), e);
        }
    }
}
