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
     * Leaves an hour, or half of a shorter life, for the files that are open under the credential.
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
