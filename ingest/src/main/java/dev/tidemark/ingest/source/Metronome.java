package dev.tidemark.ingest.source;

import java.time.Duration;

/**
 * Says when to commit. The interval runs from the start of one commit to the start of the next, so a commit's own time does not add to the lag.
 */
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
     * Runs the commit if it is due. One that takes most of an interval still leaves half of one for reading.
     */
    public void whenDue(Runnable commit)
    {
        long start = System.nanoTime();
        if (start - lastNanos >= intervalNanos) {
            commit.run();
            lastNanos = start + Math.max(0, System.nanoTime() - start - intervalNanos / 2);
        }
    }
}
