package dev.tidemark.reader;

import dev.tidemark.Api;

import java.time.Duration;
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

    /**
     * @param name of a tag. It may also be the {@code receipt} that Trino's query events give for a table.
     */
    record AtTag(String name)
            implements Version {}

    /**
     * What a reader saw then: the snapshot with the highest id whose commit time is not later, with the schema then in force.
     * A table that existed but had no commit is empty.
     */
    record AtInstant(Instant instant)
            implements Version
    {
        /**
         * Waits until the instant is 2 seconds old. Before that, a commit that is under way may still change what it means.
         *
         * @return this version
         */
        public AtInstant settled()
        {
            return settled(Settling.DEFAULT_TIME);
        }

        /**
         * @param settleTime at least the time that creating a snapshot takes, plus how far a writer's clock is behind this one
         */
        public AtInstant settled(Duration settleTime)
        {
            new Settling(settleTime).await(instant);
            return this;
        }
    }
}
