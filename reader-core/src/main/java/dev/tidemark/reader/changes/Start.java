package dev.tidemark.reader.changes;

import dev.tidemark.Api;

import java.time.Instant;

/**
 * Where a {@link ChangeStream} begins.
 */
@Api
public sealed interface Start
{
    Start LATEST = new Latest();
    Start FULL = new Full();

    /**
     * With the next commit.
     */
    record Latest()
            implements Start {}

    /**
     * With every row that the table has now, as inserts, and then the next commit.
     */
    record Full()
            implements Start {}

    /**
     * With the changes that this snapshot made.
     */
    record AtSnapshot(long id)
            implements Start {}

    record AfterTag(String name)
            implements Start {}

    /**
     * With the first commit that a reader at this instant did not see.
     */
    record AfterInstant(Instant instant)
            implements Start {}
}
