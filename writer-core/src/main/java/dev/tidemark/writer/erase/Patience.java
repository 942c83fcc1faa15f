package dev.tidemark.writer.erase;

import com.google.common.base.Stopwatch;
import dev.tidemark.format.io.Cancellation;

import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;

/**
 * Gives a running reader or writer a moment to get out of the way.
 */
record Patience(Duration limit)
{
    private static final Duration PAUSE = Duration.ofMillis(100);

    /**
     * @return the obstacles that are left when the time is up
     */
    <T> List<T> await(Supplier<List<T>> obstacles)
    {
        Stopwatch waited = Stopwatch.createStarted();
        List<T> left = obstacles.get();
        while (!left.isEmpty() && waited.elapsed().compareTo(limit) < 0) {
            Cancellation.check();
            sleepUninterruptibly(PAUSE);
            left = obstacles.get();
        }
        return left;
    }

    void waitOut()
    {
        await(() -> List.of(limit));
    }
}
