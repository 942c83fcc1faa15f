package dev.tidemark.catalogs.rest;

import com.google.common.collect.Comparators;

import java.time.Duration;
import java.time.Instant;

/**
 * A credential, and the time from which it should be replaced.
 */
record Expiring<T>(T value, Instant due)
{
    private static final Duration MARGIN = Duration.ofHours(1);

    /**
     * Due an hour before it expires, or halfway if it lasts under two hours, so that files opened with it can still be read to their end.
     */
    static <T> Expiring<T> at(T value, Instant expiry)
    {
        Duration life = Duration.between(Instant.now(), expiry);
        return new Expiring<>(value, expiry.minus(Comparators.min(MARGIN, life.dividedBy(2))));
    }

    boolean isDue()
    {
        return !Instant.now().isBefore(due);
    }

    @Override
    public String toString()
    {
        return "credential due at " + due;
    }
}
