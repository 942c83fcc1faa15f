package dev.tidemark.ingest.maintain;

import com.google.common.collect.Comparators;
import dev.tidemark.ingest.watch.Monitor;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;

/**
 * Something that is done again and again, and whose failure must stop nothing else. A failure is logged and starts a pause, which doubles with each
 * further one up to five minutes.
 */
final class Chore
{
    private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(5);

    private final String failureMessage;
    private final Monitor monitor;
    private final Runnable onFailure;
    private final Clock clock;
    private Duration pause = FIRST_PAUSE;
    private Instant pausedUntil = Instant.MIN;

    Chore(String failureMessage, Monitor monitor, Runnable onFailure, Clock clock)
    {
        this.failureMessage = failureMessage;
        this.monitor = monitor;
        this.onFailure = onFailure;
        this.clock = clock;
    }

    /**
     * Does the work unless it is paused.
     *
     * @return whether it was done
     */
    boolean attempt(Runnable work)
    {
        return !isPaused() && insist(work);
    }

    /**
     * Does the work even during a pause, which then only keeps a failure out of the log.
     *
     * @return whether it was done
     */
    boolean insist(Runnable work)
    {
        try {
            work.run();
            pause = FIRST_PAUSE;
            pausedUntil = Instant.MIN;
            return true;
        }
        catch (RuntimeException | Error e) {
            onFailure.run();
            if (!isPaused()) {
                monitor.warn(failureMessage, e);
                pausedUntil = clock.instant().plus(pause);
                pause = Comparators.min(pause.multipliedBy(2), LONGEST_PAUSE);
            }
            return false;
        }
    }

    private boolean isPaused()
    {
        return clock.instant().isBefore(pausedUntil);
    }
}
