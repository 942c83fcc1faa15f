package dev.tidemark.reader;

import dev.tidemark.Api;

import java.time.Instant;

/**
 * Which state of a table to read.
 */
@Api
public sealed interface Version
{
    Version LATEST = new Latest();

    /**
     * The latest snapshot, with the latest schema.
     */
    record Latest()
            implements Version {}

    /**
     * A snapshot that has not expired, with the schema that it was committed under.
     */
    record AtSnapshot(long id)
            implements Version {}

    record AtTag(String name)
            implements Version {}

    /**
     * What a reader saw then: the snapshot with the highest id whose commit time is not later, with the schema then in force.
     */
    record AtInstant(Instant instant)
            implements Version {}
}
