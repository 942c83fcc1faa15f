package dev.tidemark.ingest.source;

import dev.tidemark.Internal;

import java.time.Duration;

/**
 * Says when to commit. The interval runs from the start of one commit to the start of the next, so a commit's own time does not add to the lag.
 */
@Internal
public final class Metronome
{
    private static final Duration LONGEST_WAIT = Duration.ofMillis(100);

    private final long intervalNanos;
    private long lastNanos = System.nanoTime();

    public Metronome(Duration interval)
    {
        this.intervalNanos = interval.toNanos();
    }

    /**
     * How long the source may wait for input.
     */
    public Duration patience()
    {
        return Duration.ofNanos(Math.clamp(intervalNanos - (System.nanoTime() - lastNanos), 0, LONGEST_WAIT.toNanos()));
    }

    /**
     * Runs the commit if it is due. A slow one is followed by half its own time of reading, so that commits grow rather than take all the time.
     */
    public void whenDue(Runnable commit)
    {
        long start = System.nanoTime();
        if (start - lastNanos >= intervalNanos) {
            commit.run();
            long spent = System.nanoTime() - start;
            lastNanos = start + Math.max(0, spent + spent / 2 - intervalNanos);
        }
    }
}
