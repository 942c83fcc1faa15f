package dev.tidemark.ingest.delivery;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.tidemark.Internal;

import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.REMOTE_HOST_GONE;

/**
 * How a destination bears with a receiver that fails for the moment.
 *
 * @param limit how long one delivery is tried; empty for ever
 */
@Internal
public record Retries(Optional<Duration> limit, Consumer<String> warnings)
{
    /**
     * The longest that any wait goes without looking for a request to stop.
     */
    static final Duration STEP = Duration.ofMillis(100);

    private static final Duration FIRST_PAUSE = Duration.ofMillis(200);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);
    private static final Duration LONGEST_ASKED_PAUSE = Duration.ofMinutes(10);

    Attempts begin(String receiver)
    {
        return new Attempts(this, receiver);
    }

    /**
     * The attempts at one delivery. The pause between them doubles.
     */
    static final class Attempts
    {
        private final Retries retries;
        private final String receiver;
        private final Stopwatch trying = Stopwatch.createStarted();
        private Duration pause = FIRST_PAUSE;

        private Attempts(Retries retries, String receiver)
        {
            this.retries = retries;
            this.receiver = receiver;
        }

        Duration elapsed()
        {
            return trying.elapsed();
        }

        boolean isOverdue()
        {
            return retries.limit().filter(limit -> elapsed().compareTo(limit) >= 0).isPresent();
        }

        /**
         * Warns of a failure, or throws if the time is up.
         */
        void report(String cause)
        {
            if (isOverdue()) {
                throw error(
                        REMOTE_HOST_GONE,
                        "Cannot deliver to %s: %s. Gave up after %s s. Under a consumer, the same command goes on from here",
                        receiver,
                        cause,
                        elapsed().toSeconds());
            }
            retries.warnings().accept("Cannot deliver to %s: %s. Trying again".formatted(receiver, cause));
        }

        /**
         * Reports a failure, and waits for the next attempt.
         *
         * @param asked how long the receiver wants to be left alone
         * @return false if it was asked to stop
         */
        boolean pauseAfter(String cause, Duration asked, BooleanSupplier stopped)
        {
            report(cause);
            Duration until = elapsed().plus(Comparators.max(pause, Comparators.min(asked, LONGEST_ASKED_PAUSE)));
            pause = Comparators.min(pause.multipliedBy(2), LONGEST_PAUSE);
            while (!stopped.getAsBoolean()) {
                if (elapsed().compareTo(until) >= 0 || isOverdue()) {
                    return true;
                }
                Uninterruptibles.sleepUninterruptibly(STEP);
            }
            return false;
        }
    }
}
