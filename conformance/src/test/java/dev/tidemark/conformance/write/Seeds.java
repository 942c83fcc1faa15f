package dev.tidemark.conformance.write;

import org.junit.jupiter.api.DynamicTest;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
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

    public static Stream<DynamicTest> forSeeds(int defaultCount, Property property)
    {
        int first = Integer.getInteger("tidemark.first-seed", 0);
        return IntStream.range(first, first + Integer.getInteger("tidemark.seeds", defaultCount)).mapToObj(seed -> dynamicTest("seed " + seed, () -> {
            List<String> log = new ArrayList<>();
            try {
                property.check(seed, new Random(new SplittableRandom(seed).nextLong()), log);
            }
            catch (Exception | AssertionError e) {
                throw new AssertionError("seed %s: %s%n%s".formatted(seed, e, String.join("\n", log)), e);
            }
        }));
    }
}
