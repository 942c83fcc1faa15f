package dev.tidemark.reader.archive;

import dev.tidemark.Internal;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.Snapshot;

import java.time.Instant;
import java.util.Optional;

/**
 * One state that readers of a table saw, from its time until the next step. Steps are numbered without holes, in the order in which they happened.
 *
 * @param timeMillis by the clock of whoever made it. The step in force at an instant is the one with the highest number whose time is not later.
 * @param snapshot of a gap, that of the step before
 * @param schema the one in force, as its file has it
 * @param rebuilt whether the snapshot has expired, and its rows come from a tag and the changelog
 */
@Internal
public record Step(long number, Event event, long timeMillis, Snapshot snapshot, TableSchema schema, Opening opening, boolean rebuilt)
{
    public enum Event
    {
        COMMIT,
        /**
         * A schema came into force without a commit.
         */
        ALTER,
        ROLLBACK,
        /**
         * What readers saw from this time on is not known.
         */
        GAP,
        /**
         * After a gap, an earlier commit is known to be the table's state.
         */
        RESUME,
    }

    /**
     * An <em>era</em> is a series of steps whose files are all merged by the same rules into the same types. Its first step is recorded whole,
     * and each other as its difference from the step before.
     */
    public enum Opening
    {
        NONE,
        ERA,
        /**
         * An era that no row outlives from before: the table's first commit, or a replacement.
         */
        ORIGIN,
    }

    public Instant time()
    {
        return Instant.ofEpochMilli(timeMillis);
    }

    public boolean isGap()
    {
        return event == Event.GAP;
    }

    public boolean opensEra()
    {
        return opening != Opening.NONE;
    }

    public boolean isFirstCommit()
    {
        return opening == Opening.ORIGIN && event == Event.COMMIT && snapshot.id() == 1;
    }

    /**
     * Only Tidemark records who altered a table or rolled it back.
     */
    public Optional<Authorship> author()
    {
        return switch (event) {
            case COMMIT -> Optional.of(Authorship.of(snapshot));
            case ROLLBACK, ALTER -> Authorship.in(snapshot.properties());
            case GAP, RESUME -> Optional.empty();
        };
    }

    public Step at(long newNumber, Opening newOpening)
    {
        return new Step(newNumber, event, timeMillis, snapshot, schema, newOpening, rebuilt);
    }

    /**
     * The gap that follows this step.
     */
    public Step gapFrom(long millis)
    {
        return new Step(number + 1, Event.GAP, millis, snapshot, schema, Opening.NONE, false);
    }
}
