package dev.tidemark.reader;

import dev.tidemark.Internal;
import dev.tidemark.format.io.Cancellation;

import java.time.Duration;
import java.time.Instant;

/**
 * Holds a reader back until no commit can still appear at or before its instant.
 * <p>
 * A snapshot holds its own time, so that is taken before the snapshot is visible. Say snapshot 8 has the time 14:00:00.0 and appears at 14:00:00.6.
 * A reader that asks for 14:00:00.3 at once finds snapshot 7, and a later one finds 8. With a settle time of 2 seconds the first reader
 * waits until 14:00:02.3, and finds 8 too.
 *
 * @param time at least the time that creating a snapshot takes, plus how far a writer's clock is behind the reader's
 */
@Internal
public record Settling(Duration time)
{
    public static final Duration DEFAULT_TIME = Duration.ofSeconds(2);

    /**
     * How long to wait from now. An instant that is more than the settle time ahead is no effect of skewed clocks: it stands for "no end", and needs no wait.
     */
    public Duration remaining(Instant instant)
    {
        Duration age = Duration.between(instant, Instant.now());
        return age.abs().compareTo(time) >= 0 ? Duration.ZERO : time.minus(age);
    }

    /**
     * Fails if the thread is interrupted, which is how Trino cancels a query.
     */
    public void await(Instant instant)
    {
        Duration remaining = remaining(instant);
        if (remaining.isPositive()) {
            try {
                Thread.sleep(remaining);
            }
            catch (InterruptedException _) {
                Thread.currentThread().interrupt();
                Cancellation.check();
            }
        }
    }
}
